/* Between the lattice and the views of physics/solver.h, for a lattice of DIMENSIONS. */
#ifndef PHYSICS_LBM_VIEW_KERNELS_H
#define PHYSICS_LBM_VIEW_KERNELS_H

#include "physics/lbm/moments.h"
#include "physics/sample/search_kernels.h"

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
    EACH (direction, DIRECTIONS)
        put(args, direction, load_packed(args->cells.populations[direction], index, at), fluid, at);
    for (int component = DIRECTIONS; component < args->components; component++)
        put(args, component, literal(0), fluid, at);
}

KERNEL(import_state, struct view_arguments)
{
    const int64_t index = cell_index(&args->cells, at);
    const mask fluid = flags_equal(args->cells.flags, index, FLAG_FLUID, at);
    EACH (direction, DIRECTIONS) {
        const real value = load(args->view, view_index(args, direction, at), at);
        if (mask_all(fluid))
            store_packed(args->cells.populations[direction], index, value, at);
        else
            store_packed_where(args->cells.populations[direction], index, value, fluid);
    }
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

/* The flow, or all the diagnostics if the view has room for them. */
KERNEL(export_fields, struct view_arguments)
{
    const int64_t index = cell_index(&args->cells, at);
    const mask fluid = flags_equal(args->cells.flags, index, FLAG_FLUID, at);
    struct moments cell = load_moments(&args->cells, index, at);
    apply_half_force(&cell, &args->collision, index, at);
    EACH (axis, DIMENSIONS)
        put(args, axis, settle(cell.velocity.along[axis]), fluid, at);
    if (DIMENSIONS == 2)
        put(args, 2, literal(0), fluid, at);
    put(args, FIELD_PRESSURE, settle(mul(literal(1.0 / 3), cell.density)), fluid, at);
    if (args->components <= FIELD_ENERGY)
        return;

    const real speed_squared = settle_squares(dot(cell.velocity, cell.velocity));
    put(args, FIELD_ENERGY, settle(mul(literal(0.5), speed_squared)), fluid, at);
    put(args, FIELD_DISSIPATION, settle(dissipation(&args->collision, &cell)), fluid, at);
    put(args, FIELD_DIVERGENCE, literal(0), fluid, at);
    put(args, FIELD_INSTABILITY, mach_number(speed_squared), fluid, at);
}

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
