#include "physics/flow/record/loads.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "physics/flow/record/frequency.h"
#include "physics/flow/record/traits.h"
#include "physics/flow/solver/mover.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"
#include "support/output/csv.h"

enum {
    SIGNALS = sizeof(struct body_load) / sizeof(double),
    COEFFICIENTS = 2,
    SIDES = 2,
    RECENT_POINTS = 4096,
    POINTS_PER_PASSAGE = 20, /* in the time that the reference velocity takes over its length */
};

enum { DRAG, LIFT, SIDE };

/* A side force is steady if it varies by less than this share of the whole force, and of the force
 * whose coefficient is 1: the whole may be mostly buoyancy. */
static const double faintest_oscillation = 1e-3;

/* The history holds each body's load, and then its drag and lift unless those are part of it. */
static int signal_count(const struct flow_case *flow_case)
{
    return (SIGNALS + COEFFICIENTS * flow_case->coefficients.turned) *
           geometry_body_count(flow_case->problem.geometry);
}

static int coefficient_signal(const struct loads *loads, int body, int direction)
{
    return direction + (loads->flow_case->coefficients.turned
                            ? SIGNALS * loads->bodies + COEFFICIENTS * body
                            : SIGNALS * body);
}

/* The directions that a case gives are mirrored with it. */
static double latest_along(const struct loads *loads, int body, int direction)
{
    const struct coefficients *given = &loads->flow_case->coefficients;
    const double *force = loads->latest[body].force;
    if (!given->turned)
        return force[direction];
    const double *units[] = {given->drag, given->lift, given->side};
    double sum = 0;
    for (int axis = 0; axis < 3; axis++)
        sum += (axis == loads->flow_case->problem.grid.mirror_axis ? -1 : 1) * force[axis] *
               units[direction][axis];
    return sum;
}

static size_t recent_values(const struct flow_case *flow_case, int64_t points)
{
    const int bodies = geometry_body_count(flow_case->problem.geometry);
    return flow_case->reference_given ? (size_t)points * (size_t)bodies * SIDES : 0;
}

bool loads_init(struct loads *loads, const struct flow_case *flow_case, int64_t interval)
{
    const struct problem *problem = &flow_case->problem;
    const int bodies = geometry_body_count(problem->geometry);
    *loads =
        (struct loads){.flow_case = flow_case, .bodies = bodies, .interval = interval, .group = 1};
    loads->latest = calloc((size_t)bodies + 1, sizeof *loads->latest);
    if (!loads->latest || !history_init(&loads->history, signal_count(flow_case), MAX_BLOCKS))
        return false;
    for (int body = 0; body < bodies; body++)
        loads->latest[body] = (struct body_load){{NAN, NAN, NAN}, {NAN, NAN, NAN}};
    if (recent_values(flow_case, RECENT_POINTS) == 0)
        return true;
    const double passage = problem->reference.length / problem->reference.velocity;
    const double samples = passage / (problem->discrete.dt * (double)interval);
    loads->group = (int64_t)fmin(fmax(samples / POINTS_PER_PASSAGE, 1), 1e6);
    loads->recent = calloc(recent_values(flow_case, RECENT_POINTS), sizeof *loads->recent);
    return loads->recent != NULL;
}

void loads_free(struct loads *loads)
{
    free(loads->latest);
    free(loads->recent);
    history_free(&loads->history);
}

double loads_memory_bytes(const struct flow_case *flow_case)
{
    return history_memory_bytes(signal_count(flow_case), MAX_BLOCKS) +
           (double)(recent_values(flow_case, RECENT_POINTS) * sizeof(double));
}

void loads_take(struct loads *loads, int64_t step, const struct body_load *latest)
{
    loads->step = step;
    memcpy(loads->latest, latest, (size_t)loads->bodies * sizeof *loads->latest);
    const struct problem *problem = &loads->flow_case->problem;
    const double cell = problem->grid.spacing[0];
    const double unit = problem->discrete.pressure_unit * pow(cell, problem->grid.dimensions - 1);
    for (int mover = 0; mover < problem->mover_count; mover++)
        for (int axis = 0; axis < 3; axis++) {
            loads->latest[problem->movers[mover].body].force[axis] *= unit;
            loads->latest[problem->movers[mover].body].torque[axis] *= unit * cell;
        }
}

void loads_plot(const struct loads *loads, int body, orch_figures *figures)
{
    static const char *const axes[] = {"x", "y", "z"};
    const struct problem *problem = &loads->flow_case->problem;
    const bool flat = problem->grid.dimensions == 2;
    for (int signal = 0; signal < SIGNALS; signal++) {
        char title[160];
        snprintf(title, sizeof title, "%s on %.100s", signal ? "Torque" : "Force",
                 geometry_body_name(problem->geometry, body));
        if (signal % 3 == 0)
            orch_add_plot(figures, title, "time");
        if (!flat || (signal % 3 == 2) == (signal >= 3))
            history_plot(&loads->history, SIGNALS * body + signal, problem->discrete.dt,
                         axes[signal % 3], figures);
    }
}

static double *recent_at(const struct loads *loads, int64_t point, int body, int side)
{
    return &loads->recent[(point % RECENT_POINTS * loads->bodies + body) * SIDES + side];
}

void loads_add_latest(struct loads *loads)
{
    const int64_t sample = loads->history.samples;
    for (int body = 0; loads->recent && body < loads->bodies; body++)
        for (int side = 0; side < SIDES; side++) {
            double *sum = recent_at(loads, sample / loads->group, body, side);
            *sum = (sample % loads->group ? *sum : 0) + latest_along(loads, body, LIFT + side);
        }
    double signals[(SIGNALS + COEFFICIENTS) * MAX_BODIES];
    memcpy(signals, loads->latest, (size_t)loads->bodies * sizeof *loads->latest);
    for (int body = 0; body < loads->bodies; body++)
        for (int direction = DRAG; direction <= LIFT; direction++)
            signals[coefficient_signal(loads, body, direction)] =
                latest_along(loads, body, direction);
    history_add(&loads->history, loads->step, signals);
    loads->last_added = loads->step;
}

/* NaN if the case gives none. */
static double reference_area(const struct flow_case *flow_case, int body)
{
    const struct problem *problem = &flow_case->problem;
    const double area = flow_case->coefficients.frontal ? flow_case->coefficients.areas[body]
                        : problem->reference.area > 0
                            ? problem->reference.area
                            : pow(problem->reference.length, problem->grid.dimensions - 1);
    return area > 0 ? area : NAN;
}

/* What turns a force into its coefficient; NaN without a velocity and an area. */
static double coefficient_scale(const struct flow_case *flow_case, int body)
{
    const struct problem *problem = &flow_case->problem;
    const double velocity = problem->reference.velocity;
    return velocity > 0
               ? 2 / (problem->density * velocity * velocity * reference_area(flow_case, body))
               : NAN;
}

void loads_add_rows(const struct loads *loads, struct text *rows)
{
    const struct problem *problem = &loads->flow_case->problem;
    for (int body = 0; body < loads->bodies && loads->step > 0; body++) {
        const double scale = coefficient_scale(loads->flow_case, body);
        const struct body_load *load = &loads->latest[body];
        csv_integer(rows, loads->step);
        csv_reals(rows, &(double){(double)loads->step * problem->discrete.dt}, 1);
        csv_name(rows, geometry_body_name(problem->geometry, body));
        csv_reals(rows, load->force, 3);
        csv_reals(rows, load->torque, 3);
        for (int direction = DRAG; direction <= LIFT; direction++)
            csv_reals(rows, &(double){scale * latest_along(loads, body, direction)}, 1);
        csv_end_row(rows);
    }
}

void loads_code(struct loads *loads, struct coder *coder)
{
    history_code(&loads->history, coder);
    code_integer(coder, &loads->step);
    code_integer(coder, &loads->last_added);
    code_reals(coder, (double *)loads->latest, (size_t)loads->bodies * SIGNALS);
    const int64_t points = MIN(loads->history.samples / loads->group + 1, RECENT_POINTS);
    code_reals(coder, loads->recent, recent_values(loads->flow_case, points));
}

/* From the side force that oscillates more, over the complete points from a step on. */
static double strouhal(const struct loads *loads, int body, int64_t from_step, double force)
{
    if (!loads->recent)
        return NAN;
    const int64_t end = loads->history.samples / loads->group;
    const int64_t point_steps = loads->group * loads->interval;
    const int64_t within = MAX(loads->last_added - from_step, 0) / point_steps;
    const int count = (int)MIN(MIN(within, end), RECENT_POINTS - 1);

    const double floor =
        faintest_oscillation * fmin(force, 1 / coefficient_scale(loads->flow_case, body));
    struct oscillation strongest = {NAN, 0};
    for (int side = 0; side < SIDES; side++) {
        double signal[RECENT_POINTS];
        for (int i = 0; i < count; i++)
            signal[i] = *recent_at(loads, end - count + i, body, side) / (double)loads->group;
        const struct oscillation found = find_oscillation(signal, count, floor);
        if (found.amplitude > strongest.amplitude)
            strongest = found;
    }
    const struct problem *problem = &loads->flow_case->problem;
    const double frequency = strongest.frequency / ((double)point_steps * problem->discrete.dt);
    return frequency * problem->reference.length / problem->reference.velocity;
}

static struct statistics scaled(struct statistics of, double scale)
{
    return (struct statistics){scale * of.mean,           scale * of.least,     scale * of.most,
                               scale * of.standard_error, scale * of.remaining, scale * of.swing};
}

void loads_add_results(const struct loads *loads, int body, int64_t cells, int64_t from_step,
                       orch_results *results)
{
    static const char *const names[SIGNALS] = {"force.0",  "force.1",  "force.2",
                                               "torque.0", "torque.1", "torque.2"};
    static const char *const coefficients[] = {"drag_coefficient", "lift_coefficient"};
    const struct problem *problem = &loads->flow_case->problem;
    const struct body_load *load = &loads->latest[body];
    const struct span span = history_span(&loads->history, from_step);
    const double scale = coefficient_scale(loads->flow_case, body);
    struct statistics signals[SIGNALS], along[COEFFICIENTS];
    for (int signal = 0; signal < SIGNALS; signal++)
        signals[signal] = history_statistics(&loads->history, span, SIGNALS * body + signal);
    char owner[24];
    snprintf(owner, sizeof owner, "bodies.%d.", body);

    orch_add_text(results, geometry_body_name(problem->geometry, body), "%sname", owner);
    result_only_store(orch_add_integer(results, cells, "%scells", owner));
    add_vector(results, owner, "force", load->force, problem->grid.dimensions, false, signals);
    add_vector(results, owner, "torque", load->torque, problem->grid.dimensions, true, signals + 3);
    result_only_store(orch_add_number(results, reference_area(loads->flow_case, body),
                                      "%sreference_area", owner));
    for (int direction = DRAG; direction <= LIFT; direction++) {
        const int signal = coefficient_signal(loads, body, direction);
        along[direction] = scaled(history_statistics(&loads->history, span, signal), scale);
        add_averaged(results, owner, coefficients[direction],
                     scale * latest_along(loads, body, direction), along[direction])
            ->odd_axes = loads->flow_case->coefficients.turned ? 0 : 1U << direction;
    }
    const double mean_force = hypot(signals[0].mean, hypot(signals[1].mean, signals[2].mean));
    orch_result *frequency =
        orch_add_number(results, strouhal(loads, body, from_step, mean_force), "%sstrouhal", owner);
    frequency->label = "Strouhal number";
    frequency->digits = 4;

    add_span(results, owner, span, problem->discrete.dt);
    for (int direction = DRAG; direction <= LIFT; direction++)
        add_statistics(results, owner, coefficients[direction], along[direction]);
    for (int signal = 0; signal < SIGNALS; signal++)
        add_statistics(results, owner, names[signal], signals[signal]);
}
