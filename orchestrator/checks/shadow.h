/* The shadow takes a state of the run and goes on from it in a finer tier, in step with the run and
 * with a recorder of its own. How far its results move from the run's bounds their rounding error.
 * A short run is shadowed from step 0, and its error is then simply the gap.
 *
 * These follow the functions of check_ops. */
#ifndef ORCHESTRATOR_CHECKS_SHADOW_H
#define ORCHESTRATOR_CHECKS_SHADOW_H

#include "orchestrator/checks/check.h"
#include "orchestrator/checks/marks.h"
#include "support/bytes.h"

/* All zeros, until shadow_begin. */
struct shadow {
    struct check *check;
    struct lane lane;
    int64_t from;   /* the first step that has been shadowed, in any process; or that will be */
    int64_t length; /* that is planned */

    bool on_trial; /* it is given up if the run does not end soon */
    bool started, stepping, blown_up, must_go_back;
    orch_tier runs_beside; /* the first lane's tier, since it started */
    /* Where it started in this process, and where it starts again if the run goes back. */
    struct saved_state first_state;
    struct bytes first_records;
    int64_t until;
    double step_seconds;

    struct marks marks;
    bool had_parted;                 /* exponentially, in an earlier process */
    struct shadow_findings findings; /* once it has been measured */
};

status shadow_begin(struct shadow *shadow, struct check *check, orch_error *error);
void shadow_abandon(struct shadow *shadow);
void shadow_end(struct shadow *shadow);

/* Whether the plan has room for it, and a tier beside the first lane's present one. */
bool shadow_is_possible(const struct shadow *shadow);

/* Starts it on the leg, which it may shorten. Nothing may shorten it afterwards. */
status shadow_before_leg(struct shadow *shadow, int64_t step, int64_t *until, orch_error *error);
status shadow_after_leg(struct shadow *shadow, int64_t step, orch_error *error);

/* The run has ended before its last step. Returns the step up to which it has to run on, for the
 * shadow to be long enough, and plans for that. */
int64_t shadow_plan_early_end(struct shadow *shadow, int64_t step);

/* Measures the rounding of the results that the run ends with, if it can. */
status shadow_measure(struct shadow *shadow, const struct ending *ending, orch_error *error);

json_t *shadow_save(const struct shadow *shadow);
status shadow_restore(struct shadow *shadow, int64_t step, const json_t *saved, orch_error *error);

/* Gives the results their rounding, if it was measured for that step. */
void shadow_conclude(const struct shadow *shadow, int64_t step, orch_results *results,
                     struct shadow_findings *findings);

#endif
