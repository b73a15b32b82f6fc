#include "orchestrator/store/checkpoint.h"

#include <stdlib.h>
#include <xxhash.h>

#include "orchestrator/store/checkpoint_format.h"
#include "support/output/hdf5_file.h"

struct checkpoint_writer {
    struct hdf5_file *file;
    const struct system *system;
    int lane_count;

    /* Of the lane that was added last. */
    struct hdf5_array state;
    size_t row_bytes;
    uint64_t written;
    XXH3_state_t *checksum;
};

static void add_bytes(struct hdf5_file *file, const char *path, const void *bytes, size_t size)
{
    const uint64_t checksum = XXH3_64bits(bytes, size);
    hdf5_write(file, hdf5_add_array(file, path, HDF5_BYTE, 1, &(int64_t){(int64_t)size}), 0, bytes,
               size);
    hdf5_set_numbers(file, path, "checksum", HDF5_UINT64, 1, &checksum);
}

status checkpoint_begin(const char *path, const struct run_case *run_case, int64_t step,
                        const json_t *document, struct checkpoint_writer **begun, orch_error *error)
{
    struct checkpoint_writer *writer = *begun = calloc(1, sizeof *writer);
    if (!writer || !(writer->checksum = XXH3_createState()))
        return OUT_OF_MEMORY(error);
    writer->system = &run_case->system;
    TRY(hdf5_create(path, &writer->file, error));

    struct hdf5_file *file = writer->file;
    const double time = (double)step * run_case->system.description.dt;
    hdf5_set_numbers(file, "/", "format", HDF5_INT64, 1, &(int64_t){CHECKPOINT_FORMAT});
    hdf5_set_numbers(file, "/", "fingerprint", HDF5_UINT64, 1, &run_case->fingerprint);
    hdf5_set_numbers(file, "/", "step", HDF5_INT64, 1, &step);
    hdf5_set_numbers(file, "/", "time", HDF5_DOUBLE, 1, &time);
    hdf5_set_text(file, "/", "solver", run_case->system.model->name);
    const int64_t revision = run_case->system.description.revision;
    if (revision != 0)
        hdf5_set_numbers(file, "/", "revision", HDF5_INT64, 1, &revision);
    hdf5_add_group(file, "/lanes");

    char *text = json_dumps(document ? document : json_null(), JSON_COMPACT | JSON_ENCODE_ANY);
    if (!text)
        return OUT_OF_MEMORY(error);
    add_bytes(file, "/document", text, strlen(text));
    free(text);
    return hdf5_check(file, error);
}

static status end_lane(struct checkpoint_writer *writer, orch_error *error)
{
    TRY(hdf5_check(writer->file, error));
    if (writer->lane_count == 0)
        return STATUS_OK;
    if (writer->written != writer->state.size)
        return FAIL(error, STATUS_SYSTEM_FAILED, "a checkpoint lacks rows of lane %d",
                    writer->lane_count - 1);
    const uint64_t checksum = XXH3_64bits_digest(writer->checksum);
    hdf5_set_numbers(writer->file, checkpoint_lane_path(writer->lane_count - 1, "/state").text,
                     "checksum", HDF5_UINT64, 1, &checksum);
    return STATUS_OK;
}

status checkpoint_add_lane(struct checkpoint_writer *writer, const struct checkpoint_lane *lane,
                           orch_error *error)
{
    TRY(end_lane(writer, error));
    struct hdf5_file *file = writer->file;
    const int index = writer->lane_count++;
    const struct short_text group = checkpoint_lane_path(index, "");
    hdf5_add_group(file, group.text);
    hdf5_set_text(file, group.text, "tier", tier_name(lane->tier));
    hdf5_set_numbers(file, group.text, "step", HDF5_INT64, 1, &lane->step);
    add_bytes(file, checkpoint_lane_path(index, "/recorder").text, lane->recorder.data,
              lane->recorder.size);

    const int *cells = writer->system->grid.cells;
    const size_t row_values = checkpoint_row_values(writer->system);
    const int64_t shape[] = {cells[2], cells[1], (int64_t)row_values / cells[0], cells[0], 2};
    const enum storage storage = tier_traits(lane->tier).storage;
    writer->state = hdf5_add_array(file, checkpoint_lane_path(index, "/state").text,
                                   storage == STORAGE_DOUBLE ? HDF5_DOUBLE : HDF5_FLOAT,
                                   storage == STORAGE_FLOAT_PAIR ? 5 : 4, shape);
    writer->row_bytes = row_values * tier_bytes(lane->tier);
    writer->written = 0;
    XXH3_64bits_reset(writer->checksum);
    return hdf5_check(file, error);
}

status checkpoint_write_rows(struct checkpoint_writer *writer, int64_t count, const void *values,
                             orch_error *error)
{
    const size_t size = (size_t)count * writer->row_bytes;
    hdf5_write(writer->file, writer->state, writer->written, values, size);
    TRY(hdf5_check(writer->file, error));
    XXH3_64bits_update(writer->checksum, values, size);
    writer->written += size;
    return STATUS_OK;
}

status checkpoint_commit(struct checkpoint_writer *writer, orch_error *error)
{
    TRY(end_lane(writer, error));
    hdf5_set_numbers(writer->file, "/lanes", "count", HDF5_INT64, 1,
                     &(int64_t){writer->lane_count});
    return hdf5_commit(writer->file, true, error);
}

void checkpoint_writer_free(struct checkpoint_writer *writer)
{
    if (!writer)
        return;
    hdf5_close(writer->file);
    XXH3_freeState(writer->checksum);
    free(writer);
}
