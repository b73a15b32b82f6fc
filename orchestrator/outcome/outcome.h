/* All that there is to tell of a run. Its strings are borrowed from the run. */
#ifndef ORCHESTRATOR_OUTCOME_OUTCOME_H
#define ORCHESTRATOR_OUTCOME_OUTCOME_H

#include "orchestrator/outcome/events.h"
#include "orchestrator/outcome/findings.h"
#include "orchestrator/outcome/outline.h"
#include "orchestrator/outcome/stretches.h"
#include "support/figures.h"
#include "support/warnings.h"

/* The model's first field, on the middle plane across z. All zeros is no picture. Each pixel is one
 * cell, and rows go up the y axis. */
struct picture {
    int width, height;
    double lower[2], upper[2]; /* the corners, in the case's units */
    double z;                  /* of the plane; NaN in 2-D */
    struct pixel {
        double magnitude;  /* in the case's units */
        double difference; /* the magnitude of the second lane's field less this one's */
        bool inactive;
    } * pixels;
    bool compared; /* whether there was a second lane */
};

enum phase { PHASE_SETUP, PHASE_STEPPING, PHASE_SAMPLING, PHASE_CHECKING, PHASE_OUTPUT, PHASES };

static inline const char *phase_name(enum phase phase)
{
    return (const char *const[]){"setup", "stepping", "sampling", "checking", "output"}[phase];
}

enum run_status { RUN_OK, RUN_RECOVERED, RUN_INTERRUPTED, RUN_UNSTABLE, RUN_FAILED };

struct outcome {
    enum run_status status;
    const orch_error *error; /* of a run that is unstable or has failed */
    orch_warnings *warnings;
    struct outline outline;
    const char *folder, *folder_name; /* a path for files, and a name for people */
    const char *command;
    int64_t resumed_from;           /* -1 for a fresh run */
    double seconds, timing[PHASES]; /* of wall time */

    orch_results results;
    bool settled;           /* the recorder ended the run, so averages over time mean nothing */
    bool resolution_judged; /* by the model; its doubts are with the warnings */
    bool has_hash, portable_bits;
    uint64_t state_hash;
    struct picture picture;
    orch_figures figures;
    int64_t unstable_step; /* -1 unless a recorder found it */
    int unstable_cell[3];

    struct findings findings;
    const struct event_log *log;
    const struct stretches *stretches;
    double stall_fraction; /* of the time, in which the moving lanes stood still for a check */
    const char *transport; /* NULL without a link */
    int64_t link_bytes;
};

static inline bool outcome_is_a_failure(const struct outcome *outcome)
{
    return outcome->status == RUN_UNSTABLE || outcome->status == RUN_FAILED;
}

static inline bool outcome_is_doubtful(const struct outcome *outcome)
{
    return outcome->warnings->doubt_count > 0;
}

static inline void outcome_free(struct outcome *outcome)
{
    outline_free(&outcome->outline);
    results_free(&outcome->results);
    findings_free(&outcome->findings);
    free(outcome->picture.pixels);
    figures_free(&outcome->figures);
}

#endif
