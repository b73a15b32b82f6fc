/* A running flow as the recorder sees it, whether it is one instance of the model or many slabs. */
#ifndef PHYSICS_FLOW_RECORD_FLOW_H
#define PHYSICS_FLOW_RECORD_FLOW_H

#include "orchestrator/boxes/chunks.h"
#include "orchestrator/boxes/spool.h"
#include "physics/flow/sample/samples.h"

enum { MOST_SLOTS = 128 };

struct flow {
    void *context;
    orch_tier tier;
    int slots; /* how many samples may be queued: from 1 to MOST_SLOTS */

    /* As sampler_queue and sampler_collect, for the whole domain and the recorder's plan. */
    status (*queue)(void *context, int slot, unsigned parts, orch_error *);
    status (*collect)(void *context, void *block, orch_error *);

    /* SOLVER_SHOWN of any region within the grid, as doubles in host memory. Waits. */
    status (*fields)(void *context, const orch_region *, double *values, orch_error *);

    /* For files. Queues SOLVER_SHOWN of a region, of at most `most_values`, into device memory
     * that the spool can send, and that the next call overwrites. */
    status (*export_fields)(void *context, const orch_region *, const void **values, orch_error *);
    int most_values;
    struct spool *spool;
};

#endif
