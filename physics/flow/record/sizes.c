/* The sizes on which the flow's results are judged, and how far those that have no history are from
 * the steady state. */
#include <stdio.h>

#include "physics/flow/record/state.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/timing.h"
#include "physics/geometry/survey.h"

/* A component that nothing drives is small by accident of the shape. Its digits count from this
 * share of its vector, or a body that is nearly symmetric would need a finer tier. */
static const double least_share = 1e-2;

static bool has_component(const struct field *field, int axis)
{
    return field->constant[axis] != 0 || field->formula[axis];
}

static bool is_closed(const struct problem *problem, int axis)
{
    const struct boundary *ends = problem->boundaries[axis];
    return !problem->grid.periodic[axis] && ends[0].type < BOUNDARY_INLET &&
           ends[1].type < BOUNDARY_INLET;
}

static bool is_driven(const struct problem *problem, int axis)
{
    if (problem_varies(problem)) /* it may be passing through zero */
        return false;
    bool driven = has_component(&problem->force, axis) ||
                  (!problem->grid.periodic[axis] && !is_closed(problem, axis)) ||
                  problem->initial.velocity.constant[axis] != 0;
    for (int face = 0; face < 6; face++)
        driven |= has_component(&problem->boundaries[face / 2][face % 2].velocity, axis);
    return driven;
}

/* The result at OWNER KEY, or at OWNER KEY.AXIS; `nowhere` if there is none. */
static struct result *find(orch_results *results, const char *owner, const char *key, int axis,
                           struct result *nowhere)
{
    char path[64];
    snprintf(path, sizeof path, axis == NO_AXIS ? "%s%s" : "%s%s.%d", owner, key, axis);
    struct result *found = results_find(results, path, 0);
    return found ? found : nowhere;
}

#define RESULT(owner, key, axis) find(results, owner, key, axis, &(struct result){.number = NAN})

static double magnitude(orch_results *results, const char *owner, const char *key)
{
    return hypot(RESULT(owner, key, 0)->number,
                 hypot(RESULT(owner, key, 1)->number, RESULT(owner, key, 2)->number));
}

static void set_sizes(struct result *result, double group, double least)
{
    result->traits.group_scale = fmax(group, 0);
    result->traits.scale = fmax(least, 0);
}

static void size_loads(const struct problem *problem, int body, double volume, double speed,
                       orch_results *results)
{
    char owner[24];
    snprintf(owner, sizeof owner, "bodies.%d.", body);
    const int dimensions = problem->grid.dimensions;
    const double length = pow(volume, 1.0 / dimensions);
    const double force = magnitude(results, owner, "force");
    const double of_the_flow = problem->density * speed * pow(length, dimensions - 2) *
                               (problem->viscosity + least_share * speed * length);
    const double group =
        fmax(fmax(force, magnitude(results, owner, "torque") / length), of_the_flow);
    for (int axis = 0; axis < 3; axis++) {
        set_sizes(RESULT(owner, "force", axis), group,
                  is_driven(problem, axis) ? 0 : least_share * group);
        set_sizes(RESULT(owner, "torque", axis), group * length, least_share * force * length);
    }
    const double coefficient = group / force *
                               hypot(RESULT(owner, "drag_coefficient", NO_AXIS)->number,
                                     RESULT(owner, "lift_coefficient", NO_AXIS)->number);
    set_sizes(RESULT(owner, "drag_coefficient", NO_AXIS), coefficient, least_share * coefficient);
    set_sizes(RESULT(owner, "lift_coefficient", NO_AXIS), coefficient, least_share * coefficient);
}

/* `remaining` is the share of the velocity that has yet to change anywhere. The energy tells that
 * more closely of a component that has a part in it, and not at all of a weak one that is driven.
 */
static void size_velocities(const struct recorder *recorder, double speed, double remaining,
                            orch_results *results)
{
    const struct problem *problem = &recorder->flow_case->problem;
    const struct box_means means = recorder_means(recorder);
    const double rms = sqrt(2 * means.energy);
    struct result *energy = RESULT("", "kinetic_energy", NO_AXIS);
    const double bulk = fmin(energy->uncertainty.convergence / means.energy, remaining) * rms;
    for (int axis = 0; axis < 3; axis++) {
        struct result *mean = RESULT("", "mean_velocity", axis);
        const bool closed = is_closed(problem, axis), driven = is_driven(problem, axis);
        set_sizes(mean, speed, closed ? speed : driven ? 0 : least_share * speed);
        if (fabs(mean->number) > 0.1 * rms)
            mean->uncertainty.convergence = bulk;
        else if (closed || !driven)
            mean->uncertainty.convergence = remaining * rms;
    }
    set_sizes(energy, speed * rms / 2, 0);
    set_sizes(RESULT("", "max_speed", NO_AXIS), speed, 0);
    RESULT("", "max_speed", NO_AXIS)->uncertainty.convergence = remaining * means.largest_speed;

    const double mean_speed = magnitude(results, "", "mean_velocity");
    for (int unit = 0; unit < 2; unit++) {
        struct result nowhere = {0};
        struct result *permeability =
            find(results, "permeability", unit ? "_darcy" : "", NO_AXIS, &nowhere);
        set_sizes(permeability, fabs(permeability->number) * speed / mean_speed, 0);
        permeability->uncertainty.convergence = fabs(permeability->number) * bulk / mean_speed;
    }
}

/* A dying flow has converged at a share of its peak, but all that is left of it will go. */
static double watched_change(const struct recorder *recorder)
{
    const struct steady_watch *watch = &recorder->steady;
    if (!(recorder->flow_case->steady > 0) || !isfinite(watch->remaining))
        return NAN;
    const double cells = (double)grid_cells(&recorder->flow_case->problem.grid);
    const double norm = sqrt(2 * recorder_means(recorder).energy * cells) /
                        recorder->flow_case->problem.discrete.velocity_unit;
    const bool dying = steady_reached(watch) && norm < 2 * watch->remaining * watch->largest_norm;
    return dying ? 2 : 2 * watch->remaining;
}

void recorder_size_results(const struct recorder *recorder, const struct survey *survey,
                           orch_results *results)
{
    const struct problem *problem = &recorder->flow_case->problem;
    const double speed =
        fmax(recorder_summary(recorder).largest_speed, problem->discrete.force_step) *
        problem->discrete.velocity_unit;
    const struct result *energy = RESULT("", "kinetic_energy", NO_AXIS);
    const double remaining =
        fmax(energy->uncertainty.convergence / energy->number, watched_change(recorder));

    size_velocities(recorder, speed, remaining, results);
    struct result *drift = RESULT("", "mass_drift", NO_AXIS);
    const bool has_mass = !isnan(problem->discrete.mach);
    const double lost = has_mass && !problem_has_open_outlet(problem) ? fabs(drift->number) : 0;
    set_sizes(drift, has_mass, 0);
    drift->traits.known_error = lost;
    for (int body = 0; body < recorder->loads.bodies; body++)
        size_loads(problem, body, survey->bodies[body].volume, speed, results);
    for (int probe = 0; probe < recorder->flow_case->output.probe_count; probe++) {
        char owner[24];
        snprintf(owner, sizeof owner, "probes.%d.", probe);
        for (int axis = 0; axis < 3; axis++) {
            struct result *velocity = RESULT(owner, "velocity", axis);
            set_sizes(velocity, speed, 0);
            velocity->uncertainty.convergence = remaining * speed;
        }
        struct result *pressure = RESULT(owner, "pressure", NO_AXIS);
        set_sizes(pressure, problem->density * speed * speed, 0);
        if (lost > 0)
            pressure->traits.known_error =
                lost / problem->discrete.density_per_pressure * problem->discrete.pressure_unit;
    }
}
