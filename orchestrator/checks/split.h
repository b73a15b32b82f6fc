/* The inside of split mode: split.c schedules windows, and recovery.c decides on their verdicts. */
#ifndef ORCHESTRATOR_CHECKS_SPLIT_H
#define ORCHESTRATOR_CHECKS_SPLIT_H

#include "orchestrator/checks/check.h"
#include "orchestrator/checks/shadow.h"
#include "orchestrator/checks/tally.h"
#include "orchestrator/checks/window.h"
#include "support/output/csv.h"

/* A failure that the run has gone back for, to see whether it happens again. */
struct retry {
    enum { RETRY_NONE, RETRY_WINDOW, RETRY_INSTABILITY } kind;
    struct window window; /* of an instability, only `end`: the step at which it was seen */
    int cell[3];
    double error;
    uint64_t validator_signature;
};

struct split {
    struct check check;
    struct replay replay;
    struct tally tally;
    struct shadow shadow;
    int64_t last_step; /* with which the last window ends */
    struct csv csv;
    /* The run's when the window closed, however late it is judged. */
    double window_scales[ORCH_MAX_GROUPS];

    struct retry retry;
    int retries_in_a_row; /* with no retry passing in between */
    double fatal_error;   /* of the window that ended the run, or 0 */
    bool judged_digits;   /* and let the run end */
    double fatal_drift;   /* likewise */
};

/* Judges the window whose findings have just been collected, and counts it if it passes. */
status split_judge(struct split *split, const struct moment *now, struct decision *decision,
                   orch_error *error);

/* Escalates if the shadow has found too few digits, and a tier is left. */
status split_judge_digits(struct split *split, const struct moment *now, struct decision *decision,
                          orch_error *error);

/* Puts into `error` what the shadow has found, if that is too few digits. */
bool split_lacks_digits(const struct split *split, orch_error *error);

/* As check_ops.on_unstable, once no window has explained the instability, which is in `error`. */
status split_doubt_instability(struct split *split, const struct moment *now,
                               struct decision *decision, orch_error *error);

/* Records an instability as transient once the run has come through its step. */
status split_note_progress(struct split *split, orch_error *error);

#endif
