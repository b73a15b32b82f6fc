#include "physics/flow/record/means.h"

#include <stdlib.h>

#include "physics/flow/record/field_file.h"
#include "physics/flow/record/pieces.h"

static size_t values_of(const struct problem *problem, const orch_region *region)
{
    return (size_t)region_cells(region) * (size_t)shown_fields(problem);
}

static size_t all_values(const struct problem *problem)
{
    const orch_region whole = grid_region(&problem->grid);
    return values_of(problem, &whole);
}

static double *piece_buffer(const struct problem *problem)
{
    return malloc(piece_capacity(&problem->grid) * MOST_SHOWN_FIELDS * sizeof(double));
}

/* With the copies that a window and a checkpoint keep. */
double means_memory_bytes(const struct problem *problem)
{
    return 4.0 * sizeof(double) * (double)all_values(problem);
}

status means_add(struct mean_fields *means, const struct problem *problem, int64_t step,
                 const struct flow *flow, orch_error *error)
{
    if (means->samples == 0) {
        free(means->sums);
        means->first_step = step;
        means->sums = calloc(all_values(problem), sizeof(double));
    }
    double *values = piece_buffer(problem), *sums = means->sums;
    status result = values && sums ? STATUS_OK : OUT_OF_MEMORY(error);
    for (orch_region piece = first_piece(&problem->grid); is_piece(piece) && result == STATUS_OK;
         piece = next_piece(&problem->grid, piece)) {
        result = flow->fields(flow->context, &piece, values, error);
        for (size_t index = 0; result == STATUS_OK && index < values_of(problem, &piece); index++)
            *sums++ += values[index];
    }
    means->samples++;
    free(values);
    return result;
}

status means_write(const struct mean_fields *means, const struct problem *problem, int64_t step,
                   const char *folder, orch_error *error)
{
    struct field_file *file = NULL;
    const double *sums = means->sums;
    double *values = piece_buffer(problem);
    status result =
        values ? field_file_begin_mean(folder, problem, step, &file, error) : OUT_OF_MEMORY(error);
    for (orch_region piece = first_piece(&problem->grid); is_piece(piece) && result == STATUS_OK;
         piece = next_piece(&problem->grid, piece)) {
        for (size_t index = 0; index < values_of(problem, &piece); index++)
            values[index] = *sums++ / (double)means->samples;
        result = field_file_add(file, &piece, values, error);
    }
    if (result == STATUS_OK)
        result = field_file_commit(file, error);
    field_file_free(file);
    free(values);
    return result;
}

void means_code(struct mean_fields *means, const struct problem *problem, struct coder *coder)
{
    code_integer(coder, &means->samples);
    code_integer(coder, &means->first_step);
    if (means->samples != 0 && !means->sums)
        means->sums = calloc(all_values(problem), sizeof(double));
    coder->failed |= means->samples < 0 || (means->samples > 0 && !means->sums);
    if (means->samples > 0 && means->sums)
        code_reals(coder, means->sums, all_values(problem));
}
