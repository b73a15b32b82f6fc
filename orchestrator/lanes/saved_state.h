/* Whole states of lanes, kept on the host so that a run can go back to them. */
#ifndef ORCHESTRATOR_LANES_SAVED_STATE_H
#define ORCHESTRATOR_LANES_SAVED_STATE_H

#include "orchestrator/lanes/views.h"

/* Snapshots take memory up to the budget, and beyond it nameless files in the folder. */
struct state_store {
    double budget, used;
    const char *folder;
};

/* One lane's. All zeros is the initial state, which costs nothing to keep. */
struct saved_state {
    int64_t step;
    orch_tier tier;
    void *values; /* VIEW_STATE of the lane's box. Only the whole domain's can be restored */
    size_t bytes;
    bool on_disk;
    bool has_hash; /* if a guarded lane saved it */
    uint64_t hash;
};

/* These two run a job on each lane, and wait. A lane may have changed its tier in between. Saving
 * reuses the state's memory, and is STATUS_SYSTEM_FAILED if neither memory nor disk has room. */
status states_save(struct state_store *store, struct lane *lanes, int count,
                   struct saved_state *states, orch_error *error);
status states_restore(struct lane *lanes, int count, struct saved_state *states, orch_error *error);

/* STATUS_CHECK_FAILED if the values are not those that were saved. Restoring makes sure of that. */
status state_verify(const struct saved_state *state, const struct system *system,
                    orch_error *error);

/* Gives a lane another's state, which must hold values; a mirrored lane gets its mirror image. */
status state_adopt(struct lane *lane, struct saved_state *state, orch_error *error);

void states_free(struct state_store *store, struct saved_state *states, int count);

#endif
