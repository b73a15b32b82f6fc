#include "physics/flow/fvm/solids.h"

#include <stdlib.h>

#include "physics/flow/fvm/arguments.h"
#include "physics/geometry/geometry.h"

status solids_classify(struct solids *solids, const struct scheme *scheme, const orch_region *faces,
                       orch_error *error)
{
    const struct problem *problem = scheme->problem;
    *solids = (struct solids){.scheme = scheme, .covered = scheme_widen(scheme, faces)};
    for (int quantity = 0; quantity < QUANTITIES; quantity++) {
        if (quantity >= scheme->dimensions && quantity != PRESSURE)
            continue;
        solids->bodies[quantity] = malloc((size_t)region_cells(&solids->covered));
        if (!solids->bodies[quantity])
            return OUT_OF_MEMORY(error);
        TRY(geometry_classify(problem->geometry, &problem->grid, &solids->covered,
                              quantity == PRESSURE ? NO_AXIS : quantity, solids->bodies[quantity],
                              error));
    }
    return STATUS_OK;
}

void solids_free(struct solids *solids)
{
    for (int quantity = 0; quantity < QUANTITIES; quantity++)
        free(solids->bodies[quantity]);
}

static const uint8_t *label_beside(const struct solids *solids, int quantity, const int cell[3],
                                   int axis, int step)
{
    const orch_region *covered = &solids->covered;
    int64_t index = 0;
    for (int each = 2; each >= 0; each--)
        index = index * covered->size[each] + cell[each] - covered->lower[each] +
                (each == axis ? step : 0);
    return &solids->bodies[quantity][index];
}

static int body_beside(const struct solids *solids, int quantity, const int cell[3], int axis,
                       int step)
{
    return *label_beside(solids, quantity, cell, axis, step) - 1;
}

bool solids_row_is_clear(const struct solids *solids, int quantity, const int first[3], int count)
{
    uint8_t any = *label_beside(solids, quantity, first, NO_AXIS, 0);
    for (int way = 0; way < 2 * solids->scheme->dimensions; way++) {
        const uint8_t *labels = label_beside(solids, quantity, first, way / 2, way % 2 * 2 - 1);
        for (int x = 0; x < count; x++)
            any |= labels[x];
    }
    return !any;
}

int solids_body(const struct solids *solids, int quantity, const int cell[3])
{
    return body_beside(solids, quantity, cell, NO_AXIS, 0);
}

int solids_neighbour(const struct solids *solids, int component, const int cell[3], int axis,
                     int sign)
{
    const struct grid *grid = &solids->scheme->problem->grid;
    const int next = cell[axis] + sign, last = grid->cells[axis] - (axis != component);
    if (!grid->periodic[axis] && (next < 0 || next > last))
        return NO_BODY;
    return body_beside(solids, component, cell, axis, sign);
}

uint8_t solids_kind(const struct solids *solids, const int cell[3])
{
    if (solids_body(solids, PRESSURE, cell) == NO_BODY)
        return CELL_FLUID;
    for (int axis = 0; axis < solids->scheme->dimensions; axis++)
        for (int side = 0; side < 2; side++)
            if (body_beside(solids, axis, cell, axis, side) == NO_BODY)
                return CELL_WET;
    return CELL_DRY;
}

bool solids_hide(const struct solids *solids, int component, const int cell[3])
{
    return solids_body(solids, PRESSURE, cell) != NO_BODY &&
           body_beside(solids, PRESSURE, cell, component, -1) != NO_BODY;
}
