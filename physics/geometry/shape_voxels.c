/* A byte a cell, left in its file and read a run at a time: a box reads only its own part. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "physics/geometry/body_file.h"
#include "physics/geometry/solid.h"
#include "support/common.h"
#include "support/text.h"

struct voxels {
    struct body_file file;
    int count[3]; /* in the domain */
    int size[3];  /* of the file: half of that along the mirror */
    int mirror;
    uint8_t solid;
};

static int index_in_file(const struct solid *solid, int axis, int cell)
{
    const int last = solid->grid.cells[axis] - 1;
    const int index = MAX(0, MIN(grid_wrap(&solid->grid, axis, cell), last));
    const int unfolded = axis == solid->voxels->mirror ? MIN(index, last - index) : index;
    const int64_t voxel = (2 * (int64_t)unfolded + 1) * solid->voxels->count[axis] / (2 * last + 2);
    return (int)MIN(voxel, solid->voxels->size[axis] - 1);
}

/* Sets the flags of those that are solid, among `count` cells along x from `first`. */
static status flag_solid_cells(const struct solid *solid, const int first[3], int count,
                               bool *flags, orch_error *error)
{
    const struct voxels *voxels = solid->voxels;
    const int64_t row = (int64_t)index_in_file(solid, 2, first[2]) * voxels->size[1] +
                        index_in_file(solid, 1, first[1]);
    uint8_t bytes[LONGEST_RUN + 1];
    int held_from = 0, held = 0;
    for (int i = 0; i < count; i++) {
        const int x = index_in_file(solid, 0, first[0] + i);
        if (x < held_from || x >= held_from + held) {
            const bool backwards = index_in_file(solid, 0, first[0] + i + 1) < x;
            held_from = backwards ? MAX(0, x + 1 - count) : x;
            held = MIN(count, voxels->size[0] - held_from);
            TRY(body_file_read(&voxels->file, row * voxels->size[0] + held_from, (size_t)held,
                               bytes, error));
        }
        flags[i] |= (bytes[x - held_from] == voxels->solid) != solid->invert;
    }
    return STATUS_OK;
}

/* A point on a face is solid if a cell on either side is. */
static status voxels_mark(const struct solid *solid, const struct point_row *run, orch_error *error)
{
    int first[3], sides[3];
    for (int axis = 0; axis < 3; axis++) {
        sides[axis] = run->start[axis] == floor(run->start[axis]) ? 2 : 1;
        first[axis] = (int)ceil(run->start[axis]) - 1;
    }
    const int count = run->count + sides[0] - 1;
    bool flags[LONGEST_RUN + 1];
    memset(flags, 0, (size_t)count);
    for (int z = 0; z < sides[2]; z++)
        for (int y = 0; y < sides[1]; y++)
            TRY(flag_solid_cells(solid, (int[]){first[0], first[1] + y, first[2] + z}, count, flags,
                                 error));
    for (int i = 0; i < run->count; i++)
        if (!run->cells[i] && (flags[i] || flags[i + sides[0] - 1]))
            run->cells[i] = run->label;
    return STATUS_OK;
}

/* Only links ask this, about cells that were just classified: a failing disk has shown by then. */
static bool voxels_hold(const struct solid *solid, const double point[3])
{
    uint8_t cell = 0;
    const struct point_row run = {{point[0], point[1], point[2]}, 1, &cell, 1};
    return voxels_mark(solid, &run, &(orch_error){0}) == STATUS_OK && cell;
}

/* From a centre the wall is halfway. From face to face, the solid point is itself on the wall. */
static double voxels_enter(const struct solid *solid, const double start[3], const int step[3])
{
    (void)solid;
    for (int axis = 0; axis < 3; axis++)
        if (step[axis] != 0 && start[axis] != floor(start[axis]))
            return 0.5;
    return 1;
}

static status check_size(const struct solid *solid, orch_error *error)
{
    const struct voxels *voxels = solid->voxels;
    const int64_t needed = (int64_t)voxels->size[0] * voxels->size[1] * voxels->size[2];
    const int64_t size = voxels->file.size;
    if (size == needed)
        return STATUS_OK;
    const char *hint = "It must be raw bytes with no header, one for each cell; check domain.cells";
    if (2 * size == needed && voxels->mirror == NO_AXIS)
        hint = "That is half: to fill the rest with its reflection, set `mirror` to an axis";
    else if (size == 2 * needed && voxels->mirror != NO_AXIS)
        hint = "With `mirror` the file fills half the domain: double domain.cells along that axis";
    else if (size == 2 * needed || size == 4 * needed)
        hint = "If it has several bytes a voxel, convert it to one";
    return FAIL(error, STATUS_BAD_INPUT,
                "%s has %" PRId64 " bytes, but %d x %d x %d voxels take %" PRId64 ". %s",
                voxels->file.path, size, voxels->size[0], voxels->size[1], voxels->size[2], needed,
                hint);
}

static status refuse_absent_byte(const struct voxels *voxels, const bool present[256],
                                 orch_error *error)
{
    enum { MOST_LISTED = 6 };
    struct text list = {0};
    for (int byte = 0, listed = 0; byte < 256 && listed <= MOST_LISTED; byte++) {
        if (present[byte] && listed < MOST_LISTED)
            text_add(&list, "%s%d", listed ? ", " : "", byte);
        else if (present[byte])
            text_add(&list, " and more");
        listed += present[byte];
    }
    error_set(error,
              "there is no solid cell: no byte of %s is %d. It holds %s; set `solid` to the one "
              "that means solid",
              voxels->file.path, voxels->solid, text_string(&list));
    text_free(&list);
    return STATUS_BAD_INPUT;
}

/* The one pass over the whole file, for its hash and for the bytes that it uses. */
static status scan_file(struct solid *solid, const char **key, orch_error *error)
{
    const struct voxels *voxels = solid->voxels;
    uint8_t block[1 << 16];
    bool present[256] = {0};
    for (int64_t offset = 0; offset < voxels->file.size; offset += sizeof block) {
        const size_t count = (size_t)MIN((int64_t)sizeof block, voxels->file.size - offset);
        TRY(body_file_read(&voxels->file, offset, count, block, error));
        solid->file_hash = XXH3_64bits_withSeed(block, count, solid->file_hash);
        for (size_t i = 0; i < count && !present[voxels->solid]; i++)
            present[block[i]] = true;
    }
    *key = "solid";
    return present[voxels->solid] || solid->invert ? STATUS_OK
                                                   : refuse_absent_byte(voxels, present, error);
}

static status build_voxels(struct solid *solid, const struct body *body, const char **key,
                           orch_warnings *warnings, orch_error *error)
{
    (void)warnings;
    const struct grid *grid = &solid->grid;
    *key = "solid";
    if (body->solid < 0 || body->solid > UINT8_MAX)
        return FAIL(error, STATUS_BAD_INPUT, "`solid` is %d, but a byte is 0 to 255", body->solid);
    *key = "mirror";
    const int *count = body->voxels[0] ? body->voxels : grid->cells;
    if (body->mirror != NO_AXIS && count[body->mirror] % 2 != 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "a mirror needs an even number of cells along %c, and the domain has %d",
                    "xyz"[body->mirror], count[body->mirror]);

    struct voxels *voxels = solid->voxels = calloc(1, sizeof *voxels);
    if (!voxels)
        return OUT_OF_MEMORY(error);
    voxels->mirror = body->mirror;
    voxels->solid = (uint8_t)body->solid;
    for (int axis = 0; axis < 3; axis++) {
        voxels->count[axis] = count[axis];
        voxels->size[axis] = count[axis] / (axis == body->mirror ? 2 : 1);
        solid->lower[axis] = -INFINITY;
        solid->upper[axis] = INFINITY;
        if (!body->has_center)
            solid->center[axis] = grid->cells[axis] / 2.0;
    }
    solid_place(solid, false);
    *key = "file";
    TRY(body_file_open(&voxels->file, body->file, error));
    TRY(check_size(solid, error));
    return scan_file(solid, key, error);
}

static void release_voxels(struct solid *solid)
{
    if (solid->voxels)
        body_file_close(&solid->voxels->file);
    free(solid->voxels);
}

const struct shape_ops voxel_shape = {.build = build_voxels,
                                      .release = release_voxels,
                                      .holds = voxels_hold,
                                      .mark = voxels_mark,
                                      .enter = voxels_enter};
