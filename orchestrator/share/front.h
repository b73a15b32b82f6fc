/* Presents all the slabs, on all the ranks, as one lane whose views are in host memory. So the run,
 * its recorder, its checkpoints and its audits need not know that the domain is cut. */
#ifndef ORCHESTRATOR_SHARE_FRONT_H
#define ORCHESTRATOR_SHARE_FRONT_H

#include "orchestrator/share/crew.h"

struct front {
    struct delegate delegate;
    struct solver solver;
    struct solver_ops ops;
    struct lane *lane;
    struct crew crew;
    size_t block_bytes; /* of one sample */
    int64_t steps_taken;
};

/* Opens the first rank's crew, and makes the lane, which is on a CPU, stand for all of them. */
status front_open(struct front *front, struct plan *plan, struct lane *lane, struct error *error);

/* Tells the other ranks how the run ended. Takes one that was never opened. */
void front_close(struct front *front, status ending);

/* {"transport", "bytes"} of the halos. A new reference. */
json_t *front_link_json(const struct front *front);

#endif
