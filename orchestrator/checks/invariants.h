/* Holds the moving lanes' samples to the model's invariants. A broken one is only a suspicion: the
 * cards get a third opinion, and the steps since the snapshot are replayed. If they repeat
 * themselves, it was the model's own doing, and nothing is reported. */
#ifndef ORCHESTRATOR_CHECKS_INVARIANTS_H
#define ORCHESTRATOR_CHECKS_INVARIANTS_H

#include "orchestrator/checks/check.h"

/* Start from zeros. */
struct invariant_watch {
    struct watched_sample {
        bool taken;
        int64_t step;
        orch_summary summary;
    } latest[MAX_MEMBERS];
    int cleared; /* suspicions that came to nothing */
    int healed;  /* faults since the latest step that the run has reached */
    int64_t reached;
};

/* Before the check's own `after_leg`, which is not needed if this decides anything. */
status invariants_check(struct invariant_watch *watch, struct check *check,
                        const struct moment *now, struct decision *decision, orch_error *error);

#endif
