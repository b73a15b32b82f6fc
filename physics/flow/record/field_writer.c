#include "physics/flow/record/field_writer.h"

#include <stdlib.h>

#include "physics/flow/record/field_file.h"
#include "physics/flow/record/pieces.h"

struct field_writer {
    const char *folder;
    const struct problem *problem;
    struct spool *spool;

    /* The spool's thread has these while it has any piece. */
    struct field_file *file;
    double *values;
    bool index_was_extended;
};

struct field_piece {
    struct field_writer *writer;
    int64_t step;
    orch_tier tier;
    orch_region region;
    bool first, last;
};

static size_t piece_bytes(const struct grid *grid)
{
    return piece_capacity(grid) * MOST_SHOWN_FIELDS * sizeof(double);
}

double field_writer_memory_bytes(const struct grid *grid)
{
    return (double)piece_bytes(grid) + field_file_memory_bytes(grid);
}

static void drop_file(struct field_writer *writer)
{
    field_file_free(writer->file);
    writer->file = NULL;
}

static status write_piece(const struct field_piece *piece, const void *data, orch_error *error)
{
    struct field_writer *writer = piece->writer;
    if (piece->first) {
        drop_file(writer);
        TRY(field_file_begin(writer->folder, writer->problem, piece->step, piece->tier,
                             &writer->file, error));
    }
    const size_t count =
        (size_t)region_cells(&piece->region) * (size_t)shown_fields(writer->problem);
    for (size_t index = 0; index < count; index++)
        writer->values[index] = tier_get(piece->tier, data, index);
    TRY(field_file_add(writer->file, &piece->region, writer->values, error));
    if (!piece->last)
        return STATUS_OK;
    TRY(field_file_commit(writer->file, error));
    writer->index_was_extended = true;
    return field_files_extend_index(writer->folder, piece->step, writer->problem->discrete.dt,
                                    error);
}

static status take_piece(const void *note, void *data, orch_error *error)
{
    const struct field_piece *piece = note;
    const status result = write_piece(piece, data, error);
    if (result != STATUS_OK || piece->last)
        drop_file(piece->writer);
    return result;
}

status field_writer_create(const char *folder, const struct problem *problem, struct spool *spool,
                           struct field_writer **created, orch_error *error)
{
    struct field_writer *writer = *created = malloc(sizeof *writer);
    if (!writer)
        return OUT_OF_MEMORY(error);
    *writer = (struct field_writer){folder, problem, spool,
                                    .values = malloc(piece_bytes(&problem->grid))};
    return writer->values ? STATUS_OK : OUT_OF_MEMORY(error);
}

static status send_pieces(struct field_writer *writer, int64_t step, const struct flow *flow,
                          orch_error *error)
{
    const struct grid *grid = &writer->problem->grid;
    const orch_region whole = grid_region(grid);
    const int fields = shown_fields(writer->problem);
    const int most = MIN(flow->most_values, (int)piece_capacity(grid) * fields);
    for (struct chunk chunk = chunk_first(&whole, fields, (struct chunk_limit){most, most});
         chunk.rows; chunk_next(&chunk)) {
        const struct field_piece piece = {writer,
                                          step,
                                          flow->tier,
                                          chunk.region,
                                          .first = chunk.first_row == 0,
                                          .last =
                                              chunk.first_row + chunk.rows == region_rows(&whole)};
        struct spool_parcel parcel = {.bytes = (size_t)chunk.values * tier_bytes(flow->tier),
                                      .take = take_piece,
                                      .note = &piece,
                                      .note_bytes = sizeof piece};
        TRY(flow->export_fields(flow->context, &chunk.region, &parcel.memory, error));
        TRY(spool_send(writer->spool, &parcel, error));
    }
    return STATUS_OK;
}

status field_writer_add(struct field_writer *writer, int64_t step, const struct flow *flow,
                        orch_error *error)
{
    return spool_flush(writer->spool, send_pieces(writer, step, flow, error), error);
}

status field_writer_wait(struct field_writer *writer, orch_error *error)
{
    const status result = spool_drain(writer->spool, error);
    drop_file(writer);
    if (result != STATUS_OK || !writer->index_was_extended)
        return result;
    writer->index_was_extended = false;
    return field_files_index(writer->folder, writer->problem->discrete.dt, error);
}

void field_writer_destroy(struct field_writer *writer)
{
    if (!writer)
        return;
    orch_error ignored;
    field_writer_wait(writer, &ignored);
    free(writer->values);
    free(writer);
}
