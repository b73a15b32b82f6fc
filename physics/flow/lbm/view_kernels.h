/* Between the lattice and the views of physics/flow/solver/solver.h, for a lattice of DIMENSIONS.
 */
#ifndef PHYSICS_FLOW_LBM_VIEW_KERNELS_H
#define PHYSICS_FLOW_LBM_VIEW_KERNELS_H

#include "physics/flow/lbm/moments.h"
#include "physics/flow/sample/search_kernels.h"

INLINE int64_t view_index(const struct view_arguments *args, int component, struct place at)
{
    const int64_t row = (int64_t)at.z * args->size.y + at.y;
    return (row * args->components + component) * args->size.x + at.x;
}

INLINE void put(const struct view_arguments *args, int component, real value, mask fluid,
                struct place at)
{
    store(args->view, view_index(args, component, at), choose(fluid, value, literal(0)), at);
}

/* Leaves zeros where outlets will put their history. */
KERNEL(export_state, struct view_arguments)
{
    const int64_t index = cell_index(&args->cells, at);
    const mask fluid = flags_equal(args->cells.flags, index, FLAG_FLUID, at);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        put(args, direction, load_packed(args->cells.populations[direction], index, at), fluid, at);
    for (int component = DIRECTIONS; component < args->components; component++)
        put(args, component, literal(0), fluid, at);
}

/* Of the populations that wait in the fluid's lanes. */
INLINE word_sum sum_of_cells(const struct cells *cells, struct place at)
{
    const int64_t index = cell_index(cells, at);
    const mask fluid = flags_equal(cells->flags, index, FLAG_FLUID, at);
    word_sum sum = {0};
    if (mask_any(fluid))
        for (int direction = 0; direction < DIRECTIONS; direction++)
            sum += sum_of_packed(cells->populations[direction], index, at);
    return sum_where(fluid, sum);
}

GUARDED_KERNEL(sum_state, struct view_arguments)
{
    const word_sum sum = sum_of_cells(&args->cells, at);
    if (args->as_stored)
        sums->stored += sum;
    else
        sums->loaded += sum;
}

GUARDED_KERNEL(import_state, struct view_arguments)
{
    const int64_t index = cell_index(&args->cells, at);
    const mask fluid = flags_equal(args->cells.flags, index, FLAG_FLUID, at);
    if (args->guard.stored)
        sums->loaded += sum_of_cells(&args->cells, at);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const real value = load(args->view, view_index(args, direction, at), at);
        if (mask_all(fluid))
            store_packed(args->cells.populations[direction], index, value, at);
        else
            store_packed_where(args->cells.populations[direction], index, value, fluid);
    }
    if (args->guard.stored)
        sums->stored += sum_of_cells(&args->cells, at);
}

/* 2 nu S : S, with any eddy viscosity. */
INLINE real dissipation(const struct collision *collision, const struct moments *cell)
{
    const struct tensor stress = viscous_stress(cell);
    const real rate = collision->eddies ? divide(literal(1), eddy_tau(collision, &stress))
                                        : uniform(collision->even_rate);
    return mul(mul(rate, mad(literal(-0.75), rate, literal(1.5))), tensor_square(&stress));
}

INLINE real mach_number(real speed_squared)
{
    return square_root(mul(literal(3), speed_squared));
}

/* The first `count` fields, whether or not the cell is fluid. */
INLINE void diagnose(const struct view_arguments *args, int count, real fields[FIELD_COUNT],
                     struct place at)
{
    const int64_t index = cell_index(&args->cells, at);
    struct moments cell = load_moments(&args->cells, index, at);
    apply_half_force(&cell, &args->collision, index, at);
    EACH (field, FIELD_COUNT)
        fields[field] = literal(0);
    EACH (axis, DIMENSIONS)
        fields[axis] = settle(cell.velocity.along[axis]);
    fields[FIELD_PRESSURE] = settle(mul(literal(1.0 / 3), cell.density));
    if (count <= FLOW_FIELD_COUNT)
        return;

    const real speed_squared = settle_squares(dot(cell.velocity, cell.velocity));
    fields[FIELD_ENERGY] = settle(mul(literal(0.5), speed_squared));
    fields[FIELD_DISSIPATION] = settle(dissipation(&args->collision, &cell));
    fields[FIELD_INSTABILITY] = mach_number(speed_squared);
}

/* The flow, or all the diagnostics, or only what the collision notes. The lattice's rows are
 * padded, so only the stores mind where a row ends, and the arithmetic is compiled once. */
PADDED_KERNEL(export_fields, struct view_arguments)
{
    struct place shown = at;
    shown.count = args->size.x - at.x < LANES ? args->size.x - at.x : LANES;
    const mask fluid = flags_equal(args->cells.flags, cell_index(&args->cells, at), FLAG_FLUID, at);
    real fields[FIELD_COUNT];
    diagnose(args, args->fields, fields, at);
    EACH (field, FIELD_COUNT)
        if (field < args->fields)
            put(args, field, fields[field], fluid, shown);
}

#ifndef __CUDACC__
#include "physics/flow/sample/summary_kernels.h"

enum { PLACES_AHEAD = 128, LINE_BYTES = 64 };

/* Rows are padded, so whole vectors can be read; only the first `live_cells` count. */
INLINE void fill_strip(const struct view_arguments *args, struct strip *strip, int live_cells,
                       struct place first)
{
    for (int x = 0; x < live_cells; x += REDUCTION_LANES) {
        const int64_t ahead = cell_index(&args->cells, first) + x + PLACES_AHEAD;
        for (int lane = 0; lane < REDUCTION_LANES; lane += LINE_BYTES / sizeof(stored))
            EACH (direction, DIRECTIONS)
                prefetch(args->cells.populations[direction], ahead + lane);
        for (int lane = x; lane < x + REDUCTION_LANES; lane += LANES) {
            const struct place at = {first.x + lane, first.y, first.z, LANES};
            const mask fluid = mask_and(
                live((struct place){.count = live_cells - lane}),
                flags_equal(args->cells.flags, cell_index(&args->cells, at), FLAG_FLUID, at));
            real fields[FIELD_COUNT];
            diagnose(args, FIELD_COUNT, fields, at);
            EACH (field, FIELD_COUNT)
                store(strip->fields[field], lane, choose(fluid, fields[field], literal(0)), at);
        }
    }
}

/* Extent {1, rows along y, planes}. The view is the lines of summarise_rows in
 * physics/flow/solver/solver.h. */
KERNEL(summarise_rows, struct view_arguments)
{
    struct line_lanes lines[FIELD_COUNT];
    at.x = 0;
    do {
        const int cells = args->size.x - at.x < STRIP_CELLS ? args->size.x - at.x : STRIP_CELLS;
        struct strip strip;
        fill_strip(args, &strip, cells, at);
        for (int field = 0; field < FIELD_COUNT; field++)
            add_strip(&lines[field], strip.fields[field], cells, at.x == 0);
        at.x += STRIP_CELLS;
    } while (at.x < args->size.x);
    const int64_t row = (int64_t)at.z * args->size.y + at.y;
    for (int field = 0; field < FIELD_COUNT; field++)
        store_line(&lines[field],
                   (double *)args->view + (row * FIELD_COUNT + field) * SUMMARY_FIGURES);
}
#endif

INLINE real instability(const struct view_arguments *args, struct place at)
{
    const int64_t index = cell_index(&args->cells, at);
    struct moments cell = load_moments(&args->cells, index, at);
    apply_half_force(&cell, &args->collision, index, at);
    return choose(flags_equal(args->cells.flags, index, FLAG_FLUID, at),
                  mach_number(settle_squares(dot(cell.velocity, cell.velocity))), literal(0));
}

SEARCH_KERNEL(find_least_stable, struct lbm_search_arguments, instability)

#endif
