/* A pass over all of a flow's cells, a row at a time and in bounded memory. */
#ifndef ORCHESTRATOR_RECORD_SCAN_H
#define ORCHESTRATOR_RECORD_SCAN_H

#include "orchestrator/record/flow.h"

/* `fields[f][x]` is VIEW_FLOW of the row at y and z. Rows come in the grid's order. */
typedef void row_visitor(void *context, int y, int z, const double *const *fields);

status scan_flow(const struct grid *grid, const struct flow *flow, row_visitor *visit,
                 void *context, struct error *error);
double scan_memory_bytes(const struct grid *grid);

#endif
