/* A run into its checkpoint. The first lane's spool writes it while the steps go on. */
#ifndef ORCHESTRATOR_RUN_SAVING_H
#define ORCHESTRATOR_RUN_SAVING_H

#include "orchestrator/lanes/hash.h"
#include "orchestrator/run/snapshots.h"
#include "orchestrator/store/folder.h"

/* Start from zeros, with a folder, a policy and no step. */
struct saving {
    struct output_folder *folder;
    char *policy;                     /* as recall_text gives it */
    int64_t step;                     /* of the latest checkpoint; -1 for none */
    struct checkpoint_writer *writer; /* NULL once that has been waited for */
    double started;
    _Atomic double seconds; /* that the latest complete one took; 0 before the first */
    atomic_bool under_way;
    bool last; /* the run ends with it, so `hash` is that of the final state */
    struct state_hash hash;

    /* See rescue.h. */
    double next_look;
    char lost_folder[256]; /* its name, once it has been removed */
};

/* The present state, which the check has settled. Nothing is replaced if it is unstable. The disk
 * may still be at it on return. */
status saving_begin(struct saving *saving, struct trajectory *trajectory, orch_error *error);

/* Waits for all output, and gives `so_far` if it is a failure, or else any failure to write. Call
 * it before the lanes are closed. */
status saving_finish(struct saving *saving, struct trajectory *trajectory, status so_far,
                     orch_error *error);

/* Both, as a run ends, with the state's hash from the same pass. */
status saving_save_last(struct saving *saving, struct trajectory *trajectory, orch_error *error);

/* Removes the checkpoint, for a run that starts again. */
status saving_discard(struct saving *saving, struct trajectory *trajectory, orch_error *error);

/* A snapshot, without touching a device. Nothing, if there is none or it is the initial state. */
status saving_save_snapshot(struct saving *saving, const struct snapshot *snapshot,
                            struct trajectory *trajectory, orch_error *error);

/* A checkpoint's totals carry over only to a run whose lanes mean the same. A new reference. */
json_t *arrangement_json(const struct plan *plan);

#endif
