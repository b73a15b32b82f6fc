/* A running flow as the recorder sees it, be it on one lane or cut across many. */
#ifndef ORCHESTRATOR_RECORD_FLOW_H
#define ORCHESTRATOR_RECORD_FLOW_H

#include "orchestrator/store/spool.h"
#include "physics/chunks.h"
#include "physics/sample/samples.h"

enum { MOST_SLOTS = 128 };

struct flow {
    void *context;
    enum tier tier;
    int slots; /* how many samples may be queued: from 1 to MOST_SLOTS */

    /* As sampler_queue and sampler_collect, for the whole domain and the recorder's plan. */
    status (*queue)(void *context, int slot, unsigned parts, struct error *);
    status (*collect)(void *context, void *block, struct error *);

    /* For pictures: VIEW_FLOW of any region within the grid, as doubles in host memory. Waits. */
    status (*fields)(void *context, const struct region *, double *values, struct error *);

    /* For files. Queues VIEW_FLOW of a region, of at most `most_values`, into device memory that
     * the spool can send, and that the next call overwrites. */
    status (*export_fields)(void *context, const struct region *, const void **values,
                            struct error *);
    int most_values;
    struct spool *spool;
};

#endif
