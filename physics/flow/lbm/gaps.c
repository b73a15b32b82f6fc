#include "physics/flow/lbm/gaps.h"

#include <math.h>

#include "physics/flow/solver/statics.h"
#include "physics/geometry/geometry.h"

/* In cells from the wall: just clear of it, and the mean depth of a gap under a round body. */
static const double on_wall = 1e-6, gap_depth = 1.0 / 6;

static bool lies_on_wall(const struct site *site, int axis, int side)
{
    const enum end end = site->ends[axis][side];
    return (end == END_WALL || end == END_SLIP || end == END_INLET) &&
           site->cell[axis] == side * (site->layout.region.size[axis] - 1);
}

/* Whether a body holds the point at that depth under a cell's centre. */
static bool is_held(const struct problem *problem, const double centre[3], int axis, double depth)
{
    double point[3] = {centre[0], centre[1], centre[2]};
    point[axis] += depth;
    return geometry_holds(problem->geometry, &problem->grid, point);
}

bool lbm_find_gap(const struct site *site, int direction, int face, struct wall_gap *gap)
{
    const struct problem *problem = site->problem;
    const struct grid *grid = &problem->grid;
    const int pair = (direction - 1) / 2, along = lattice_pair(pair).first;
    const int across = face / 2, outward = face % 2 ? 1 : -1;
    if (lattice_length(pair) != AXIAL || along == across || !lies_on_wall(site, across, face % 2))
        return false;

    const int step = -lattice_velocity(direction, along);
    const int first = site->layout.region.lower[along] + site->cell[along];
    double centre[3], pressure = 0, share = 1.0 / (grid->dimensions - 1);
    for (int axis = 0; axis < 3; axis++)
        centre[axis] =
            grid_wrap(grid, axis, site->layout.region.lower[axis] + site->cell[axis]) + 0.5;
    int cells = 0;
    for (int at = first + step; grid->periodic[along] || (at >= 0 && at < grid->cells[along]);
         at += step, cells++) {
        centre[along] = grid_wrap(grid, along, at) + 0.5;
        const bool fluid = !is_held(problem, centre, across, 0);
        share *= fluid ? 0.5 : 1; /* the link from there takes the other half */
        if (fluid || is_held(problem, centre, across, outward * (0.5 - on_wall)))
            break;
        double point[3] = {centre[0], centre[1], centre[2]};
        point[across] += outward * (0.5 - gap_depth);
        pressure += static_pressure(problem, point);
    }
    *gap = (struct wall_gap){0};
    gap->offset[along] = step * 0.5 * (cells + 1) * grid->spacing[0];
    gap->gain[across] =
        -outward * share * cells / (6 * lattice_weight(site->layout.directions, direction));
    gap->at_rest[across] =
        -outward * share * pressure * pow(grid->spacing[0], grid->dimensions - 1);
    return cells > 0;
}
