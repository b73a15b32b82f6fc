#include "physics/flow/record/loads.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "physics/flow/record/frequency.h"
#include "physics/flow/record/traits.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"
#include "support/output/csv.h"

enum {
    SIGNALS = sizeof(struct body_load) / sizeof(double),
    SIDES = 2,
    RECENT_POINTS = 4096,
    POINTS_PER_PASSAGE = 20, /* in the time that the reference velocity takes over its length */
};

/* A side force that varies by less than this share of the whole force is steady. */
static const double faintest_oscillation = 1e-4;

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
    if (!loads->latest || !history_init(&loads->history, SIGNALS * bodies, MAX_BLOCKS))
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
    const int bodies = geometry_body_count(flow_case->problem.geometry);
    return history_memory_bytes(SIGNALS * bodies, MAX_BLOCKS) +
           (double)(recent_values(flow_case, RECENT_POINTS) * sizeof(double));
}

void loads_take(struct loads *loads, int64_t step, const struct body_load *latest)
{
    loads->step = step;
    memcpy(loads->latest, latest, (size_t)loads->bodies * sizeof *loads->latest);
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
            *sum = (sample % loads->group ? *sum : 0) + loads->latest[body].force[1 + side];
        }
    history_add(&loads->history, loads->step, (const double *)loads->latest);
    loads->last_added = loads->step;
}

/* What turns a force into its coefficient; NaN without a reference. */
static double coefficient_scale(const struct flow_case *flow_case)
{
    const struct problem *problem = &flow_case->problem;
    const double velocity = problem->reference.velocity;
    const double area = problem->reference.area > 0
                            ? problem->reference.area
                            : pow(problem->reference.length, problem->grid.dimensions - 1);
    return flow_case->reference_given ? 2 / (problem->density * velocity * velocity * area) : NAN;
}

void loads_add_rows(const struct loads *loads, struct text *rows)
{
    const struct problem *problem = &loads->flow_case->problem;
    const double scale = coefficient_scale(loads->flow_case);
    for (int body = 0; body < loads->bodies && loads->step > 0; body++) {
        const struct body_load *load = &loads->latest[body];
        csv_integer(rows, loads->step);
        csv_reals(rows, &(double){(double)loads->step * problem->discrete.dt}, 1);
        csv_name(rows, geometry_body_name(problem->geometry, body));
        csv_reals(rows, load->force, 3);
        csv_reals(rows, load->torque, 3);
        csv_reals(rows, (double[]){scale * load->force[0], scale * load->force[1]}, 2);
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

    struct oscillation strongest = {NAN, 0};
    for (int side = 0; side < SIDES; side++) {
        double signal[RECENT_POINTS];
        for (int i = 0; i < count; i++)
            signal[i] = *recent_at(loads, end - count + i, body, side) / (double)loads->group;
        const struct oscillation found =
            find_oscillation(signal, count, faintest_oscillation * force);
        if (found.amplitude > strongest.amplitude)
            strongest = found;
    }
    const struct problem *problem = &loads->flow_case->problem;
    const double frequency = strongest.frequency / ((double)point_steps * problem->discrete.dt);
    return frequency * problem->reference.length / problem->reference.velocity;
}

static struct statistics scaled(struct statistics of, double scale)
{
    return (struct statistics){scale * of.mean, scale * of.least, scale * of.most,
                               scale * of.standard_error};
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
    const double scale = coefficient_scale(loads->flow_case);
    struct statistics signals[SIGNALS];
    for (int signal = 0; signal < SIGNALS; signal++)
        signals[signal] = history_statistics(&loads->history, span, SIGNALS * body + signal);
    char owner[24];
    snprintf(owner, sizeof owner, "bodies.%d.", body);

    orch_add_text(results, geometry_body_name(problem->geometry, body), "%sname", owner);
    result_only_store(orch_add_integer(results, cells, "%scells", owner));
    add_vector(results, owner, "force", load->force, problem->grid.dimensions, false, signals);
    add_vector(results, owner, "torque", load->torque, problem->grid.dimensions, true, signals + 3);
    for (int axis = 0; axis < 2; axis++)
        add_averaged(results, owner, coefficients[axis], scale * load->force[axis],
                     scaled(signals[axis], scale))
            ->odd_axes = 1U << axis;
    const double mean_force = hypot(signals[0].mean, hypot(signals[1].mean, signals[2].mean));
    orch_result *frequency =
        orch_add_number(results, strouhal(loads, body, from_step, mean_force), "%sstrouhal", owner);
    frequency->label = "Strouhal number";
    frequency->digits = 4;

    add_span(results, owner, span, problem->discrete.dt);
    for (int axis = 0; axis < 2; axis++)
        add_statistics(results, owner, coefficients[axis], scaled(signals[axis], scale));
    for (int signal = 0; signal < SIGNALS; signal++)
        add_statistics(results, owner, names[signal], signals[signal]);
}
