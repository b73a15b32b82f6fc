#include "physics/flow/solver/statics.h"

#include <math.h>
#include <stdlib.h>

#include "physics/flow/solver/openings.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"

/* From the domain's centre to a grid coordinate, in the case's units. */
static double from_centre(const struct grid *grid, int axis, double coordinate)
{
    return (coordinate - 0.5 * grid->cells[axis]) * grid->spacing[axis];
}

static double rise_to(const struct problem *problem, const double slope[3], const double point[3])
{
    double rise = 0;
    for (int axis = 0; axis < 3; axis++)
        rise += slope[axis] * from_centre(&problem->grid, axis, point[axis]);
    return problem->density * rise;
}

double static_pressure(const struct problem *problem, const double point[3])
{
    return problem->statics.centre + rise_to(problem, problem->statics.slope, point);
}

double whole_pressure(const struct problem *problem, const int cell[3], double value)
{
    const double centre[3] = {cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5};
    return value * problem->discrete.pressure_unit + static_pressure(problem, centre) +
           problem->statics.level;
}

void problem_sample_initial_pressure(const struct problem *problem, const double start[3],
                                     int count, double *values)
{
    const struct statics *statics = &problem->statics;
    problem_sample_scalar(problem, &problem->initial.pressure, start, count, values);
    for (int i = 0; i < count; i++) {
        const double point[3] = {start[0] + i, start[1], start[2]};
        values[i] -= statics->initial_centre + rise_to(problem, statics->initial_slope, point);
    }
}

/* Means over the fluid of the initial pressure p and the grid coordinates x. */
struct fluid_means {
    double count, largest;
    double p, x[3], px[3], xx[3];
};

static void add_row(struct fluid_means *sums, const double start[3], int count,
                    const uint8_t *solid, const double *pressures)
{
    for (int i = 0; i < count; i++) {
        if (solid[i])
            continue;
        sums->count++;
        sums->p += pressures[i];
        sums->largest = fmax(sums->largest, fabs(pressures[i]));
        for (int axis = 0; axis < 3; axis++) {
            const double x = start[axis] + (axis == 0 ? i : 0);
            sums->x[axis] += x;
            sums->px[axis] += pressures[i] * x;
            sums->xx[axis] += x * x;
        }
    }
}

/* Of many rows, an even spread stands for all. Across `face_axis`, points lie on the domain's
 * face. */
static status sum_rows(const struct problem *problem, const orch_region *region, int face_axis,
                       int side, uint8_t *solid, double *pressures, struct fluid_means *sums,
                       orch_error *error)
{
    int visits[3] = {1, region->size[1], region->size[2]};
    while ((double)region->size[0] * visits[1] * visits[2] > MAX_SCAN_POINTS) {
        const int longer = visits[1] > visits[2] ? 1 : 2;
        visits[longer] = (visits[longer] + 1) / 2;
    }
    for (int visit = 0; visit < visits[1] * visits[2]; visit++) {
        const int turn[3] = {0, visit % visits[1], visit / visits[1]};
        orch_region row = {{region->lower[0]}, {region->size[0], 1, 1}};
        double start[3] = {region->lower[0] + 0.5};
        for (int axis = 1; axis < 3; axis++) {
            start[axis] =
                region->lower[axis] + (turn[axis] + 0.5) * region->size[axis] / visits[axis];
            row.lower[axis] = (int)start[axis];
        }
        if (face_axis != NO_AXIS)
            start[face_axis] += side - 0.5;
        TRY(geometry_classify(problem->geometry, &problem->grid, &row, NO_AXIS, solid, error));
        problem_sample_scalar(problem, &problem->initial.pressure, start, row.size[0], pressures);
        add_row(sums, start, row.size[0], solid, pressures);
    }
    return STATUS_OK;
}

/* Over one end of an axis, or with NO_AXIS over the domain. */
static status find_means(const struct problem *problem, int face_axis, int side,
                         struct fluid_means *means, orch_error *error)
{
    orch_region region = grid_region(&problem->grid);
    if (face_axis != NO_AXIS) {
        region.lower[face_axis] = side * (region.size[face_axis] - 1);
        region.size[face_axis] = 1;
    }
    uint8_t *solid = malloc((size_t)region.size[0]);
    double *pressures = malloc((size_t)region.size[0] * sizeof *pressures);
    *means = (struct fluid_means){0};
    const status result = solid && pressures ? sum_rows(problem, &region, face_axis, side, solid,
                                                        pressures, means, error)
                                             : OUT_OF_MEMORY(error);
    free(solid);
    free(pressures);
    const double count = fmax(means->count, 1);
    means->p = fabs(means->p) > 1e-9 * count * means->largest ? means->p / count : 0;
    for (int axis = 0; axis < 3; axis++) {
        means->x[axis] /= count;
        means->px[axis] /= count;
        means->xx[axis] /= count;
    }
    return result;
}

/* Walls and openings bear the force across them. */
static void split_force(struct problem *problem, enum outlet_drop drop)
{
    struct statics *statics = &problem->statics;
    int outlets = 0;
    for (int face = 0; face < 6; face++)
        outlets += is_open_outlet(&problem->boundaries[face / 2][face % 2]);
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        const struct boundary *ends = problem->boundaries[axis];
        const double length = problem->grid.cells[axis] * problem->grid.spacing[axis];
        double force = 0;
        if (!problem->force.formula[axis])
            problem_sample_vector(problem, &problem->force, axis, (double[]){0.5, 0.5, 0.5}, 1,
                                  &force);
        statics->slope[axis] = statics->gravity[axis] = problem->grid.periodic[axis] ? 0 : force;
        if (drop == DROP_AS_FORCE && outlets == 2 && is_open_outlet(&ends[0]) &&
            is_open_outlet(&ends[1]))
            statics->slope[axis] =
                (ends[1].pressure - ends[0].pressure) / (problem->density * length);
        statics->force[axis] = force - statics->slope[axis];
    }
}

/* The face of the open outlet with the lowest pressure, or -1. */
static int lowest_outlet(const struct problem *problem)
{
    int lowest = -1;
    for (int face = 0; face < 6; face++) {
        const struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        if (is_open_outlet(boundary) &&
            (lowest < 0 ||
             boundary->pressure < problem->boundaries[lowest / 2][lowest % 2].pressure))
            lowest = face;
    }
    return lowest;
}

/* Where it cannot fit all, the static pressure lies midway, or fits the lowest. */
static void fit_outlets(struct problem *problem, enum outlet_drop drop)
{
    struct statics *statics = &problem->statics;
    const struct grid *grid = &problem->grid;
    double least = INFINITY, most = -INFINITY, largest = 0;
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2;
        struct boundary *boundary = &problem->boundaries[axis][face % 2];
        if (!is_open_outlet(boundary))
            continue;
        const double rise = problem->density * statics->slope[axis] *
                            from_centre(grid, axis, face % 2 * grid->cells[axis]);
        boundary->excess = boundary->pressure - statics->level - rise;
        least = fmin(least, boundary->excess);
        most = fmax(most, boundary->excess);
        largest = fmax(largest, fmax(fabs(boundary->pressure), fabs(rise)));
    }
    statics->centre = drop == DROP_AS_FORCE ? (least + most) / 2 : least;
    const bool all_fit = most - least <= 0x1p-50 * largest; /* but for rounding */
    for (int face = 0; face < 6; face++) {
        struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        boundary->excess =
            is_open_outlet(boundary) && !all_fit ? boundary->excess - statics->centre : 0;
    }
}

/* A formula may have the static slope in it or not, and its own slope tells which. Its level is
 * taken to be that of the static pressure: at the lowest outlet, or else in the mean. */
static status fit_initial_pressure(struct problem *problem, const struct fluid_means *fluid,
                                   int outlet, orch_error *error)
{
    struct statics *statics = &problem->statics;
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        const double variance = fluid->xx[axis] - fluid->x[axis] * fluid->x[axis];
        const double slope = (fluid->px[axis] - fluid->p * fluid->x[axis]) /
                             (variance * problem->grid.spacing[axis] * problem->density);
        if (variance > 0 && fabs(slope - statics->slope[axis]) < fabs(slope))
            statics->initial_slope[axis] = statics->slope[axis];
    }
    struct fluid_means anchor = *fluid;
    if (outlet >= 0) {
        TRY(find_means(problem, outlet / 2, outlet % 2, &anchor, error));
        anchor.p -= problem->boundaries[outlet / 2][outlet % 2].excess;
    }
    statics->initial_centre = anchor.p - rise_to(problem, statics->initial_slope, anchor.x);
    return STATUS_OK;
}

status problem_split_pressure(struct problem *problem, enum outlet_drop drop, orch_error *error)
{
    struct statics *statics = &problem->statics;
    const double uniform = problem->initial.pressure.constant[0];
    *statics = (struct statics){.level = uniform, .initial_centre = uniform};
    split_force(problem, drop);

    const int outlet = lowest_outlet(problem);
    const bool varies = !field_is_uniform(&problem->initial.pressure);
    const bool slopes = statics->slope[0] != 0 || statics->slope[1] != 0 || statics->slope[2] != 0;
    const bool off_centre = outlet < 0 && slopes && problem->geometry;
    struct fluid_means fluid = {0};
    if (varies || off_centre)
        TRY(find_means(problem, NO_AXIS, 0, &fluid, error));
    if (off_centre)
        statics->centre = -rise_to(problem, statics->slope, fluid.x);
    if (outlet >= 0) {
        statics->level = problem->boundaries[outlet / 2][outlet % 2].pressure;
        fit_outlets(problem, drop);
    } else if (varies) {
        statics->level = fluid.p;
    }
    return varies ? fit_initial_pressure(problem, &fluid, outlet, error) : STATUS_OK;
}
