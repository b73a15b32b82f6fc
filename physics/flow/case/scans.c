/* The keys of a body of voxels, and the domain that they imply. */
#include <stdlib.h>

#include "physics/flow/case/reader.h"
#include "physics/geometry/bodies.h"
#include "physics/geometry/scan.h"

enum { MOST_REFINEMENT = 64 };

static status read_labels(struct reader *reader, const char *body_key, struct body *body)
{
    body->labels_are_pore = is_given(reader, key_below(body_key, "pore").text);
    const struct setting_path key = key_below(body_key, body->labels_are_pore ? "pore" : "solid");
    if (body->labels_are_pore && is_given(reader, key_below(body_key, "solid").text))
        return REFUSE_KEY(reader, key.text, "give the labels of solid or of pore, not both.");
    const struct setting *list = setting_find(reader->root, key.text);
    const bool several = setting_kind(list) == SETTING_LIST, is_scan = is_a_scan(body->file);
    if (several)
        TRY(setting_list(reader->root, key.text, 1, MOST_LABELS, &list, reader->error));
    body->more_labels = several ? setting_count(list) - 1 : 0;
    for (int index = 0; index <= body->more_labels; index++) {
        int64_t label = body->solid;
        TRY(read_integer(reader, several ? key_entry(key.text, index).text : key.text,
                         is_scan ? INT32_MIN : 0, is_scan ? INT32_MAX : UINT8_MAX, &label));
        *(index ? &body->other_labels[index - 1] : &body->solid) = (int)label;
    }
    return STATUS_OK;
}

static status read_crop(struct reader *reader, const char *key, const int size[3], int crop[3][2])
{
    const struct setting *list = NULL;
    TRY(setting_list(reader->root, key, size[2] > 1 ? 3 : 2, 3, &list, reader->error));
    for (int axis = 0; axis < 3; axis++) {
        const struct setting_path ends = key_entry(key, axis);
        int64_t first = 0, end = size[axis];
        if (axis < setting_count(list)) {
            TRY(setting_list(reader->root, ends.text, 2, 2, &(const struct setting *){0},
                             reader->error));
            TRY(read_integer(reader, key_entry(ends.text, 0).text, 0, size[axis] - 1, &first));
            TRY(read_integer(reader, key_entry(ends.text, 1).text, first + 1, size[axis], &end));
        }
        crop[axis][0] = (int)first;
        crop[axis][1] = (int)end;
    }
    return STATUS_OK;
}

/* Sets how many voxels fill the domain, with any mirror image. */
static status measure_scan(struct reader *reader, const char *key, struct body *body)
{
    struct scan_reading reading = {body->file};
    const status result = scan_read(&reading, reader->error);
    if (result == STATUS_BAD_INPUT)
        setting_blame(reader->root, key_below(key, "file").text, reader->error);
    TRY(result);
    TRY(read_crop(reader, key_below(key, "crop").text, reading.size, body->crop));
    for (int axis = 0; axis < 3; axis++)
        body->voxels[axis] =
            (body->crop[axis][1] - body->crop[axis][0]) * (axis == body->mirror ? 2 : 1);
    return STATUS_OK;
}

/* `cells` are those of the case as it was written. */
static status count_voxels(struct reader *reader, const char *key, const int cells[3], int refine,
                           struct body *body)
{
    const int dimensions = reader->problem->grid.dimensions;
    if (is_a_scan(body->file))
        TRY(measure_scan(reader, key, body));
    else if (is_given(reader, key_below(key, "crop").text))
        return REFUSE_KEY(reader, key_below(key, "crop").text,
                          "raw bytes do not tell their shape, so they cannot be cropped. Save the "
                          "scan as .npy or TIFF.");
    for (int axis = 0; axis < 3 && !is_a_scan(body->file); axis++)
        body->voxels[axis] = axis < dimensions ? cells[axis] / refine : 1;
    const int *count = body->voxels;
    for (int axis = 0; axis < 3; axis++)
        if (count[axis] * (axis < dimensions ? refine : 1) != cells[axis])
            return REFUSE_KEY(
                reader, "domain.cells",
                "%s gives %d x %d x %d voxels along x, y and z, each of %d cell%s a "
                "side, which is not domain.cells. Arrays are [z][y][x]. With `voxel`, "
                "a scan needs no domain.",
                body->file, count[0], count[1], count[2], refine, refine > 1 ? "s" : "");
    return STATUS_OK;
}

status read_voxels(struct reader *reader, const char *key, struct body *body)
{
    const struct grid *grid = &reader->problem->grid;
    const int *resampled = reader->flow_case->voxels;
    const struct setting_path edge_key = key_below(key, "voxel"),
                              refine_key = key_below(key, "refine");
    int64_t refine = 1;
    double edge = 0;
    TRY(read_labels(reader, key, body));
    TRY(read_optional_axis(reader, key_below(key, "mirror").text, &body->mirror));
    TRY(read_optional_number(reader, edge_key.text, POSITIVE, &edge));
    if (is_given(reader, refine_key.text))
        TRY(read_integer(reader, refine_key.text, 1, MOST_REFINEMENT, &refine));
    TRY(count_voxels(reader, key, resampled[0] ? resampled : grid->cells, (int)refine, body));
    reader->flow_case->in_metres |= edge > 0;
    for (int axis = 0; axis < grid->dimensions && edge > 0 && !resampled[0]; axis++)
        if (fabs(grid->spacing[axis] * (double)refine / edge - 1) > 1e-6)
            return REFUSE_KEY(reader, edge_key.text,
                              "%s is %g, but domain.size makes a voxel %g long along %s. Leave the "
                              "domain out.",
                              edge_key.text, edge, grid->spacing[axis] * (double)refine,
                              axis_names[axis]);
    return STATUS_OK;
}

static status put_domain(struct reader *reader, const char *key, struct body *body)
{
    struct config *given = reader->settings->given;
    double edge = 0, cells[3] = {1, 1, 1}, size[3];
    int64_t refine = 1;
    TRY(read_number(reader, key_below(key, "voxel").text, POSITIVE, &edge));
    TRY(read_integer(reader, key_below(key, "refine").text, 1, MOST_REFINEMENT, &refine));
    if (is_given(reader, key_below(key, "mirror").text))
        TRY(read_choice(reader, key_below(key, "mirror").text, axis_names, &body->mirror));
    int dimensions = setting_count(setting_find(reader->root, "domain.cells"));
    if (is_given(reader, "domain.cells")) {
        if (dimensions != 2 && dimensions != 3)
            return STATUS_OK;
        TRY(read_numbers(reader, "domain.cells", dimensions, POSITIVE, cells));
    } else if (is_a_scan(body->file)) {
        TRY(measure_scan(reader, key, body));
        dimensions = body->voxels[2] > 1 ? 3 : 2;
        for (int axis = 0; axis < dimensions; axis++)
            cells[axis] = (double)(body->voxels[axis] * refine);
        TRY(config_put_numbers(given, "domain.cells", cells, dimensions, reader->error));
    } else {
        return REFUSE_KEY(reader, key_below(key, "file").text,
                          "raw bytes do not tell their shape. Give domain.cells, or save the scan "
                          "as .npy or TIFF.");
    }
    for (int axis = 0; axis < dimensions; axis++)
        size[axis] = cells[axis] / (double)refine * edge;
    return is_given(reader, "domain.size")
               ? STATUS_OK
               : config_put_numbers(given, "domain.size", size, dimensions, reader->error);
}

/* Reads into a resolved case of its own, so that the real one keeps its order. */
static status derive_from(struct reader *reader, const char *key)
{
    orch_settings scratch = *reader->settings;
    struct reader own = *reader;
    struct body body = BODY_INIT;
    char *file = NULL;
    own.settings = &scratch;
    scratch.resolved = NULL;
    status result = config_from_text("", "", 0, &scratch.resolved, reader->error);
    if (result == STATUS_OK)
        result = require_key(&own, key_below(key, "file").text, "file = \"rock.tif\";");
    if (result == STATUS_OK)
        result = settings_locate_file(&scratch, key_below(key, "file").text, &file, reader->error);
    body.file = file;
    if (result == STATUS_OK)
        result = put_domain(&own, key, &body);
    free(file);
    config_free(scratch.resolved);
    return result;
}

status derive_domain(struct reader *reader)
{
    const struct setting *bodies = setting_find(reader->root, "bodies");
    if (is_given(reader, "domain.cells") && is_given(reader, "domain.size"))
        return STATUS_OK;
    for (int index = 0; setting_kind(bodies) == SETTING_LIST && index < setting_count(bodies);
         index++) {
        const struct setting_path key = key_entry("bodies", index);
        if (is_given(reader, key_below(key.text, "voxel").text))
            return derive_from(reader, key.text);
    }
    return STATUS_OK;
}
