/* Bodies that move. */
#include <stdlib.h>

#include "physics/flow/case/reader.h"
#include "physics/flow/solver/mover.h"
#include "physics/flow/solver/timing.h"
#include "physics/geometry/vector.h"
#include "support/formula.h"
#include "support/numbers.h"

/* A number is a formula too, so that a body may just be placed. */
static status read_part(struct reader *reader, const char *key, struct formula **formula)
{
    double value = 0;
    TRY(read_course(reader, key, formula, &value));
    struct problem *problem = reader->problem;
    problem->mover_rate = fmax(problem->mover_rate, *formula ? formula_rate(*formula) : 0);
    problem->pulse_rate = fmax(problem->pulse_rate, problem->mover_rate);
    return *formula || value == 0
               ? STATUS_OK
               : formula_create(format_exact(value).text, formula, reader->error);
}

static status read_axis(struct reader *reader, const char *key, struct mover *mover)
{
    int along = 2;
    if (reader->problem->grid.dimensions == 2 && is_given(reader, key))
        return REFUSE_KEY(reader, key, "in 2-D a body turns about z, anticlockwise. Remove %s.",
                          key);
    if (reader->problem->grid.dimensions == 3 && mover->parts[MOTION_ANGLE])
        TRY(require_key(reader, key, "axis = [0, 0, 1];"));
    if (setting_kind(setting_find(reader->root, key)) != SETTING_LIST) {
        TRY(read_optional_axis(reader, key, &along));
        mover->axis[along] = 1;
        return STATUS_OK;
    }
    TRY(read_numbers(reader, key, 3, ANY_NUMBER, mover->axis));
    const double length = vector_length(mover->axis);
    if (!isnormal(length))
        return REFUSE_KEY(reader, key, "%s has no length, so no direction.", key);
    for (int axis = 0; axis < 3; axis++)
        mover->axis[axis] /= length;
    return STATUS_OK;
}

static status read_mover(struct reader *reader, const char *key, struct mover *mover)
{
    struct problem *problem = reader->problem;
    const struct setting_path displacement = key_below(key, "displacement");
    if (setting_kind(setting_find(reader->root, key)) != SETTING_GROUP)
        return refuse_value(setting_find(reader->root, key), reader->error,
                            "a group, such as { angle = \"2*pi*t\"; }");
    TRY(check_length(reader, displacement.text, problem->grid.dimensions));
    for (int axis = 0; axis < problem->grid.dimensions; axis++)
        TRY(read_part(reader, key_entry(displacement.text, axis).text, &mover->parts[axis]));
    TRY(read_part(reader, key_below(key, "angle").text, &mover->parts[MOTION_ANGLE]));
    TRY(read_axis(reader, key_below(key, "axis").text, mover));
    TRY(geometry_distances(problem->geometry, mover->body, problem->grid.dimensions, &mover->shape,
                           reader->error));
    const double speed = mover_largest_speed(problem, mover);
    if (isfinite(speed))
        problem->reference.speed = fmax(problem->reference.speed, speed);
    else
        reader->endless = key_below(key_entry("bodies", mover->body).text, "motion");
    return STATUS_OK;
}

status read_movers(struct reader *reader)
{
    struct problem *problem = reader->problem;
    const int bodies = geometry_body_count(problem->geometry);
    for (int body = 0; body < bodies; body++) {
        const struct setting_path key = key_below(key_entry("bodies", body).text, "motion");
        if (!is_given(reader, key.text))
            continue;
        if (!problem->movers &&
            !(problem->movers = calloc((size_t)bodies, sizeof *problem->movers)))
            return OUT_OF_MEMORY(reader->error);
        struct mover *mover = &problem->movers[problem->mover_count++];
        mover->body = body;
        TRY(read_mover(reader, key.text, mover));
    }
    return STATUS_OK;
}
