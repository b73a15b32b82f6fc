/* A survey as JSON and as text. */
#include <inttypes.h>
#include <math.h>

#include "physics/geometry/survey.h"
#include "support/json.h"

static const char *const shape_names[] = {
    [SHAPE_SPHERE] = "sphere", [SHAPE_CYLINDER] = "cylinder", [SHAPE_BOX] = "box",
    [SHAPE_STL] = "stl",       [SHAPE_VOXELS] = "voxels",
};

static json_t *flags_json(const bool flags[3], int count)
{
    json_t *array = json_array();
    for (int axis = 0; axis < count; axis++)
        json_array_append_new(array, json_boolean(flags[axis]));
    return array;
}

static json_t *body_json(const struct body_survey *body, int dimensions)
{
    // clang-format off
    return json_pack("{so ss sI so so so sI sI so}",
        "name", json_text(body->name),
        "shape", shape_names[body->shape],
        "cells", (json_int_t)body->cells,
        "volume", json_figure(body->volume),
        "exact_volume", json_figure(body->exact_volume),
        "thin_share", json_figure(body->thin_share),
        "triangles", (json_int_t)body->triangles,
        "open_edges", (json_int_t)body->open_edges,
        "wraps", flags_json(body->wraps, dimensions));
    // clang-format on
}

json_t *survey_json(const struct survey *survey)
{
    const bool flows = survey->flow_axis != NO_AXIS;
    json_t *bodies = json_array();
    for (int body = 0; body < survey->body_count; body++)
        json_array_append_new(bodies, body_json(&survey->bodies[body], survey->dimensions));
    // clang-format off
    return json_pack("{sI so so so so so so so}",
        "fluid_cells", (json_int_t)survey->fluid_cells,
        "porosity", json_figure(survey->porosity),
        "flow_axis", flows ? json_stringn(&"xyz"[survey->flow_axis], 1) : json_null(),
        "connected", flows ? json_boolean(survey->connected) : json_null(),
        "connected_share", json_figure(survey->connected_share),
        "face_mismatch", json_figures(survey->face_mismatch, survey->dimensions),
        "faces_match", flags_json(survey->faces_match, survey->dimensions),
        "bodies", bodies);
    // clang-format on
}

static void describe_body(const struct body_survey *body, int dimensions, struct text *text)
{
    text_add(text, "  %s (%s): %" PRId64 " cells, %s %.4g", body->name, shape_names[body->shape],
             body->cells, dimensions == 2 ? "area" : "volume", body->volume);
    if (body->exact_volume > 0)
        text_add(text, " (%+.2f%% against the %s)", 100 * (body->volume / body->exact_volume - 1),
                 body->shape == SHAPE_STL ? "mesh" : "exact shape");
    if (body->shape == SHAPE_STL)
        text_add(text, "; %" PRId64 " triangles, %" PRId64 " open edges", body->triangles,
                 body->open_edges);
    if (body->thin_share > 0)
        text_add(text, "; thinner than a cell behind %.3g%% of its surface",
                 100 * body->thin_share);
    for (int axis = 0; axis < dimensions; axis++)
        if (body->wraps[axis])
            text_add(text, "; wraps round %c", "xyz"[axis]);
    text_add(text, "\n");
}

void survey_describe(const struct survey *survey, struct text *text)
{
    if (survey->body_count == 0)
        return;
    for (int body = 0; body < survey->body_count; body++)
        describe_body(&survey->bodies[body], survey->dimensions, text);
    text_add(text, "  porosity %.4g", survey->porosity);
    if (survey->flow_axis != NO_AXIS && survey->connected)
        text_add(text, "; %.4g%% of the fluid connects along %c", 100 * survey->connected_share,
                 "xyz"[survey->flow_axis]);
    else if (survey->flow_axis != NO_AXIS)
        text_add(text, "; the fluid does not connect along %c", "xyz"[survey->flow_axis]);
    text_add(text, "\n");

    bool any_periodic = false;
    for (int axis = 0; axis < survey->dimensions; axis++) {
        if (isnan(survey->face_mismatch[axis]))
            continue;
        text_add(text, "%s %c ", any_periodic ? "," : "  periodic faces:", "xyz"[axis]);
        if (survey->faces_match[axis])
            text_add(text, "match");
        else
            text_add(text, "differ in %.0f%% of their cells", 100 * survey->face_mismatch[axis]);
        any_periodic = true;
    }
    if (any_periodic)
        text_add(text, "\n");
}
