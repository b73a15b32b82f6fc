/* A model that stands for another one's slabs, on all the ranks. Its values are in host memory. So
 * the loop, the recorder, the checkpoints and the checks need not know that the domain is cut. */
#ifndef ORCHESTRATOR_DISTRIBUTE_DISTRIBUTED_H
#define ORCHESTRATOR_DISTRIBUTE_DISTRIBUTED_H

#include "orchestrator/distribute/local_slabs.h"

/* All zeros is one that was never opened. */
struct distributed {
    orch_model model; /* first, so that its functions can find the rest */
    struct lane *lane;
    struct local_slabs local;
    struct lane gathered; /* a copy of the whole domain, for functions that need one */
    int64_t steps_taken;
};

/* Opens the first rank's slabs, and makes this the model of the lane, which is on a CPU. The
 * sharing has the communicator. */
status distributed_open(struct distributed *distributed, struct sharing *sharing,
                        enum link_transport transport, struct lane *lane, orch_error *error);

/* Tells the other ranks how the run ended. */
void distributed_close(struct distributed *distributed, status ending);

/* How the halos travel, or NULL if the domain is not cut; and how many bytes of them have. */
const char *distributed_transport(const struct distributed *distributed);
int64_t distributed_halo_bytes(const struct distributed *distributed);

#endif
