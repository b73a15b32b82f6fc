#include "physics/geometry/bodies.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "physics/flow/case/reader.h"
#include "support/common.h"

#define ANY_BODY "name", "shape", "invert", "spin", "center", "scalar", "motion"

/* In the order of enum body_shape. */
static const char *const shape_names[] = {"sphere", "cylinder", "box", "stl", "voxels", NULL};

static const struct {
    const char *description, *keys[16];
} shapes[] = {
    [SHAPE_SPHERE] = {"a sphere", {ANY_BODY, "radius"}},
    [SHAPE_CYLINDER] = {"a cylinder", {ANY_BODY, "radius", "axis"}},
    [SHAPE_BOX] = {"a box", {ANY_BODY, "min", "max"}},
    [SHAPE_STL] = {"an STL mesh", {ANY_BODY, "file", "scale", "rotate", "translate"}},
    [SHAPE_VOXELS] = {"voxels",
                      {ANY_BODY, "file", "solid", "mirror", "pore", "voxel", "crop", "refine"}},
};

/* The bodies, and the strings that they point to. */
struct body_list {
    struct body bodies[MAX_BODIES];
    char default_names[MAX_BODIES][24];
    char *files[MAX_BODIES];
};

static status read_point(struct reader *reader, const char *key, double point[3])
{
    const int dimensions = reader->problem->grid.dimensions;
    TRY(require_key(reader, key, dimensions == 2 ? "[0.5, 0.5]" : "[0.5, 0.5, 0.5]"));
    return read_numbers(reader, key, dimensions, ANY_NUMBER, point);
}

static status read_round(struct reader *reader, const char *key, struct body *body)
{
    TRY(require_key(reader, key_below(key, "radius").text, "radius = 0.1;"));
    TRY(read_number(reader, key_below(key, "radius").text, POSITIVE, &body->radius));
    if (body->shape == SHAPE_SPHERE)
        return STATUS_OK;
    return read_choice(reader, key_below(key, "axis").text, axis_names, &body->axis);
}

/* A mesh is 3-D even in a 2-D case, where moving it along z chooses the slice. */
static status read_placement(struct reader *reader, const char *key, struct body *body)
{
    const struct setting_path translate = key_below(key, "translate");
    const bool spatial = setting_count(setting_find(reader->root, translate.text)) == 3;
    TRY(read_number(reader, key_below(key, "scale").text, POSITIVE, &body->scale));
    TRY(read_numbers(reader, key_below(key, "rotate").text, 3, ANY_NUMBER, body->rotate));
    return read_numbers(reader, translate.text, spatial ? 3 : reader->problem->grid.dimensions,
                        ANY_NUMBER, body->translate);
}

static status read_shape(struct reader *reader, const char *key, struct body *body, char **file)
{
    if (body->shape == SHAPE_SPHERE || body->shape == SHAPE_CYLINDER)
        return read_round(reader, key, body);
    if (body->shape == SHAPE_BOX) {
        TRY(read_point(reader, key_below(key, "min").text, body->min));
        return read_point(reader, key_below(key, "max").text, body->max);
    }
    TRY(require_key(reader, key_below(key, "file").text, "file = \"part.stl\";"));
    TRY(settings_locate_file(reader->settings, key_below(key, "file").text, file, reader->error));
    body->file = *file;
    return body->shape == SHAPE_STL ? read_placement(reader, key, body)
                                    : read_voxels(reader, key, body);
}

static status read_spin(struct reader *reader, const char *key, struct body *body)
{
    const struct setting_path center = key_below(key, "center"), spin = key_below(key, "spin");
    body->has_center = is_given(reader, center.text) || body->shape == SHAPE_SPHERE ||
                       body->shape == SHAPE_CYLINDER;
    if (body->has_center)
        TRY(read_point(reader, center.text, body->center));
    return reader->problem->grid.dimensions == 2
               ? read_number(reader, spin.text, ANY_NUMBER, &body->spin[2])
               : read_numbers(reader, spin.text, 3, ANY_NUMBER, body->spin);
}

static status read_body(struct reader *reader, struct body_list *list, int index)
{
    struct config *resolved = reader->settings->resolved;
    const struct setting_path path = key_entry("bodies", index);
    const char *key = path.text;
    struct body *body = &list->bodies[index];
    *body = (struct body)BODY_INIT;

    snprintf(list->default_names[index], sizeof list->default_names[index], "body%d", index);
    body->name = list->default_names[index];
    TRY(setting_string(reader->root, key_below(key, "name").text, &body->name, reader->error));
    TRY(config_put_string(resolved, key_below(key, "name").text, body->name, reader->error));

    int shape = 0;
    TRY(require_key(reader, key_below(key, "shape").text, "shape = \"sphere\";"));
    TRY(read_choice(reader, key_below(key, "shape").text, shape_names, &shape));
    TRY(refuse_other_keys(reader, key, shapes[shape].keys, shapes[shape].description));
    body->shape = (enum body_shape)shape;
    TRY(read_shape(reader, key, body, &list->files[index]));
    TRY(read_spin(reader, key, body));
    body->moves = is_given(reader, key_below(key, "motion").text);
    if (body->moves && (body->shape == SHAPE_VOXELS || body->spin[0] != 0 || body->spin[1] != 0 ||
                        body->spin[2] != 0))
        return REFUSE_KEY(
            reader, key_below(key, "motion").text, "%s",
            body->shape == SHAPE_VOXELS
                ? "voxels cannot move. Use an STL mesh."
                : "a body takes a spin or a motion, not both. Turn it with motion.angle.");
    TRY(setting_boolean(reader->root, key_below(key, "invert").text, &body->invert, reader->error));
    return config_put_boolean(resolved, key_below(key, "invert").text, body->invert, reader->error);
}

static status build_geometry(struct reader *reader, struct body_list *list, int count)
{
    struct problem *problem = reader->problem;
    for (int index = 0; index < count; index++)
        TRY(read_body(reader, list, index));
    struct body_blame blame = {NO_BODY, NULL};
    const status result = geometry_create(list->bodies, count, &problem->grid, &problem->geometry,
                                          &blame, reader->warnings, reader->error);
    if (result == STATUS_BAD_INPUT) /* a key that is not there leads to its parent */
        setting_blame(
            reader->root,
            key_below(key_entry("bodies", blame.body).text, blame.key ? blame.key : "").text,
            reader->error);
    return result;
}

status read_bodies(struct reader *reader)
{
    struct problem *problem = reader->problem;
    const struct setting *bodies = NULL;
    TRY(setting_list(reader->root, "bodies", 0, MAX_BODIES, &bodies, reader->error));
    if (setting_count(bodies) == 0)
        return STATUS_OK;
    struct body_list *list = calloc(1, sizeof *list);
    if (!list)
        return OUT_OF_MEMORY(reader->error);
    const status result = build_geometry(reader, list, setting_count(bodies));
    for (int index = 0; index < MAX_BODIES; index++)
        free(list->files[index]);
    free(list);
    TRY(result);
    TRY(read_movers(reader));

    const double surface_speed = geometry_largest_speed(problem->geometry, &problem->grid);
    problem->reference.speed = MAX(problem->reference.speed, surface_speed);
    if (!is_given(reader, "fluid.density"))
        orch_warn(reader->warnings,
                  "fluid.density is not given, so forces, torques and pressures are "
                  "for a density of 1. Set it to get them in the case's units.");
    return STATUS_OK;
}

status resolve_body_files(struct reader *reader)
{
    for (int index = 0; index < geometry_body_count(reader->problem->geometry); index++) {
        const struct setting_path key = key_below(key_entry("bodies", index).text, "file");
        TRY(settings_resolve_file(reader->settings, key.text, reader->error));
    }
    return STATUS_OK;
}
