#include <stdio.h>

#include "physics/flow/case/reader.h"
#include "physics/flow/solver/openings.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"
#include "support/formula.h"

/* In the order of enum boundary_type. */
static const char *const type_names[] = {"periodic", "wall", "slip", "inlet", "outlet", NULL};

static const struct {
    const char *description, *keys[4];
} types[] = {
    [BOUNDARY_PERIODIC] = {"a periodic end", {"type"}},
    [BOUNDARY_WALL] = {"a wall", {"type", "velocity"}},
    [BOUNDARY_SLIP] = {"a slip wall", {"type"}},
    [BOUNDARY_INLET] = {"an inlet", {"type", "velocity", "ramp"}},
    [BOUNDARY_OUTLET] = {"an outlet", {"type", "pressure"}},
};

struct face {
    int axis, end;
    struct setting_path key; /* the one that describes it: its own, or its axis's */
    bool shared;             /* with the other end */
};

static struct setting_path end_key(int axis, int end)
{
    struct setting_path key;
    snprintf(key.text, sizeof key.text, "boundaries.%s_%s", axis_names[axis], end ? "max" : "min");
    return key;
}

/* An end's own key comes before its axis's, unless a later override gave that. */
static struct face find_face(const struct reader *reader, int axis, int end)
{
    const struct setting_path own = end_key(axis, end);
    const struct setting_path both = key_below("boundaries", axis_names[axis]);
    const bool shared = is_given(reader, own.text)
                            ? later_key(reader, own.text, both.text) != own.text
                            : is_given(reader, both.text);
    return (struct face){axis, end, shared ? both : own, shared};
}

/* Links cross a face at every half cell, its edges included. */
static struct point_set face_points(const struct grid *grid, const struct face *face)
{
    struct point_set points = {.step = 0.5, .count = {1, 1, 1}};
    for (int axis = 0; axis < grid->dimensions; axis++)
        if (axis != face->axis)
            points.count[axis] = 2 * grid->cells[axis] + 1;
    points.first[face->axis] = face->end * grid->cells[face->axis];
    return points;
}

static status read_velocity(struct reader *reader, const struct face *face,
                            struct boundary *boundary)
{
    const struct setting_path key = key_below(face->key.text, "velocity");
    TRY(read_field(reader, key.text, false, &boundary->velocity));
    const struct point_set points = face_points(&reader->problem->grid, face);
    struct field_range range;
    TRY(measure_field(reader, key.text, &boundary->velocity, &points, &range));
    reader->problem->reference.speed = MAX(reader->problem->reference.speed, range.largest);
    if (boundary->type != BOUNDARY_WALL)
        return STATUS_OK;
    if (range.largest_entry[face->axis] > 1e-12 * range.largest)
        return REFUSE_KEY(reader, key.text,
                          "%s points through the wall, which can only slide along itself. Make its "
                          "%s entry 0, or make the type \"inlet\".",
                          key.text, axis_names[face->axis]);
    /* What is left is rounding, as of sin(pi), and would leak mass. */
    formula_free(boundary->velocity.formula[face->axis]);
    boundary->velocity.formula[face->axis] = NULL;
    boundary->velocity.constant[face->axis] = 0;
    return STATUS_OK;
}

static status read_type(struct reader *reader, const struct face *face, struct boundary *boundary)
{
    const char *key = face->key.text;
    const struct setting_path type_key = key_below(key, "type");
    const bool group = setting_kind(setting_find(reader->root, key)) == SETTING_GROUP;
    int type = BOUNDARY_PERIODIC;
    if (group)
        TRY(require_key(reader, type_key.text, "type = \"wall\";"));
    TRY(setting_choice(reader->root, group ? type_key.text : key, type_names, &type,
                       reader->error));
    boundary->type = (enum boundary_type)type;
    return refuse_other_keys(reader, key, types[type].keys, types[type].description);
}

static status read_values(struct reader *reader, const struct face *face, struct boundary *boundary)
{
    const char *key = face->key.text;
    TRY(config_put_string(reader->settings->resolved, key_below(key, "type").text,
                          type_names[boundary->type], reader->error));
    switch (boundary->type) {
    case BOUNDARY_WALL:
        return read_velocity(reader, face, boundary);
    case BOUNDARY_INLET:
        TRY(require_key(reader, key_below(key, "velocity").text,
                        "{ type = \"inlet\"; velocity = [...]; }"));
        TRY(read_velocity(reader, face, boundary));
        return read_number(reader, key_below(key, "ramp").text, NOT_NEGATIVE, &boundary->ramp);
    case BOUNDARY_OUTLET:
        return read_number(reader, key_below(key, "pressure").text, ANY_NUMBER,
                           &boundary->pressure);
    default:
        return STATUS_OK;
    }
}

/* The resolved case names each end by itself. */
static status resolve_at_own_key(struct reader *reader, const struct face *face)
{
    struct config *resolved = reader->settings->resolved;
    if (!face->shared)
        return STATUS_OK;
    TRY(config_put_setting(resolved, end_key(face->axis, face->end).text,
                           setting_find(config_root(resolved), face->key.text), reader->error));
    config_remove(resolved, face->key.text);
    return STATUS_OK;
}

static status read_axis(struct reader *reader, int axis)
{
    struct boundary *ends = reader->problem->boundaries[axis];
    const struct face faces[2] = {find_face(reader, axis, 0), find_face(reader, axis, 1)};
    for (int end = 0; end < 2; end++)
        TRY(read_type(reader, &faces[end], &ends[end]));
    const bool periodic = ends[0].type == BOUNDARY_PERIODIC;
    if (periodic != (ends[1].type == BOUNDARY_PERIODIC)) {
        const int open = periodic ? 0 : 1;
        const bool named = is_given(reader, faces[open].key.text);
        return REFUSE_KEY(reader, faces[named ? open : 1 - open].key.text,
                          "%s is periodic%s, but the other end is %s. Both ends are periodic or "
                          "neither: give it a type such as \"wall\".",
                          end_key(axis, open).text, named ? "" : " by default",
                          types[ends[1 - open].type].description);
    }
    reader->problem->grid.periodic[axis] = periodic;
    for (int end = 0; end < 2; end++) {
        TRY(read_values(reader, &faces[end], &ends[end]));
        TRY(resolve_at_own_key(reader, &faces[end]));
    }
    return STATUS_OK;
}

status read_boundaries(struct reader *reader)
{
    const int dimensions = reader->problem->grid.dimensions;
    for (int end = 0; dimensions == 2 && end < 2; end++) {
        const struct face face = find_face(reader, 2, end);
        if (is_given(reader, face.key.text))
            return REFUSE_KEY(reader, face.key.text,
                              "%s is given, but a 2-D case has no z. Remove it, or give "
                              "domain.cells and domain.size a third entry.",
                              face.key.text);
    }
    for (int axis = 0; axis < dimensions; axis++)
        TRY(read_axis(reader, axis));
    return STATUS_OK;
}

/* Whether fluid lies anywhere along the edge between two faces. */
static bool edge_is_wet(const struct problem *problem, const int axes[2], const int ends[2])
{
    const struct grid *grid = &problem->grid;
    const int along = 3 - axes[0] - axes[1];
    double point[3];
    for (int face = 0; face < 2; face++)
        point[axes[face]] = ends[face] ? grid->cells[axes[face]] - 0.5 : 0.5;
    for (int cell = 0; cell < grid->cells[along]; cell++) {
        point[along] = cell + 0.5;
        if (!problem->geometry || !geometry_holds(problem->geometry, grid, point))
            return true;
    }
    return false;
}

void warn_of_unlike_outlets(struct reader *reader)
{
    const struct problem *problem = reader->problem;
    for (int pair = 0; pair < 6 * 6; pair++) {
        const int axes[2] = {pair / 12, pair % 6 / 2}, ends[2] = {pair / 6 % 2, pair % 2};
        const struct boundary *one = &problem->boundaries[axes[0]][ends[0]];
        const struct boundary *other = &problem->boundaries[axes[1]][ends[1]];
        const double jump = fabs(one->excess - other->excess), speed = problem->reference.speed;
        if (axes[0] >= axes[1] || !is_open_outlet(one) || !is_open_outlet(other) ||
            jump <= 1e-3 * problem->density * speed * speed || !edge_is_wet(problem, axes, ends))
            continue;
        orch_warn(reader->warnings,
                  "the pressure jumps by %.3g where the outlets %s and %s meet, so the flow there "
                  "depends on the grid. Give them pressures that match; each holds at the middle "
                  "of its face, and is hydrostatic along it",
                  jump, end_key(axes[0], ends[0]).text, end_key(axes[1], ends[1]).text);
        return;
    }
}
