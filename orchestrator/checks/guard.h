/* What a run does when a lane's guard raises an alarm (orchestrator/lanes/guarding.h). It needs no
 * other check, and comes before any. */
#ifndef ORCHESTRATOR_CHECKS_GUARD_H
#define ORCHESTRATOR_CHECKS_GUARD_H

#include "orchestrator/checks/check.h"

/* Set the first four; the rest starts as zeros. */
struct guard_watch {
    const struct plan *plan;
    struct lane *lanes;
    struct check *check; /* or NULL */
    struct event_log *log;

    int streak; /* of alarms, since the run last got further than ever */
    int64_t furthest_step;
};

bool guard_has_alarm(const struct guard_watch *watch);

/* Brings the check to a halt, and logs each lane's alarm. `now` has the snapshot, if there is one.
 * The decision is to go back, with lanes that have been renewed, or to fail, with their guards off.
 */
status guard_answer(struct guard_watch *watch, const struct moment *now, struct decision *decision,
                    orch_error *error);

/* Of a run that has come to `step`. */
struct guard_findings guard_findings_of(const struct lane *first, const struct event_log *log,
                                        int64_t step);

#endif
