#include "physics/flow/doubts/doubts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "physics/flow/doubts/scan.h"
#include "support/common.h"

/* Each limit lies where errors of 10 to 20% begin, in tests/validation/test_doubts.py. */
static const double fewest_cells_across_body = 6;
static const double steepest_wall = 0.64; /* the speed one cell out, over that of the stream */
static const double shortest_wave = 7, shortest_smooth_wave = 13; /* in cells */
static const double largest_decay_error = 0.15;
static const double largest_jump_reynolds = 15;
static const double largest_cell_over_eddy = 4, largest_excess_dissipation = 1.25;
static const double highest_mach = 0.5, largest_density_change = 0.3, largest_mass_drift = 0.02;
static const double largest_imbalance = 0.1, largest_outlet_miss = 0.2;
static const double largest_backflow = 0.003, largest_blockage = 0.17, longest_lag = 0.5;

/* Motion below this share of the fastest is rounding's, or of no account. */
static const double faint_flow = 1e-4, faint_shear = 1e-3, faint_feature = 0.02;

struct signs {
    const struct flow_case *flow_case;
    const struct problem *problem;
    orch_warnings *warnings;
    struct recorder_extremes run;
    struct flow_scan scan;
};

/* A factor for a remedy, with some room. */
static double ample(double factor)
{
    return factor > 10 ? ceil(factor) : ceil(2.4 * factor) / 2;
}

static double rms_speed(const struct flow_scan *scan)
{
    return sqrt(scan->squares / scan->cells);
}

static double mean_spacing(const struct grid *grid)
{
    double product = 1;
    for (int axis = 0; axis < grid->dimensions; axis++)
        product *= grid->spacing[axis];
    return pow(product, 1.0 / grid->dimensions);
}

static double reynolds_of_unit_speed(const struct problem *problem)
{
    return problem->discrete.velocity_unit * mean_spacing(&problem->grid) / problem->viscosity;
}

/* Whether there is more to the flow than a uniform stream with faint noise. */
static bool is_sheared(const struct flow_scan *scan)
{
    return scan->steps > faint_shear * faint_shear * scan->squares;
}

/* The side of its largest outline. Along an axis that it has no face across, it has no end. */
static double cells_across(const struct grid *grid, const struct wall_scan *body)
{
    const double outline = (double)MAX(MAX(body->lines[0], body->lines[1]), body->lines[2]) / 2;
    int endless = 0;
    double depth = 1;
    for (int axis = 0; axis < 3; axis++)
        if (body->lines[axis] == 0) {
            endless++;
            depth = grid->cells[axis];
        }
    return endless == 0 ? sqrt(4 / M_PI * outline) : endless == 1 ? outline / depth : INFINITY;
}

static bool doubt_body_sizes(const struct signs *signs)
{
    const struct survey *survey = &signs->flow_case->survey;
    int smallest = 0, count = 0;
    double least = INFINITY;
    for (int body = 0; body < survey->body_count; body++) {
        if (survey->bodies[body].cells > survey->fluid_cells) /* a vessel, judged by its gaps */
            continue;
        const double across = cells_across(&signs->problem->grid, &signs->scan.bodies[body]);
        count += across < fewest_cells_across_body;
        smallest = across < least ? body : smallest;
        least = fmin(least, across);
    }
    if (count > 0)
        orch_doubt(signs->warnings, "small-body", signs->scan.bodies[smallest].near.cell,
                   "body \"%s\"%s is only %.0f cells across, too few for its forces. Use %g times "
                   "as many cells along each axis",
                   survey->bodies[smallest].name, count > 1 ? ", the smallest of several," : "",
                   least, ample(8 / fmax(least, 1)));
    return count > 0;
}

static double steepness_of(const struct signs *signs, const struct wall_scan *wall)
{
    const double lines = (double)(wall->lines[0] + wall->lines[1] + wall->lines[2]);
    const double faint = faint_feature * rms_speed(&signs->scan);
    return lines > 0 ? sqrt(wall->near.sum / (wall->stream + lines * faint * faint)) : 0;
}

/* Names the worst surface. In a thin layer and in a narrow gap alike, the flow has its full speed
 * one cell from the wall. */
static bool doubt_walls(const struct signs *signs)
{
    const struct survey *survey = &signs->flow_case->survey;
    const struct wall_scan *worst = signs->scan.walls[0];
    char name[96] = "the wall x_min";
    for (int index = 1; index < 6 + survey->body_count; index++) {
        const struct wall_scan *wall =
            index < 6 ? &signs->scan.walls[index / 2][index % 2] : &signs->scan.bodies[index - 6];
        if (steepness_of(signs, wall) <= steepness_of(signs, worst))
            continue;
        worst = wall;
        if (index < 6)
            snprintf(name, sizeof name, "the wall %c_%s", 'x' + index / 2,
                     index % 2 ? "max" : "min");
        else
            snprintf(name, sizeof name, "body \"%.80s\"", survey->bodies[index - 6].name);
    }
    const double steepness = steepness_of(signs, worst);
    const double lines = (double)(worst->lines[0] + worst->lines[1] + worst->lines[2]);
    const double reynolds = sqrt(worst->stream / lines) * reynolds_of_unit_speed(signs->problem);
    if (!(steepness > steepest_wall))
        return false;
    const bool viscous = reynolds < 2;
    orch_doubt(signs->warnings, viscous ? "narrow-gap" : "boundary-layer", worst->near.cell,
               "%s %s %s: one cell from it the flow already has %.0f%% of its speed, at a cell "
               "Reynolds number of %.2g. Use at least twice as many cells along each axis",
               viscous ? "the gaps beside" : "the boundary layer on", name,
               viscous ? "have too few cells" : "is thinner than the grid can hold",
               100 * steepness, reynolds);
    return true;
}

/* The length in cells of the wave that would bend as much as the velocity does, for its energy. */
static double wave_length(const struct flow_scan *scan)
{
    double varying = scan->squares;
    for (int axis = 0; axis < 3; axis++)
        varying -= scan->velocity[axis] * scan->velocity[axis] / scan->cells;
    varying = fmax(varying, 0) + faint_feature * faint_feature * scan->squares;
    return M_PI / asin(fmin(pow(scan->bends.sum / (16 * varying), 0.25), 1));
}

static bool doubt_waves(const struct signs *signs)
{
    const struct flow_scan *scan = &signs->scan;
    const double length = wave_length(scan);
    /* Second differences miss a wave's rate of decay by (2 pi / length)^2 / 12. */
    const double decays = log(signs->run.peak_energy / signs->run.last_energy);
    const double decay_error = decays * pow(2 * M_PI / length, 2) / 12;
    if (length < shortest_wave)
        orch_doubt(signs->warnings, "grid-scale-energy", scan->bends.cell,
                   "the velocity varies in waves of only %.1f cells, which are noise or eddies too "
                   "small for the grid. Use %g times as many cells along each axis",
                   length, ample(shortest_wave / length));
    else if (decay_error > largest_decay_error)
        orch_doubt(signs->warnings, "grid-scale-energy", scan->bends.cell,
                   "waves of %.0f cells decay at a slightly wrong rate, and over this long a decay "
                   "the energy may be %.0f%% off. Use %g times as many cells along each axis",
                   length, 100 * decay_error, ample(sqrt(decay_error / largest_decay_error)));
    return length < shortest_wave || decay_error > largest_decay_error;
}

/* A smooth flow is resolved at any cell Reynolds number, and a rough one only at a low one. */
static bool doubt_shear(const struct signs *signs)
{
    const struct flow_scan *scan = &signs->scan;
    const double faint = faint_feature * rms_speed(scan) * reynolds_of_unit_speed(signs->problem);
    const double reynolds = sqrt(scan->jumps_fourth.sum / (scan->jumps_squared + faint * faint));
    const double length = M_PI / asin(fmin(sqrt(scan->bends.sum / (4 * scan->steps)), 1));
    if (!(reynolds > largest_jump_reynolds && length < shortest_smooth_wave && is_sheared(scan)))
        return false;
    orch_doubt(signs->warnings, "cell-reynolds", scan->jumps_fourth.cell,
               "where the flow shears, the change of velocity over one cell has a Reynolds number "
               "of %.3g, so the grid and not the viscosity ends the eddies. Use %g times as many "
               "cells along each axis",
               reynolds, ample(sqrt(reynolds / largest_jump_reynolds)));
    return true;
}

/* The same over the whole run, for a flow that has calmed down since. */
static void doubt_eddies(const struct signs *signs)
{
    const double viscosity = signs->problem->viscosity, cell = mean_spacing(&signs->problem->grid);
    const double dissipation = signs->run.peak_dissipation;
    const double coarseness = cell / pow(pow(viscosity, 3) / dissipation, 0.25);
    const double length =
        2 * M_PI / cell * sqrt(2 * viscosity * signs->run.peak_energy / dissipation);
    if (!(coarseness > largest_cell_over_eddy && length < shortest_smooth_wave))
        return;
    orch_doubt(signs->warnings, "cell-reynolds", NULL,
               "at the peak of dissipation a cell was %.2g times the Kolmogorov length, so the "
               "smallest eddies were lost. Use %g times as many cells along each axis",
               coarseness, ample(coarseness / largest_cell_over_eddy));
}

/* The excess is an eddy viscosity's, or the error in a lattice's stresses. */
static bool doubt_dissipation(const struct signs *signs)
{
    const struct problem *problem = signs->problem;
    const double unit = problem->discrete.velocity_unit;
    const double resolved = problem->viscosity * signs->scan.gradients * unit * unit /
                            (double)grid_cells(&problem->grid);
    const double excess = signs->run.last_dissipation / resolved;
    if (!(excess > largest_excess_dissipation + signs->scan.strained && is_sheared(&signs->scan)))
        return false;
    orch_doubt(signs->warnings, "dissipation", signs->scan.jumps_fourth.cell,
               "the dissipation is %.2g times what the velocity's gradients account for, so the "
               "grid does not hold the stresses. Use %g times as many cells along each axis",
               excess, ample(pow((excess - 1) / 0.1, 0.25)));
    return true;
}

static bool has_ends_of_type(const struct problem *problem, enum boundary_type type)
{
    bool found = false;
    for (int axis = 0; axis < 3; axis++)
        found |=
            problem->boundaries[axis][0].type == type || problem->boundaries[axis][1].type == type;
    return found;
}

static void doubt_compressibility(const struct signs *signs)
{
    const struct discretisation *discrete = &signs->problem->discrete;
    const double mach = signs->run.largest_speed / discrete->sound_speed;
    const double *pressures = signs->scan.pressures;
    const double density = (pressures[1] - pressures[0]) * discrete->density_per_pressure;
    const double drift =
        has_ends_of_type(signs->problem, BOUNDARY_OUTLET) ? 0 : signs->run.mass_drift;
    if (mach > highest_mach && !warnings_have_doubt(signs->warnings, "mach"))
        orch_doubt(signs->warnings, "mach", NULL,
                   "the flow reached Mach %.2f on the lattice, where compressibility spoils it. "
                   "Make the time step %g times as short, with lbm.velocity, lbm.tau or time.dt",
                   mach, ample(mach / 0.3));
    else if (density > largest_density_change)
        orch_doubt(signs->warnings, "density", NULL,
                   "the lattice's density varies by %.0f%%, so the fluid is far from "
                   "incompressible. Make the time step %g times as short, with lbm.velocity, "
                   "lbm.tau or time.dt",
                   100 * density, ample(sqrt(density / 0.1)));
    if (fabs(drift) > largest_mass_drift)
        orch_doubt(signs->warnings, "mass-drift", NULL,
                   "the mass has changed by %.2g%% with no outlet, and pressures and forces drift "
                   "with it. Balance the inlets, or use more cells at curved walls",
                   100 * drift);
}

/* A lattice's fluid yields like a gas, and its outlets yield to sound. After a change both take a
 * time to settle that an incompressible flow does not. */
static void doubt_settling(const struct signs *signs)
{
    const struct problem *problem = signs->problem;
    const double *pressures = signs->scan.pressures, speed = rms_speed(&signs->scan);
    const double range = fmax(pressures[1] - pressures[0], speed * speed / 2);
    const int face = signs->run.missing_outlet;
    if (isnan(problem->discrete.sound_speed))
        return;
    if (signs->run.imbalance > largest_imbalance && has_ends_of_type(problem, BOUNDARY_INLET))
        orch_doubt(
            signs->warnings, "unsettled", NULL,
            "the flows in and out differ by %.0f%%, since the lattice's fluid is still being "
            "compressed. Run for longer or until time.steady, shorten the time step, or use "
            "solver = \"fvm\"",
            100 * signs->run.imbalance);
    else if (signs->run.outlet_miss > largest_outlet_miss * range * problem->discrete.pressure_unit)
        orch_doubt(signs->warnings, "unsettled", NULL,
                   "the outlet %c_%s is still %.2g off its pressure, since it lets the sound of a "
                   "change pass. Run for longer or until time.steady, start from the flow that you "
                   "expect, or use solver = \"fvm\"",
                   'x' + face / 2, face % 2 ? "max" : "min", signs->run.outlet_miss);
}

/* A lattice's stress lags by tau - 1/2 steps, in which sound must not cross the flow's features. */
static bool doubt_relaxation(const struct signs *signs)
{
    const double tau = signs->problem->discrete.tau;
    const double lag = (tau - 0.5) * 2 * M_PI / wave_length(&signs->scan);
    if (!(lag > longest_lag) || signs->run.late_change < faint_feature ||
        warnings_have_doubt(signs->warnings, "tau"))
        return false;
    orch_doubt(signs->warnings, "tau", NULL,
               "with a tau of %.3g the stresses lag behind a flow that is still changing. Set "
               "lbm.tau = %.2g in place of any other key that sets the time step",
               tau, fmin(0.5 + (tau - 0.5) * longest_lag / (2 * lag), 1));
    return true;
}

/* An outlet that mostly takes fluid in is an intake, and meant to. One that takes little of the
 * flow is an open side, through which a stream breathes. */
static void doubt_outlets(const struct signs *signs)
{
    double all = 0;
    for (int index = 0; index < 6; index++)
        all += signs->scan.outlets[index / 2][index % 2].outward;
    for (int index = 0; index < 6; index++) {
        const struct outlet_scan *outlet = &signs->scan.outlets[index / 2][index % 2];
        const struct grid *grid = &signs->problem->grid;
        const int layers = grid->cells[index / 2];
        const double face = (double)grid_cells(grid) / layers;
        const double faint = faint_feature * rms_speed(&signs->scan) * face;
        const double share = outlet->inward.sum / (outlet->outward + faint);
        if (share > largest_backflow && share < 1 && outlet->outward > all / 4)
            orch_doubt(
                signs->warnings, "backflow", outlet->inward.cell,
                "%.2g%% of what leaves by the outlet %c_%s comes back in, so it cuts through "
                "an eddy. Move it further downstream",
                100 * share, 'x' + index / 2, index % 2 ? "max" : "min");
        const struct boundary *end = &signs->problem->boundaries[index / 2][index % 2];
        if (share >= 1 && has_scalar(signs->problem) && end->type == BOUNDARY_OUTLET &&
            end->scalar.count == 0)
            orch_doubt(signs->warnings, "backflow", outlet->inward.cell,
                       "the outlet %c_%s draws fluid in, which takes the scalar of the fluid "
                       "inside. Give that outlet a `scalar`",
                       'x' + index / 2, index % 2 ? "max" : "min");
    }
}

/* Slip walls on both sides of a stream stand for open space, unlike walls with friction. */
static void doubt_blockage(const struct signs *signs, int stream)
{
    const struct problem *problem = signs->problem;
    const struct survey *survey = &signs->flow_case->survey;
    const double section = (double)grid_cells(&problem->grid) / problem->grid.cells[stream];
    for (int index = 0; index < survey->body_count; index++) {
        const struct wall_scan *body = &signs->scan.bodies[index];
        bool open = false;
        for (int axis = 0; axis < 3; axis++)
            open |= body->lines[axis] > 0 && problem->boundaries[axis][0].type == BOUNDARY_SLIP &&
                    problem->boundaries[axis][1].type == BOUNDARY_SLIP;
        const double blockage = (double)body->lines[stream] / 2 / section;
        if (!open || blockage <= largest_blockage || blockage >= 1)
            continue;
        orch_doubt(signs->warnings, "blockage", body->near.cell,
                   "body \"%s\" blocks %.0f%% of the stream between slip walls, so its forces are "
                   "higher than in the open. Widen the domain until it blocks 5%% or less",
                   survey->bodies[index].name, 100 * blockage);
        return;
    }
}

/* Too few cells show in several ways at once, and the first that applies says it best. */
static void judge(const struct signs *signs)
{
    const struct problem *problem = signs->problem;
    const double fastest = fmax(signs->run.largest_speed, problem->discrete.force_step);
    const bool moving = rms_speed(&signs->scan) > faint_flow * fastest;
    const bool coarse =
        moving && (doubt_body_sizes(signs) || doubt_walls(signs) || doubt_waves(signs) ||
                   doubt_shear(signs) || doubt_relaxation(signs) || doubt_dissipation(signs));
    if (!coarse)
        doubt_eddies(signs);
    doubt_compressibility(signs);
    if (!moving)
        return;
    doubt_settling(signs);
    doubt_outlets(signs);
    const int stream = signs->flow_case->survey.flow_axis;
    if (stream != NO_AXIS && signs->flow_case->reference_given &&
        has_ends_of_type(problem, BOUNDARY_INLET))
        doubt_blockage(signs, stream);
}

status flow_doubts(const struct flow_case *flow_case, const struct recorder *recorder,
                   const orch_evidence *evidence, orch_warnings *warnings, orch_error *error)
{
    struct signs *signs = calloc(1, sizeof *signs);
    if (!signs)
        return OUT_OF_MEMORY(error);
    signs->flow_case = flow_case;
    signs->problem = &flow_case->problem;
    signs->warnings = warnings;
    signs->run = recorder_extremes(recorder, &flow_case->survey);
    const status result = flow_scan(signs->problem, evidence, &signs->scan, error);
    if (result == STATUS_OK) {
        judge(signs);
        doubt_couplings(flow_case, &signs->run, warnings);
    }
    free(signs);
    return result;
}
