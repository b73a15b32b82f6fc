/* Voxels. Raw bytes are left in their file and read a run at a time, so that a box reads only its
 * own part. A scan is decoded once, to a byte for each voxel. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "physics/geometry/body_file.h"
#include "physics/geometry/scan.h"
#include "physics/geometry/solid.h"
#include "support/common.h"
#include "support/text.h"

struct voxels {
    struct body_file file;
    int count[3]; /* in the domain */
    int size[3];  /* of the file: half of that along the mirror */
    int mirror;
    uint8_t *decoded;   /* of a scan: 1 for solid, 0 for pore */
    bool is_solid[256]; /* by a byte of either */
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
            const int64_t offset = row * voxels->size[0] + held_from;
            if (voxels->decoded)
                memcpy(bytes, voxels->decoded + offset, (size_t)held);
            else
                TRY(body_file_read(&voxels->file, offset, (size_t)held, bytes, error));
        }
        flags[i] |= voxels->is_solid[bytes[x - held_from]] != solid->invert;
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

static bool means_solid(const struct body *body, double label)
{
    bool listed = label == body->solid;
    for (int index = 0; index < body->more_labels; index++)
        listed |= label == body->other_labels[index];
    return listed != body->labels_are_pore;
}

/* The lowest labels that a file holds. */
enum { MOST_LISTED = 6 };

struct voxel_census {
    const struct body *body;
    int count; /* up to one more than are listed */
    double labels[MOST_LISTED + 1];
    bool found[2]; /* pore and solid */
};

static void count_label(struct voxel_census *census, double label)
{
    census->found[means_solid(census->body, label)] = true;
    int place = 0;
    while (place < census->count && census->labels[place] < label)
        place++;
    if (place > MOST_LISTED || (place < census->count && census->labels[place] == label))
        return;
    census->count = MIN(census->count + 1, MOST_LISTED + 1);
    memmove(census->labels + place + 1, census->labels + place,
            (size_t)(census->count - 1 - place) * sizeof label);
    census->labels[place] = label;
}

static status judge_labels(const struct voxel_census *census, const char **key,
                           orch_warnings *warnings, orch_error *error)
{
    const struct body *body = census->body;
    struct text list = {0};
    status result = STATUS_OK;
    *key = body->labels_are_pore ? "pore" : "solid";
    for (int index = 0; index < MIN(census->count, MOST_LISTED); index++)
        text_add(&list, "%s%g", index ? ", " : "", census->labels[index]);
    text_add(&list, "%s", census->count > MOST_LISTED ? " and more" : "");
    if (!census->found[!body->labels_are_pore] && !body->invert)
        result = FAIL(error, STATUS_BAD_INPUT,
                      "there is no %s cell: no %s of %s is %d. It holds %s; set `%s` to the one "
                      "that means %s",
                      *key, is_a_scan(body->file) ? "voxel" : "byte", body->file, body->solid,
                      text_string(&list), *key, *key);
    else if (census->count > 2 + body->more_labels && !body->labels_are_pore)
        orch_warn(warnings,
                  "body \"%s\": %s holds %s, and all but those in `solid` count as pore. List "
                  "every solid label, or give `pore`; a grey image must be segmented first",
                  body->name, body->file, text_string(&list));
    text_free(&list);
    return result;
}

/* The one pass over the whole file, for its hash and for the bytes that it uses. */
static status survey_bytes(struct solid *solid, struct voxel_census *census, orch_error *error)
{
    struct voxels *voxels = solid->voxels;
    uint8_t block[1 << 16];
    bool present[256] = {0};
    TRY(body_file_open(&voxels->file, census->body->file, error));
    TRY(check_size(solid, error));
    for (int64_t offset = 0; offset < voxels->file.size; offset += sizeof block) {
        const size_t count = (size_t)MIN((int64_t)sizeof block, voxels->file.size - offset);
        TRY(body_file_read(&voxels->file, offset, count, block, error));
        solid->file_hash = XXH3_64bits_withSeed(block, count, solid->file_hash);
        for (size_t i = 0; i < count; i++)
            present[block[i]] = true;
    }
    for (int byte = 0; byte < 256; byte++) {
        voxels->is_solid[byte] = means_solid(census->body, byte);
        if (present[byte])
            count_label(census, byte);
    }
    return STATUS_OK;
}

struct decoding {
    struct voxels *voxels;
    struct voxel_census *census;
    const struct scan_reading *reading;
};

static void keep_row(void *context, int y, int z, const double *labels)
{
    const struct decoding *job = context;
    const struct body *body = job->census->body;
    const int *size = job->voxels->size;
    y -= body->crop[1][0];
    z -= body->crop[2][0];
    if (y < 0 || y >= size[1] || z < 0 || z >= size[2] ||
        body->crop[0][0] + size[0] > job->reading->size[0])
        return;
    labels += body->crop[0][0];
    uint8_t *row = job->voxels->decoded + ((int64_t)z * size[1] + y) * size[0];
    for (int x = 0; x < size[0]; x++) {
        const bool repeats = x > 0 && labels[x] == labels[x - 1];
        row[x] = repeats ? row[x - 1] : means_solid(body, labels[x]);
        if (!repeats)
            count_label(job->census, labels[x]);
    }
}

/* The case has seen to it that the cropped scan has the voxels' size. */
static status decode_scan(struct solid *solid, struct voxel_census *census, orch_error *error)
{
    struct voxels *voxels = solid->voxels;
    const size_t count =
        (size_t)voxels->size[0] * (size_t)voxels->size[1] * (size_t)voxels->size[2];
    struct decoding job = {voxels, census};
    struct scan_reading reading = {census->body->file, .visit = keep_row, .context = &job};
    job.reading = &reading;
    voxels->is_solid[1] = true;
    if (!(voxels->decoded = calloc(count, 1)))
        return OUT_OF_MEMORY(error);
    TRY(scan_read(&reading, error));
    solid->file_hash = XXH3_64bits(voxels->decoded, count);
    return STATUS_OK;
}

static status build_voxels(struct solid *solid, const struct body *body, const char **key,
                           orch_warnings *warnings, orch_error *error)
{
    const struct grid *grid = &solid->grid;
    *key = "solid";
    if (!is_a_scan(body->file) && (body->solid < 0 || body->solid > UINT8_MAX))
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
    struct voxel_census census = {body};
    TRY((is_a_scan(body->file) ? decode_scan : survey_bytes)(solid, &census, error));
    return judge_labels(&census, key, warnings, error);
}

static void release_voxels(struct solid *solid)
{
    if (!solid->voxels)
        return;
    body_file_close(&solid->voxels->file);
    free(solid->voxels->decoded);
    free(solid->voxels);
}

const struct shape_ops voxel_shape = {.build = build_voxels,
                                      .release = release_voxels,
                                      .holds = voxels_hold,
                                      .mark = voxels_mark,
                                      .enter = voxels_enter};
