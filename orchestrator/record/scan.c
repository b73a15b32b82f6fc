#include "orchestrator/record/scan.h"

#include <stdlib.h>

#include "orchestrator/store/pieces.h"

double scan_memory_bytes(const struct grid *grid)
{
    return (double)(piece_capacity(grid) * FLOW_FIELD_COUNT * sizeof(double));
}

static void visit_rows(const struct region *piece, const double *values, row_visitor *visit,
                       void *context)
{
    for (int z = 0; z < piece->size[2]; z++)
        for (int y = 0; y < piece->size[1]; y++) {
            const double *fields[FLOW_FIELD_COUNT];
            for (int field = 0; field < FLOW_FIELD_COUNT; field++, values += piece->size[0])
                fields[field] = values;
            visit(context, piece->lower[1] + y, piece->lower[2] + z, fields);
        }
}

status scan_flow(const struct grid *grid, const struct flow *flow, row_visitor *visit,
                 void *context, struct error *error)
{
    double *values = malloc((size_t)scan_memory_bytes(grid));
    status result = values ? STATUS_OK : OUT_OF_MEMORY(error);
    for (struct region piece = first_piece(grid); result == STATUS_OK && is_piece(piece);
         piece = next_piece(grid, piece)) {
        result = flow->fields(flow->context, &piece, values, error);
        if (result == STATUS_OK)
            visit_rows(&piece, values, visit, context);
    }
    free(values);
    return result;
}
