/* A survey as values and as text. */
#include <inttypes.h>
#include <math.h>

#include "physics/geometry/survey.h"

static const char *const shape_names[] = {
    [SHAPE_SPHERE] = "sphere", [SHAPE_CYLINDER] = "cylinder", [SHAPE_BOX] = "box",
    [SHAPE_STL] = "stl",       [SHAPE_VOXELS] = "voxels",
};

/* Appends one value, which is only stored. */
#define ADD(kind, value, ...) result_only_store(orch_add_##kind(facts, value, __VA_ARGS__))

static void add_body(const struct survey *survey, int index, orch_results *facts)
{
    const struct body_survey *body = &survey->bodies[index];
    ADD(text, body->name, "geometry.bodies.%d.name", index);
    ADD(text, shape_names[body->shape], "geometry.bodies.%d.shape", index);
    ADD(integer, body->cells, "geometry.bodies.%d.cells", index);
    ADD(number, body->volume, "geometry.bodies.%d.volume", index);
    ADD(number, body->exact_volume, "geometry.bodies.%d.exact_volume", index);
    ADD(number, body->thin_share, "geometry.bodies.%d.thin_share", index);
    ADD(integer, body->triangles, "geometry.bodies.%d.triangles", index);
    ADD(integer, body->open_edges, "geometry.bodies.%d.open_edges", index);
    for (int axis = 0; axis < survey->dimensions; axis++)
        ADD(flag, body->wraps[axis], "geometry.bodies.%d.wraps.%d", index, axis);
}

static void add_values(const struct survey *survey, orch_results *facts)
{
    ADD(integer, survey->fluid_cells, "geometry.fluid_cells");
    ADD(number, survey->porosity, "geometry.porosity");
    if (survey->flow_axis == NO_AXIS) {
        ADD(number, NAN, "geometry.flow_axis");
        ADD(number, NAN, "geometry.connected");
    } else {
        ADD(text, ((char[]){"xyz"[survey->flow_axis], 0}), "geometry.flow_axis");
        ADD(flag, survey->connected, "geometry.connected");
    }
    ADD(number, survey->connected_share, "geometry.connected_share");
    for (int axis = 0; axis < survey->dimensions; axis++) {
        ADD(number, survey->face_mismatch[axis], "geometry.face_mismatch.%d", axis);
        ADD(flag, survey->faces_match[axis], "geometry.faces_match.%d", axis);
    }
    orch_add_list(facts, "geometry.bodies");
    for (int body = 0; body < survey->body_count; body++)
        add_body(survey, body, facts);
}

static void describe_body(const struct body_survey *body, int dimensions, orch_results *facts)
{
    orch_add_note(facts, "  %s (%s): %" PRId64 " cells, %s %.4g", body->name,
                  shape_names[body->shape], body->cells, dimensions == 2 ? "area" : "volume",
                  body->volume);
    if (body->exact_volume > 0)
        orch_add_note(facts, " (%+.2f%% against the %s)",
                      100 * (body->volume / body->exact_volume - 1),
                      body->shape == SHAPE_STL ? "mesh" : "exact shape");
    if (body->shape == SHAPE_STL)
        orch_add_note(facts, "; %" PRId64 " triangles, %" PRId64 " open edges", body->triangles,
                      body->open_edges);
    if (body->thin_share > 0)
        orch_add_note(facts, "; thinner than a cell behind %.3g%% of its surface",
                      100 * body->thin_share);
    for (int axis = 0; axis < dimensions; axis++)
        if (body->wraps[axis])
            orch_add_note(facts, "; wraps round %c", "xyz"[axis]);
    orch_add_note(facts, "\n");
}

void survey_add_facts(const struct survey *survey, orch_results *facts)
{
    add_values(survey, facts);
    if (survey->body_count == 0)
        return;
    for (int body = 0; body < survey->body_count; body++)
        describe_body(&survey->bodies[body], survey->dimensions, facts);
    orch_add_note(facts, "  porosity %.4g", survey->porosity);
    if (survey->flow_axis != NO_AXIS && survey->connected)
        orch_add_note(facts, "; %.4g%% of the fluid connects along %c",
                      100 * survey->connected_share, "xyz"[survey->flow_axis]);
    else if (survey->flow_axis != NO_AXIS)
        orch_add_note(facts, "; the fluid does not connect along %c", "xyz"[survey->flow_axis]);
    orch_add_note(facts, "\n");

    bool any_periodic = false;
    for (int axis = 0; axis < survey->dimensions; axis++) {
        if (isnan(survey->face_mismatch[axis]))
            continue;
        orch_add_note(facts, "%s %c ", any_periodic ? "," : "  periodic faces:", "xyz"[axis]);
        if (survey->faces_match[axis])
            orch_add_note(facts, "match");
        else
            orch_add_note(facts, "differ in %.0f%% of their cells",
                          100 * survey->face_mismatch[axis]);
        any_periodic = true;
    }
    if (any_periodic)
        orch_add_note(facts, "\n");
}
