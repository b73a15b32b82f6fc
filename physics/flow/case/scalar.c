/* The transported scalar. */
#include <stdlib.h>

#include "physics/flow/case/reader.h"
#include "physics/flow/solver/timing.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"

enum { SAMPLES_AN_AXIS = 48, TIME_SAMPLES = 1600 };

struct scalar_spread {
    double least, most, mean;
};

/* Over an even choice of the points, with those at the ends. */
static struct scalar_spread spread_of(const struct problem *problem, const struct field *field,
                                      const struct point_set *points)
{
    struct scalar_spread found = {INFINITY, -INFINITY, 0};
    int visits[3];
    for (int axis = 0; axis < 3; axis++)
        visits[axis] =
            field_is_uniform(field)
                ? 1
                : MIN(points->count[axis], SAMPLES_AN_AXIS * (points->count[2] > 1 ? 1 : 8));
    const int count = visits[0] * visits[1] * visits[2];
    for (int index = 0; index < count; index++) {
        double point[3], value;
        for (int axis = 0, rest = index; axis < 3; rest /= visits[axis++]) {
            const int64_t visit = (int64_t)(rest % visits[axis]) * (points->count[axis] - 1) /
                                  MAX(visits[axis] - 1, 1);
            point[axis] = points->first[axis] + points->step * (double)visit;
        }
        problem_sample_scalar(problem, field, point, 1, &value);
        found = (struct scalar_spread){fmin(found.least, value), fmax(found.most, value),
                                       found.mean + (value - found.mean) / (index + 1)};
    }
    return found;
}

/* Widens the scalar's range by a fixed value. A term that grows without end counts as it begins. */
static status include_value(struct reader *reader, const char *key, const struct varying *value,
                            const struct point_set *points)
{
    struct problem *problem = reader->problem;
    struct scalar_spread spreads[MAX_TERMS];
    if (value->count == 0)
        return STATUS_OK;
    if (!has_scalar(problem))
        return REFUSE_KEY(reader, key,
                          "%s is given, but the case has no scalar. Add scalar = { "
                          "diffusivity = ...; };",
                          key);
    for (int term = 0; term < value->count; term++) {
        TRY(measure_field(reader, key, &value->terms[term].field, points,
                          &(struct field_range){0}));
        spreads[term] = spread_of(problem, &value->terms[term].field, points);
    }
    for (int sample = 0; sample < TIME_SAMPLES; sample++) {
        const double time = sample ? pow(10, sample / 100.0 - 7) : 0;
        double least = 0, most = 0;
        for (int term = 0; term < value->count; term++) {
            const double factor =
                term_factor(&value->terms[term], isinf(value->terms[term].peak) ? 0 : time);
            least += fmin(factor * spreads[term].least, factor * spreads[term].most);
            most += fmax(factor * spreads[term].least, factor * spreads[term].most);
        }
        problem->scalar.least = fmin(problem->scalar.least, least);
        problem->scalar.most = fmax(problem->scalar.most, most);
    }
    problem->pulse_rate = fmax(problem->pulse_rate, varying_rate(value));
    return STATUS_OK;
}

static status read_faces(struct reader *reader)
{
    struct problem *problem = reader->problem;
    for (int face = 0; face < 2 * problem->grid.dimensions; face++) {
        struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        const struct setting_path key = boundary_key(reader, face / 2, face % 2);
        const struct point_set points = boundary_points(&problem->grid, face / 2, face % 2);
        const bool brings_zero =
            has_scalar(problem) && boundary->type == BOUNDARY_INLET && boundary->scalar.count == 0;
        if (brings_zero && problem->scalar.reference != 0)
            orch_warn(reader->warnings, "%s has no `scalar`, so the fluid that it lets in has 0",
                      key.text);
        TRY(include_value(reader, key_below(key.text, "scalar").text,
                          brings_zero ? &(struct varying){1} : &boundary->scalar, &points));
    }
    return STATUS_OK;
}

static status read_bodies_values(struct reader *reader)
{
    struct problem *problem = reader->problem;
    const struct point_set centres = grid_centres(&problem->grid);
    for (int body = 0; body < geometry_body_count(problem->geometry); body++) {
        const struct setting_path own = key_entry("bodies", body),
                                  key = key_below(own.text, "scalar");
        if (!is_given(reader, key.text))
            continue;
        if (is_given(reader, key_below(own.text, "motion").text))
            return REFUSE_KEY(reader, key.text,
                              "a body that moves cannot hold the scalar at a "
                              "fixed value. Without one, it lets none through.");
        if (!problem->scalar.bodies &&
            !(problem->scalar.bodies = calloc(MAX_BODIES, sizeof *problem->scalar.bodies)))
            return OUT_OF_MEMORY(reader->error);
        struct varying *value = &problem->scalar.bodies[body];
        value->count = 1;
        TRY(read_field(reader, key.text, true, &value->terms->field));
        TRY(include_value(reader, key.text, value, &centres));
    }
    return STATUS_OK;
}

static status read_group(struct reader *reader)
{
    struct problem *problem = reader->problem;
    struct scalar_problem *scalar = &problem->scalar;
    const struct point_set centres = grid_centres(&problem->grid);
    TRY(require_key(reader, "scalar.diffusivity", "scalar = { diffusivity = 0.001; };"));
    TRY(read_number(reader, "scalar.diffusivity", POSITIVE, &scalar->diffusivity));
    TRY(read_field(reader, "scalar.initial", true, &scalar->initial));
    TRY(measure_field(reader, "scalar.initial", &scalar->initial, &centres,
                      &(struct field_range){0}));
    const struct scalar_spread initial = spread_of(problem, &scalar->initial, &centres);
    scalar->least = initial.least;
    scalar->most = initial.most;
    scalar->reference = initial.mean;
    return read_numbers(reader, "scalar.buoyancy", problem->grid.dimensions, ANY_NUMBER,
                        scalar->buoyancy);
}

static bool is_driven(const struct problem *problem)
{
    bool driven = problem->reference.speed > 0 || problem->pulses.count > 0 ||
                  !field_is_uniform(&problem->force);
    for (int axis = 0; axis < 3; axis++)
        driven |= (problem->force.constant[axis] != 0 && problem->grid.periodic[axis]) ||
                  problem->boundaries[axis][0].type == BOUNDARY_OUTLET;
    return driven;
}

/* Buoyancy reaches up to half the speed of free fall across the domain. In a fluid at rest, the
 * speed stands for the time step that diffusion needs. */
static void expect_speed(struct problem *problem)
{
    const struct grid *grid = &problem->grid;
    double fall = 0, cell = INFINITY;
    for (int axis = 0; axis < grid->dimensions; axis++) {
        fall += fabs(problem->scalar.buoyancy[axis]) *
                (problem->scalar.most - problem->scalar.least) * grid->cells[axis] *
                grid->spacing[axis];
        cell = fmin(cell, grid->spacing[axis]);
    }
    problem->reference.speed = fmax(problem->reference.speed, sqrt(fall) / 2);
    if (!is_driven(problem))
        problem->reference.speed = 0.6 * grid->dimensions * problem->scalar.diffusivity / cell;
}

/* Without walls to bear it, buoyancy moves all of the fluid. */
static void warn_of_free_rise(const struct reader *reader, int axis)
{
    const struct scalar_problem *scalar = &reader->problem->scalar;
    const struct boundary *ends = reader->problem->boundaries[axis];
    const bool open = ends[0].type == BOUNDARY_OUTLET && ends[1].type == BOUNDARY_OUTLET;
    if (scalar->buoyancy[axis] == 0)
        return;
    if ((open || reader->problem->grid.periodic[axis]) &&
        fabs(scalar->reference) > scalar->most - scalar->least)
        orch_warn(
            reader->warnings,
            "buoyancy is counted from a scalar of 0, and the fluid starts at %g, so all of it "
            "will move along %c. Give the scalar as its excess over the neutral value",
            scalar->reference, 'x' + axis);
    if (open && ends[0].scalar.count + ends[1].scalar.count == 0)
        orch_warn(reader->warnings,
                  "neither outlet along %c has a `scalar`, so what buoyancy draws in is like the "
                  "fluid inside, and the flow may run away. Give the intake a `scalar`",
                  'x' + axis);
}

status read_scalar(struct reader *reader)
{
    struct problem *problem = reader->problem;
    if (is_given(reader, "scalar"))
        TRY(read_group(reader));
    TRY(read_faces(reader));
    TRY(read_bodies_values(reader));
    if (!has_scalar(problem))
        return STATUS_OK;
    for (int axis = 0; axis < 3; axis++)
        warn_of_free_rise(reader, axis);
    for (int axis = 0; axis < 3; axis++)
        if (!problem->force.formula[axis])
            problem->force.constant[axis] +=
                problem->scalar.buoyancy[axis] * problem->scalar.reference;
    expect_speed(problem);
    return STATUS_OK;
}
