/* What turns forces into coefficients. */
#include <math.h>

#include "physics/flow/case/reader.h"
#include "physics/geometry/vector.h"
#include "support/spelling.h"

/* False if it has no length. */
static bool normalise(double vector[3])
{
    const double length = hypot(vector[0], hypot(vector[1], vector[2]));
    for (int axis = 0; axis < 3 && length > 0; axis++)
        vector[axis] /= length;
    return length > 0;
}

/* A vector, or the name of an axis. Keeps the direction if the key is absent. */
static status read_direction(struct reader *reader, const char *key, double direction[3])
{
    if (!is_given(reader, key))
        return STATUS_OK;
    reader->flow_case->coefficients.turned = true;
    direction[0] = direction[1] = direction[2] = 0;
    if (setting_kind(setting_find(reader->root, key)) == SETTING_STRING) {
        int axis = 0;
        TRY(read_optional_axis(reader, key, &axis));
        direction[axis] = 1;
        return STATUS_OK;
    }
    TRY(read_numbers(reader, key, reader->problem->grid.dimensions, ANY_NUMBER, direction));
    return normalise(direction)
               ? STATUS_OK
               : REFUSE_KEY(reader, key, "%s has no length, so no direction.", key);
}

static status read_directions(struct reader *reader)
{
    struct coefficients *coefficients = &reader->flow_case->coefficients;
    double *drag = coefficients->drag, *lift = coefficients->lift;
    drag[0] = 1;
    TRY(read_direction(reader, "reference.drag", drag));
    lift[0] = 0 - drag[1]; /* a quarter turn about z */
    lift[1] = drag[0];
    if (!normalise(lift))
        lift[1] = 1;
    TRY(read_direction(reader, "reference.lift", lift));
    vector_cross(drag, lift, coefficients->side);
    if (!normalise(coefficients->side))
        return REFUSE_KEY(reader, "reference.lift",
                          "reference.lift lies along the drag. Give reference.drag too, or a "
                          "direction across it.");
    return STATUS_OK;
}

static status read_area(struct reader *reader)
{
    static const char *const words[] = {"frontal", NULL};
    struct problem *problem = reader->problem;
    struct coefficients *coefficients = &reader->flow_case->coefficients;
    const double length = problem->reference.length;
    const char *text = "";
    problem->reference.area = problem->grid.dimensions == 2 ? length : length * length;
    if (setting_kind(setting_find(reader->root, "reference.area")) == SETTING_STRING)
        TRY(setting_string(reader->root, "reference.area", &text, reader->error));
    if (find_word(text, words) < 0)
        return read_optional_number(reader, "reference.area", POSITIVE, &problem->reference.area);

    coefficients->frontal = true;
    for (int body = 0; body < geometry_body_count(problem->geometry); body++)
        TRY(geometry_frontal_area(problem->geometry, body, coefficients->drag,
                                  &coefficients->areas[body], reader->error));
    return config_put_string(reader->settings->resolved, "reference.area", words[0], reader->error);
}

status read_reference(struct reader *reader)
{
    struct problem *problem = reader->problem;
    TRY(read_optional_number(reader, "reference.velocity", POSITIVE, &problem->reference.velocity));
    TRY(read_optional_number(reader, "reference.length", POSITIVE, &problem->reference.length));
    if (problem->reference.velocity > 0)
        problem->reference.speed = problem->reference.velocity;
    reader->flow_case->reference_given =
        problem->reference.velocity > 0 && problem->reference.length > 0;
    if (problem->geometry && problem->reference.velocity == 0 &&
        (problem->reference.length > 0 || is_given(reader, "reference.area")))
        orch_warn(reader->warnings, "drag and lift coefficients also need reference.velocity");
    TRY(read_directions(reader));
    return read_area(reader);
}
