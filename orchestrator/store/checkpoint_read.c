#include "orchestrator/store/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "orchestrator/store/checkpoint_format.h"
#include "support/common.h"
#include "support/output/hdf5_file.h"

enum { PIECE_BYTES = 1 << 20, MAX_LANES = 1 << 16 };

struct checkpoint_source {
    struct hdf5_file *file;
    int64_t revision;
    size_t row_values;
    struct hdf5_array *states; /* one for each lane */
};

/* What opening needs, and reading rows does not. */
struct opening {
    const char *path;
    const struct run_case *run_case;
    struct hdf5_file *file;
    XXH3_state_t *checksum;
    struct bytes piece;
};

static status corrupt(const struct opening *opening, const char *part, const char *flaw,
                      orch_error *error)
{
    return FAIL(error, STATUS_BAD_INPUT, "%s is corrupt: %s %s", opening->path, part, flaw);
}

static status find_verified(struct opening *opening, const char *name, struct hdf5_array *array,
                            orch_error *error)
{
    uint64_t expected = 0;
    *array = hdf5_find_array(opening->file, name);
    hdf5_get_number(opening->file, name, "checksum", HDF5_UINT64, &expected);
    TRY(hdf5_check(opening->file, error));
    XXH3_64bits_reset(opening->checksum);
    for (uint64_t offset = 0; offset < array->size; offset += PIECE_BYTES) {
        const size_t size = MIN(array->size - offset, PIECE_BYTES);
        hdf5_read(opening->file, *array, offset, opening->piece.data, size);
        TRY(hdf5_check(opening->file, error));
        XXH3_64bits_update(opening->checksum, opening->piece.data, size);
    }
    if (XXH3_64bits_digest(opening->checksum) != expected)
        return corrupt(opening, name, "does not match its checksum", error);
    return STATUS_OK;
}

static status read_bytes(struct opening *opening, const char *name, struct bytes *bytes,
                         orch_error *error)
{
    struct hdf5_array array;
    TRY(find_verified(opening, name, &array, error));
    if (!bytes_resize(bytes, array.size))
        return OUT_OF_MEMORY(error);
    hdf5_read(opening->file, array, 0, bytes->data, bytes->size);
    return hdf5_check(opening->file, error);
}

static status read_document(struct opening *opening, json_t **document, orch_error *error)
{
    struct bytes text = {0};
    status result = read_bytes(opening, "/document", &text, error);
    if (result == STATUS_OK &&
        !(*document = json_loadb((const char *)text.data, text.size, JSON_DECODE_ANY, NULL)))
        result = corrupt(opening, "/document", "is not JSON", error);
    bytes_free(&text);
    return result;
}

static status check_identity(const struct opening *opening, uint64_t *fingerprint,
                             orch_error *error)
{
    int64_t format = 0;
    hdf5_get_number(opening->file, "/", "format", HDF5_INT64, &format);
    TRY(hdf5_check(opening->file, error));
    if (format != CHECKPOINT_FORMAT)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s has checkpoint format %" PRId64 ", and this version reads format %d; "
                    "resume with the version that wrote it",
                    opening->path, format, CHECKPOINT_FORMAT);
    hdf5_get_number(opening->file, "/", "fingerprint", HDF5_UINT64, fingerprint);
    TRY(hdf5_check(opening->file, error));
    if (opening->run_case && *fingerprint != opening->run_case->fingerprint)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s is from another case: only its end, its output and validate may "
                    "change when a run is resumed. Undo the other changes, or choose another --out",
                    opening->path);
    return STATUS_OK;
}

static status read_revision(const struct opening *opening, struct checkpoint_source *source,
                            orch_error *error)
{
    const struct system *system = &opening->run_case->system;
    if (hdf5_has_attribute(opening->file, "/", "revision"))
        hdf5_get_number(opening->file, "/", "revision", HDF5_INT64, &source->revision);
    TRY(hdf5_check(opening->file, error));
    const int own = system->description.revision;
    if (source->revision == own)
        source->row_values = checkpoint_row_values(system);
    else if (source->revision < 0 || source->revision > own || !system->model->migrate)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s holds revision %" PRId64 " of the model's state, and this version has "
                    "revision %d; resume with the version that wrote it",
                    opening->path, source->revision, own);
    return STATUS_OK;
}

static status read_lane(struct opening *opening, struct checkpoint *checkpoint, int index,
                        orch_error *error)
{
    struct checkpoint_lane *lane = &checkpoint->lanes[index];
    const struct short_text group = checkpoint_lane_path(index, "");
    char tier[32];
    hdf5_get_text(opening->file, group.text, "tier", tier, sizeof tier);
    hdf5_get_number(opening->file, group.text, "step", HDF5_INT64, &lane->step);
    TRY(hdf5_check(opening->file, error));
    if (!tier_from_name(tier, &lane->tier))
        return FAIL(
            error, STATUS_BAD_INPUT,
            "%s holds a tier that this version lacks; resume with the version that wrote it",
            opening->path);
    if (!opening->run_case)
        return STATUS_OK;
    TRY(read_bytes(opening, checkpoint_lane_path(index, "/recorder").text, &lane->recorder, error));

    struct hdf5_array *state = &checkpoint->source->states[index];
    TRY(find_verified(opening, checkpoint_lane_path(index, "/state").text, state, error));
    const orch_region whole = grid_region(&opening->run_case->system.grid);
    if (checkpoint->source->row_values == 0) /* an earlier revision has components of its own */
        checkpoint->source->row_values =
            state->size / tier_bytes(lane->tier) / (size_t)region_cells(&whole) * whole.size[0];
    const size_t row_bytes = checkpoint->source->row_values * tier_bytes(lane->tier);
    if (lane->step < 0 || row_bytes == 0 ||
        state->size != (uint64_t)region_rows(&whole) * row_bytes)
        return corrupt(opening, group.text, "does not fit the case", error);
    return STATUS_OK;
}

static status read_contents(struct opening *opening, struct checkpoint *checkpoint,
                            orch_error *error)
{
    struct checkpoint_source *source = checkpoint->source = calloc(1, sizeof *source);
    if (!source || !opening->checksum || !bytes_resize(&opening->piece, PIECE_BYTES))
        return OUT_OF_MEMORY(error);
    TRY(hdf5_open(opening->path, &source->file, error));
    opening->file = source->file;
    TRY(check_identity(opening, &checkpoint->fingerprint, error));
    if (opening->run_case)
        TRY(read_revision(opening, source, error));
    TRY(read_document(opening, &checkpoint->document, error));

    int64_t count = 0;
    hdf5_get_number(source->file, "/", "step", HDF5_INT64, &checkpoint->step);
    hdf5_get_number(source->file, "/lanes", "count", HDF5_INT64, &count);
    TRY(hdf5_check(source->file, error));
    if (checkpoint->step < 0 || count < 0 || count > MAX_LANES)
        return corrupt(opening, "its step or its count of lanes", "is impossible", error);
    checkpoint->lanes = calloc((size_t)count + 1, sizeof *checkpoint->lanes);
    source->states = calloc((size_t)count + 1, sizeof *source->states);
    if (!checkpoint->lanes || !source->states)
        return OUT_OF_MEMORY(error);
    checkpoint->lane_count = (int)count;
    for (int lane = 0; lane < checkpoint->lane_count; lane++)
        TRY(read_lane(opening, checkpoint, lane, error));
    return STATUS_OK;
}

status checkpoint_open(const char *path, const struct run_case *run_case,
                       struct checkpoint *checkpoint, orch_error *error)
{
    *checkpoint = (struct checkpoint){0};
    struct opening opening = {.path = path, .run_case = run_case, .checksum = XXH3_createState()};
    const status result = read_contents(&opening, checkpoint, error);
    XXH3_freeState(opening.checksum);
    bytes_free(&opening.piece);
    return result;
}

status checkpoint_read_rows(struct checkpoint *checkpoint, int lane, int64_t first, int64_t count,
                            void *values, orch_error *error)
{
    const struct checkpoint_source *source = checkpoint->source;
    const size_t row_bytes = source->row_values * tier_bytes(checkpoint->lanes[lane].tier);
    hdf5_read(source->file, source->states[lane], (uint64_t)first * row_bytes, values,
              (size_t)count * row_bytes);
    return hdf5_check(source->file, error);
}

static status migrate_row(struct checkpoint *checkpoint, int lane, const struct system *system,
                          int64_t row, void *saved, void *values, orch_error *error)
{
    const struct checkpoint_source *source = checkpoint->source;
    const int *cells = system->grid.cells;
    const orch_region region = {{0, (int)(row % cells[1]), (int)(row / cells[1])},
                                {cells[0], 1, 1}};
    TRY(checkpoint_read_rows(checkpoint, lane, row, 1, saved, error));
    *error->message = '\0';
    const status result = system->model->migrate(
        system->config, (int)source->revision, (int)(source->row_values / (size_t)cells[0]),
        checkpoint->lanes[lane].tier, &region, saved, values, error);
    return model_result(system->model, result, error);
}

status checkpoint_read_state(struct checkpoint *checkpoint, int lane, const struct system *system,
                             int64_t first, int64_t count, void *values, orch_error *error)
{
    if (checkpoint->source->revision == system->description.revision)
        return checkpoint_read_rows(checkpoint, lane, first, count, values, error);
    const size_t value_bytes = tier_bytes(checkpoint->lanes[lane].tier);
    const size_t row_bytes = checkpoint_row_values(system) * value_bytes;
    void *saved = malloc(checkpoint->source->row_values * value_bytes);
    status result = saved ? STATUS_OK : OUT_OF_MEMORY(error);
    for (int64_t row = 0; row < count && result == STATUS_OK; row++)
        result = migrate_row(checkpoint, lane, system, first + row, saved,
                             (char *)values + (size_t)row * row_bytes, error);
    free(saved);
    return result;
}

void checkpoint_close(struct checkpoint *checkpoint)
{
    for (int lane = 0; lane < checkpoint->lane_count; lane++)
        bytes_free(&checkpoint->lanes[lane].recorder);
    free(checkpoint->lanes);
    json_decref(checkpoint->document);
    if (checkpoint->source) {
        hdf5_close(checkpoint->source->file);
        free(checkpoint->source->states);
        free(checkpoint->source);
    }
    *checkpoint = (struct checkpoint){0};
}
