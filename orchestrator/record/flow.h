/* A running flow as the recorder sees it, be it on one lane or cut across many. */
#ifndef ORCHESTRATOR_RECORD_FLOW_H
#define ORCHESTRATOR_RECORD_FLOW_H

#include "physics/solver.h"

/* Over the whole domain, in the solver's units and the one order of reductions. */
struct flow_totals {
    double sum[FIELD_COUNT];
    double largest[FIELD_COUNT]; /* magnitude; infinite if any value is not finite */
    int least_stable_cell[3];    /* set where largest[FIELD_INSTABILITY] is over 1 */
};

/* Each call waits for the device, so ask for few regions rather than many. */
struct flow {
    void *context;
    enum tier tier;
    status (*totals)(void *context, struct flow_totals *, struct error *);

    /* VIEW_FLOW of any region within the grid, as doubles in host memory. */
    status (*fields)(void *context, const struct region *, double *values, struct error *);

    /* One for each body, from the step just taken. */
    status (*loads)(void *context, struct body_load *, struct error *);
};

#endif
