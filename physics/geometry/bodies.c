#include "physics/geometry/bodies.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "physics/geometry/solid.h"
#include "physics/geometry/vector.h"

static const struct shape_ops *const shapes[] = {
    [SHAPE_SPHERE] = &round_shape, [SHAPE_CYLINDER] = &round_shape, [SHAPE_BOX] = &box_shape,
    [SHAPE_STL] = &stl_shape,      [SHAPE_VOXELS] = &voxel_shape,
};

static struct grid own_grid(const struct grid *grid)
{
    struct grid own = *grid;
    own.mirror_axis = NO_AXIS;
    if (grid->dimensions == 2) {
        own.spacing[2] = grid->spacing[0];
        own.origin[2] = -own.spacing[2] / 2;
        own.periodic[2] = false;
    }
    return own;
}

static status check_body(const struct body *bodies, int index, const struct grid *grid,
                         const char **key, orch_error *error)
{
    const struct body *body = &bodies[index];
    *key = "name";
    for (int earlier = 0; earlier < index; earlier++)
        if (strcmp(bodies[earlier].name, body->name) == 0)
            return FAIL(error, STATUS_BAD_INPUT, "another body has this name; give each its own");
    *key = "center";
    if (!vector_is_finite(body->center))
        return FAIL(error, STATUS_BAD_INPUT, "the center must be finite");
    *key = "spin";
    if (!vector_is_finite(body->spin))
        return FAIL(error, STATUS_BAD_INPUT, "the spin must be finite");
    if (grid->dimensions == 2 && (body->spin[0] != 0 || body->spin[1] != 0))
        return FAIL(error, STATUS_BAD_INPUT, "in 2-D a body can spin only about z");
    if (!vector_is_zero(body->spin) && (body->shape == SHAPE_BOX || body->shape == SHAPE_VOXELS))
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s cannot spin: that moves only the surface, so the body must be round about "
                    "its axis. Use a sphere, a cylinder or a round STL part, or give it a `motion`",
                    body->shape == SHAPE_BOX ? "a box" : "voxels");
    *key = NULL;
    return STATUS_OK;
}

static status build_solid(struct solid *solid, const struct body *body, const struct grid *grid,
                          const char **key, orch_warnings *warnings, orch_error *error)
{
    *solid = (struct solid){.ops = shapes[body->shape],
                            .grid = own_grid(grid),
                            .name = strdup(body->name),
                            .shape = body->shape,
                            .invert = body->invert,
                            .moves = body->moves,
                            .exact_volume = NAN};
    if (!solid->name)
        return OUT_OF_MEMORY(error);
    for (int axis = 0; axis < 3; axis++) {
        solid->spin[axis] = body->spin[axis];
        solid->center[axis] = to_grid_coordinate(&solid->grid, axis, body->center[axis]);
    }
    return solid->ops->build(solid, body, key, warnings, error);
}

status geometry_create(const struct body *bodies, int count, const struct grid *grid,
                       struct geometry **geometry, struct body_blame *blame,
                       orch_warnings *warnings, orch_error *error)
{
    *geometry = NULL;
    *blame = (struct body_blame){.body = NO_BODY};
    if (count == 0)
        return STATUS_OK;
    if (count > MAX_BODIES)
        return FAIL(error, STATUS_BAD_INPUT,
                    "there are %d bodies, and a case can have %d; put those whose forces need not "
                    "be told apart into one STL or voxel file",
                    count, MAX_BODIES);
    struct geometry *made = calloc(1, sizeof *made + (size_t)count * sizeof made->solids[0]);
    if (!made)
        return OUT_OF_MEMORY(error);

    for (int index = 0; index < count; index++) {
        status result = check_body(bodies, index, grid, &blame->key, error);
        if (result == STATUS_OK)
            result = build_solid(&made->solids[made->count++], &bodies[index], grid, &blame->key,
                                 warnings, error);
        if (result != STATUS_OK) {
            blame->body = index;
            error_prefix(error, "body \"%s\": ", bodies[index].name);
            geometry_free(made);
            return result;
        }
    }
    blame->key = NULL;
    *geometry = made;
    return STATUS_OK;
}

uint64_t geometry_files_hash(const struct geometry *geometry)
{
    uint64_t hash = 0;
    for (int body = 0; body < geometry_body_count(geometry); body++)
        hash = XXH3_64bits_withSeed(&geometry->solids[body].file_hash, sizeof hash, hash);
    return hash;
}

void geometry_free(struct geometry *geometry)
{
    for (int body = 0; body < geometry_body_count(geometry); body++) {
        struct solid *solid = &geometry->solids[body];
        if (solid->ops && solid->ops->release)
            solid->ops->release(solid);
        free(solid->name);
    }
    free(geometry);
}
