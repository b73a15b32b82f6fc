/* Each stretch of fluid along x is a member of a partition, whose offsets count periods along the
 * flow: a set that meets itself at another offset leads round the domain. */
#include "physics/geometry/pores.h"

#include <stdlib.h>
#include <string.h>

#include "physics/geometry/partition.h"

/* Members are numbered layer by layer. A set's root is its lowest member, so in this order no set
 * that goes on has its root in the previous plane, which can therefore be dropped. */
enum layer { FIRST_PLANE, THIS_PLANE, PREVIOUS_PLANE, LAYER_COUNT };

enum { AT_LOWER_END = 1, AT_UPPER_END = 2, THROUGH = AT_LOWER_END | AT_UPPER_END, SOLID = -1 };

struct pore_tally {
    int64_t cells;
    int reaches;
};

struct pores {
    struct grid grid;
    int flow_axis, width, rows, plane;
    int capacity; /* stretches in a layer */
    int counts[LAYER_COUNT];
    int *stretch_of[LAYER_COUNT]; /* for each cell: its stretch within the layer, or SOLID */
    struct member *members;
    struct pore_tally *tallies;
    int64_t connected;
};

static int member_at(const struct pores *pores, enum layer layer, int cell)
{
    const int stretch = pores->stretch_of[layer][cell];
    return stretch == SOLID ? SOLID : (int)layer * pores->capacity + stretch;
}

/* Joins `count` cells to those beside them, which lie `periods` on along the flow. */
static void join_cells(struct pores *pores, enum layer from_layer, int from, enum layer to_layer,
                       int to, int count, int periods)
{
    for (int i = 0, last_first = SOLID, last_second = SOLID; i < count; i++) {
        const int first = member_at(pores, from_layer, from + i);
        const int second = member_at(pores, to_layer, to + i);
        if (first != SOLID && second != SOLID && (first != last_first || second != last_second) &&
            !partition_join(pores->members, first, second, periods))
            pores->tallies[first].reaches = THROUGH;
        last_first = first;
        last_second = second;
    }
}

static int ends_reached(const struct pores *pores, int x, int row)
{
    const int axis = pores->flow_axis;
    if (pores->grid.periodic[axis])
        return 0;
    const int index = axis == grid_plane_axis(&pores->grid) ? pores->plane : axis == 0 ? x : row;
    return (index == 0 ? AT_LOWER_END : 0) |
           (index == pores->grid.cells[axis] - 1 ? AT_UPPER_END : 0);
}

static void find_stretches(struct pores *pores, const uint8_t *cells)
{
    struct pore_tally *tallies = pores->tallies + THIS_PLANE * pores->capacity;
    int count = 0;
    for (int row = 0, cell = 0; row < pores->rows; row++)
        for (int x = 0; x < pores->width; x++, cell++) {
            if (!cells[cell] && (x == 0 || cells[cell - 1]))
                tallies[count++] = (struct pore_tally){0};
            pores->stretch_of[THIS_PLANE][cell] = cells[cell] ? SOLID : count - 1;
            if (!cells[cell]) {
                tallies[count - 1].cells++;
                tallies[count - 1].reaches |= ends_reached(pores, x, row);
            }
        }
    pores->counts[THIS_PLANE] = count;
    partition_start(pores->members, THIS_PLANE * pores->capacity,
                    THIS_PLANE * pores->capacity + count);
}

static void join_within_plane(struct pores *pores)
{
    const int width = pores->width, last_row = (pores->rows - 1) * width;
    join_cells(pores, THIS_PLANE, 0, THIS_PLANE, width, last_row, 0);
    for (int row = 0; row <= last_row && pores->grid.periodic[0]; row += width)
        join_cells(pores, THIS_PLANE, row + width - 1, THIS_PLANE, row, 1, pores->flow_axis == 0);
    if (pores->grid.dimensions == 3 && pores->grid.periodic[1])
        join_cells(pores, THIS_PLANE, last_row, THIS_PLANE, 0, width, pores->flow_axis == 1);
}

/* Moves each member's tally to its root, and points it straight there. */
static void gather_tallies(struct pores *pores)
{
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        for (int i = 0; i < pores->counts[layer]; i++) {
            const int member = layer * pores->capacity + i;
            const struct pore_tally own = pores->tallies[member];
            struct pore_tally *root = &pores->tallies[partition_root(pores->members, member)];
            pores->tallies[member] = (struct pore_tally){0};
            root->cells += own.cells;
            root->reaches |= own.reaches;
        }
}

static void retire(struct pores *pores, enum layer layer)
{
    const struct pore_tally *tallies = pores->tallies + (int)layer * pores->capacity;
    for (int i = 0; i < pores->counts[layer]; i++)
        pores->connected += tallies[i].reaches == THROUGH ? tallies[i].cells : 0;
}

static void make_previous(struct pores *pores)
{
    const int capacity = pores->capacity;
    for (int i = 0; i < pores->counts[THIS_PLANE]; i++) {
        struct member member = pores->members[THIS_PLANE * capacity + i];
        member.parent += member.parent >= THIS_PLANE * capacity ? capacity : 0;
        pores->members[PREVIOUS_PLANE * capacity + i] = member;
        pores->tallies[PREVIOUS_PLANE * capacity + i] = pores->tallies[THIS_PLANE * capacity + i];
    }
    int *spare = pores->stretch_of[PREVIOUS_PLANE];
    pores->stretch_of[PREVIOUS_PLANE] = pores->stretch_of[THIS_PLANE];
    pores->stretch_of[THIS_PLANE] = spare;
    pores->counts[PREVIOUS_PLANE] = pores->counts[THIS_PLANE];
    pores->counts[THIS_PLANE] = 0;
}

void pores_add_plane(struct pores *pores, const uint8_t *cells)
{
    const int area = pores->width * pores->rows;
    find_stretches(pores, cells);
    join_within_plane(pores);
    if (pores->plane == 0) {
        memcpy(pores->stretch_of[FIRST_PLANE], pores->stretch_of[THIS_PLANE],
               (size_t)area * sizeof(int));
        pores->counts[FIRST_PLANE] = pores->counts[THIS_PLANE];
        partition_start(pores->members, 0, pores->counts[FIRST_PLANE]);
    }
    join_cells(pores, pores->plane == 0 ? FIRST_PLANE : PREVIOUS_PLANE, 0, THIS_PLANE, 0, area, 0);
    gather_tallies(pores);
    retire(pores, PREVIOUS_PLANE);
    make_previous(pores);
    pores->plane++;
}

int64_t pores_finish(struct pores *pores)
{
    const int axis = grid_plane_axis(&pores->grid);
    if (pores->grid.periodic[axis])
        join_cells(pores, PREVIOUS_PLANE, 0, FIRST_PLANE, 0, pores->width * pores->rows,
                   pores->flow_axis == axis);
    gather_tallies(pores);
    retire(pores, PREVIOUS_PLANE);
    retire(pores, FIRST_PLANE);
    return pores->connected;
}

status pores_create(const struct grid *grid, int flow_axis, struct pores **created,
                    orch_error *error)
{
    struct pores *pores = *created = calloc(1, sizeof *pores);
    if (!pores)
        return OUT_OF_MEMORY(error);
    pores->grid = *grid;
    pores->flow_axis = flow_axis;
    pores->width = grid->cells[0];
    pores->rows = grid->dimensions == 3 ? grid->cells[1] : 1;
    pores->capacity = (pores->width + 1) / 2 * pores->rows;
    pores->members = calloc(LAYER_COUNT * (size_t)pores->capacity, sizeof *pores->members);
    pores->tallies = calloc(LAYER_COUNT * (size_t)pores->capacity, sizeof *pores->tallies);
    bool allocated = pores->members && pores->tallies;
    for (int layer = 0; layer < LAYER_COUNT; layer++) {
        pores->stretch_of[layer] = calloc((size_t)pores->width * pores->rows, sizeof(int));
        allocated = allocated && pores->stretch_of[layer];
    }
    return allocated ? STATUS_OK : OUT_OF_MEMORY(error);
}

void pores_free(struct pores *pores)
{
    if (!pores)
        return;
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        free(pores->stretch_of[layer]);
    free(pores->members);
    free(pores->tallies);
    free(pores);
}
