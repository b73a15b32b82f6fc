/* A running flow as the recorder sees it, be it on one lane or cut across many. */
#ifndef ORCHESTRATOR_RECORD_FLOW_H
#define ORCHESTRATOR_RECORD_FLOW_H

#include "physics/sample/samples.h"

enum { MOST_SLOTS = 128 };

struct flow {
    void *context;
    enum tier tier;
    int slots; /* how many samples may be queued: from 1 to MOST_SLOTS */

    /* As sampler_queue and sampler_collect, for the whole domain and the recorder's plan. */
    status (*queue)(void *context, int slot, unsigned parts, struct error *);
    status (*collect)(void *context, void *block, struct error *);

    /* VIEW_FLOW of any region within the grid, as doubles in host memory. Waits. */
    status (*fields)(void *context, const struct region *, double *values, struct error *);
};

#endif
