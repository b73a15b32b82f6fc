/* Signs that the grid or the time step does not hold a scalar, a pulse or a body that moves. */
#include <math.h>

#include "physics/flow/doubts/doubts.h"
#include "physics/flow/solver/mover.h"
#include "physics/flow/solver/timing.h"

/* Shares of the scalar's range: how far it may leave that, and fall from a wall to the first cell.
 */
static const double most_overshoot = 0.02, most_wall_drop = 0.08;
static const double most_cell_peclet = 20, most_phase_in_a_step = 0.2, most_lag = 0.6;
static const double fewest_samples_a_period = 3;
static const double fewest_cells_in_a_layer = 1.25, fewest_cells_across = 8;

static double largest_cell(const struct grid *grid)
{
    double cell = 0;
    for (int axis = 0; axis < grid->dimensions; axis++)
        cell = fmax(cell, grid->cells[axis] > 1 ? grid->spacing[axis] : 0);
    return cell;
}

static void doubt_scalar(const struct problem *problem, const struct recorder_extremes *run,
                         orch_warnings *warnings)
{
    const struct scalar_problem *scalar = &problem->scalar;
    const double cell = largest_cell(&problem->grid), scale = scalar_scale(problem);
    const double beyond =
        fmax(run->scalar_most - scalar->most, scalar->least - run->scalar_least) / scale;
    const double drop = run->scalar_flux * cell / (2 * scalar->diffusivity * scale);
    const double peclet =
        run->largest_speed * problem->discrete.velocity_unit * cell / scalar->diffusivity;
    if (scalar->most == scalar->least)
        return;
    if (drop > most_wall_drop)
        orch_doubt(
            warnings, "scalar", NULL,
            "the scalar changes by %.0f%% of its range between a wall and the first cell, so "
            "the grid does not hold that layer or its flux. Use %.0f times as many cells along "
            "each axis",
            100 * drop, ceil(1.5 * drop / most_wall_drop));
    else if (peclet > most_cell_peclet)
        orch_doubt(
            warnings, "scalar", NULL,
            "the flow crosses a cell %.0f times as fast as the scalar diffuses across it, so "
            "the grid, more than scalar.diffusivity, smooths its fronts and sets its fluxes. "
            "Use more cells, and see how the results move",
            peclet);
    else if (beyond > most_overshoot && !problem_varies(problem))
        orch_doubt(
            warnings, "scalar", NULL,
            "the scalar has left the range of the values that it was given, by %.0f%% of it. "
            "Use more cells, or a shorter time step",
            100 * beyond);
}

static double largest_cell_at_a_wall(const struct problem *problem)
{
    double cell = problem->geometry ? largest_cell(&problem->grid) : 0;
    for (int face = 0; face < 6; face++)
        if (problem->boundaries[face / 2][face % 2].type == BOUNDARY_WALL)
            cell = fmax(cell, problem->grid.spacing[face / 2]);
    return cell;
}

static void doubt_pulses(const struct flow_case *flow_case, orch_warnings *warnings)
{
    const struct problem *problem = &flow_case->problem;
    const double rate = problem->pulse_rate, dt = problem->discrete.dt;
    const double layer = sqrt(2 * problem->viscosity / rate) / largest_cell_at_a_wall(problem);
    const double lag = pulse_lag(problem) * dt / problem->discrete.sound_speed;
    const double period = 2 * M_PI / (rate * dt);
    if (rate * dt > most_phase_in_a_step)
        orch_doubt(
            warnings, "pulse", NULL,
            "a period of what drives the flow has only %.0f steps. Shorten the time step until "
            "it has 100",
            period);
    else if (lag > most_lag)
        orch_doubt(warnings, "pulse", NULL,
                   "the lattice's sound is too slow for what drives the flow, so pressures and "
                   "forces ring. Make the time step %.0f times as short, or leave it to the solver",
                   ceil(lag / 0.1));
    else if (period < fewest_samples_a_period * (double)flow_case->output.every)
        orch_doubt(warnings, "pulse", NULL,
                   "a period of what drives the flow has %.0f steps, too few for output.every, so "
                   "time averages and mean fields may see only one phase. Remove output.every",
                   period);
    else if (layer < fewest_cells_in_a_layer)
        orch_doubt(warnings, "pulse", NULL,
                   "the layer in which a wall slows the pulse, sqrt(2 viscosity / omega), is only "
                   "%.2g cells thick. Use %.0f times as many cells along each axis",
                   layer, ceil(2 / layer));
}

static bool is_inside(const struct problem *problem, const struct mover *mover, int64_t step)
{
    const struct pose pose = mover_pose(problem, mover, step);
    bool inside = true;
    for (int axis = 0; axis < problem->grid.dimensions; axis++)
        inside &= problem->grid.periodic[axis] ||
                  (pose.center[axis] >= 0 && pose.center[axis] <= problem->grid.cells[axis]);
    return inside;
}

static void doubt_mover(const struct flow_case *flow_case, const struct mover *mover,
                        orch_warnings *warnings)
{
    const struct distance_table *shape = &mover->shape;
    double depth = 0, across = 0;
    for (int index = 0; index < shape->size[0] * shape->size[1] * shape->size[2]; index++)
        depth = fmax(depth, -shape->values[index]);
    for (int axis = 0; axis < 3; axis++)
        across = fmax(across, shape->step * (shape->size[axis] - 1) - 2 * FARTHEST_DISTANCE);
    if (depth < 0.7 || across < fewest_cells_across)
        orch_doubt(warnings, depth < 0.7 ? "thin-body" : "small-body", NULL,
                   "body \"%s\" is %s, too little for a body that moves. Use more cells",
                   flow_case->survey.bodies[mover->body].name,
                   depth < 0.7 ? "under two cells thick" : "under eight cells across");
    if (is_inside(&flow_case->problem, mover, 0) &&
        !is_inside(&flow_case->problem, mover, flow_case->steps))
        orch_doubt(warnings, "lost-body", NULL,
                   "the centre of body \"%s\" ends outside the domain. Check its motion",
                   flow_case->survey.bodies[mover->body].name);
}

void doubt_couplings(const struct flow_case *flow_case, const struct recorder_extremes *run,
                     orch_warnings *warnings)
{
    const struct problem *problem = &flow_case->problem;
    if (has_scalar(problem))
        doubt_scalar(problem, run, warnings);
    doubt_pulses(flow_case, warnings);
    for (int mover = 0; mover < problem->mover_count; mover++)
        doubt_mover(flow_case, &problem->movers[mover], warnings);
}
