#include "physics/geometry/verdict.h"

#include "physics/geometry/solid.h"

/* A few samples at any sharp edge are thin, and any coarse staircase is a few percent off. */
#define MOST_THIN_SHARE 0.01
#define MOST_THIN_SHARE_OF_AN_EDGE 0.1 /* such as a wing's, which no grid resolves */
#define MOST_VOLUME_ERROR 0.1

/* A body this many times the domain's size, or this small a part of it, is in other units. */
#define SUSPICIOUS_SIZE 20.0

static void describe_spans(const struct solid *solid, struct text *text)
{
    const struct grid *grid = &solid->grid;
    const char *lead = " It spans";
    for (int axis = 0; axis < 3; axis++) {
        if (!isfinite(solid->span[axis][0]))
            continue;
        text_add(text, "%s %c = %.4g to %.4g", lead, "xyz"[axis], solid -> span[axis][0],
                 solid -> span[axis][1]);
        if (axis < grid->dimensions)
            text_add(text, " (the domain: %.4g to %.4g)", grid->origin[axis],
                     grid->origin[axis] + grid->cells[axis] * grid->spacing[axis]);
        else
            text_add(text, " (a 2-D case cuts it at 0)");
        lead = ",";
    }
    text_add(text, ".");
}

static double size_over_domain(const struct solid *solid)
{
    double largest = 0;
    for (int axis = 0; axis < solid->grid.dimensions; axis++) {
        const double width = solid->span[axis][1] - solid->span[axis][0];
        if (isfinite(width))
            largest = fmax(largest, width / (solid->grid.cells[axis] * solid->grid.spacing[axis]));
    }
    return largest;
}

/* Says where the body is, and what most often puts it there. */
static status refuse(const struct solid *solid, const char *fault, orch_error *error)
{
    struct text text = {0};
    const double size = size_over_domain(solid);
    if (solid->shape != SHAPE_VOXELS)
        describe_spans(solid, &text);
    if (solid->shape == SHAPE_VOXELS)
        text_add(&text, " Check `solid` and `invert`");
    else if (solid->shape == SHAPE_STL && size > SUSPICIOUS_SIZE)
        text_add(&text, " If the file is in millimetres and the case in metres, set scale = 0.001");
    else if (size > SUSPICIOUS_SIZE || size < 1 / (SUSPICIOUS_SIZE * SUSPICIOUS_SIZE))
        text_add(&text, " Check its units: millimetres may have been mixed with metres");
    else if (solid->thin_share > 0.5)
        text_add(&text, " It is thinner than a cell: thicken it, or use more cells");
    else
        text_add(&text, " Check its position, its units (millimetres or metres) and `invert`");
    error_set(error, "body \"%s\" %s.%s", solid->name, fault, text_string(&text));
    text_free(&text);
    return STATUS_BAD_INPUT;
}

static status check_cells(const struct geometry *geometry, const struct survey *survey,
                          struct body_blame *blame, orch_error *error)
{
    if (survey->fluid_cells == 0) {
        blame->body = 0;
        for (int index = 1; index < survey->body_count; index++)
            if (survey->bodies[index].volume > survey->bodies[blame->body].volume)
                blame->body = index;
        return refuse(&geometry->solids[blame->body], "leaves no fluid in the domain", error);
    }
    for (int index = 0; index < survey->body_count; index++) {
        const struct body_survey *body = &survey->bodies[index];
        if (body->cells > 0)
            continue;
        blame->body = index;
        if (body->volume == 0)
            return refuse(&geometry->solids[index], "has no solid cell", error);
        return FAIL(error, STATUS_BAD_INPUT,
                    "body \"%s\" has no solid cell of its own: it lies within earlier bodies. "
                    "Remove it, or list it before them",
                    body->name);
    }
    return STATUS_OK;
}

#define THIN_BODY                                                                                  \
    "body \"%s\": behind %.0f%% of its surface it is thinner than a cell, and fluid may "          \
    "pass through; use more cells, or thicken those parts"

static void warn_of_body(const struct body_survey *body, orch_warnings *warnings)
{
    const double volume_error = body->volume / body->exact_volume - 1;
    if (body->thin_share > MOST_THIN_SHARE_OF_AN_EDGE)
        orch_doubt(warnings, "thin-body", NULL, THIN_BODY, body->name, 100 * body->thin_share);
    else if (body->thin_share > MOST_THIN_SHARE)
        orch_warn(warnings, THIN_BODY, body->name, 100 * body->thin_share);
    if (body->exact_volume > 0 && fabs(volume_error) > MOST_VOLUME_ERROR)
        orch_warn(warnings,
                  "body \"%s\": its cells have %.0f%% %s volume than it has; use more cells",
                  body->name, 100 * fabs(volume_error), volume_error > 0 ? "more" : "less");
}

status survey_judge(const struct geometry *geometry, const struct survey *survey,
                    struct body_blame *blame, orch_warnings *warnings, orch_error *error)
{
    TRY(check_cells(geometry, survey, blame, error));
    for (int body = 0; body < survey->body_count; body++)
        warn_of_body(&survey->bodies[body], warnings);
    if (!survey->connected)
        orch_doubt(
            warnings, "closed-gap", NULL,
            "the fluid does not connect along %c, so nothing can flow through; check `invert` and "
            "`solid`, or use more cells if the gaps are narrow",
            "xyz"[survey->flow_axis]);
    for (int axis = 0; axis < 3; axis++)
        if (!survey->faces_match[axis])
            orch_warn(
                warnings,
                "the periodic faces across %c do not match: %.0f%% of their cells are solid on one "
                "and fluid on the other, which obstructs the flow. Reflect a scan with mirror = "
                "\"%c\", or give that axis other boundaries",
                "xyz"[axis], 100 * survey -> face_mismatch[axis], "xyz"[axis]);
    return STATUS_OK;
}
