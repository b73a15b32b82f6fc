/* The inside of split mode: split.c schedules windows, and recovery.c acts on their verdicts. */
#ifndef ORCHESTRATOR_MODES_SPLIT_H
#define ORCHESTRATOR_MODES_SPLIT_H

#include "orchestrator/modes/tally.h"
#include "orchestrator/run/run.h"
#include "orchestrator/store/csv.h"

/* A failure that the run has gone back for, to see whether it happens again. */
struct retry {
    enum { RETRY_NONE, RETRY_WINDOW, RETRY_INSTABILITY } kind;
    struct window window; /* of an instability, only `end`: the step at which it was seen */
    int cell[3];
    double error;
    uint64_t validator_signature;
};

struct split {
    struct audit audit;
    struct tally tally;
    struct csv csv;
    double window_speed; /* the run's scale when the window closed, however late it is judged */

    struct retry retry;
    int retries_in_a_row; /* with no retry passing in between */
    double fatal_error;   /* of the window that ended the run, or 0 */
    double fatal_drift;   /* likewise */

    double sending_seconds, window_cost; /* of all windows in this process, and of the latest */
};

/* Judges the window whose findings have just been collected. Counts a pass; for a failure sends the
 * run back, or ends it with STATUS_CHECK_FAILED. */
status split_judge(struct run *run, struct split *split);

/* As mode_ops.on_unstable, once no window has explained the instability. */
status split_doubt_instability(struct run *run, struct split *split);

/* Records an instability as transient once the run has come through its step. */
void split_note_progress(struct run *run, struct split *split);

double split_drift(const struct run *run, const struct split *split);

#endif
