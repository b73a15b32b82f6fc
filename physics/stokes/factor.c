/* The matrix, assembled on a device and factorised on the host. */
#include <stdlib.h>

#include "physics/stokes/refinement.h"
#include "support/common.h"

extern const struct module stokes_matrix_module;

enum { PANEL_POINTS = PANEL_WIDTH / 3 };

static status upload_points(orch_instance *self, float *points, orch_error *error)
{
    const size_t values = POINT_LINES * (size_t)((const struct stokes_case *)self->config)->count;
    double *lines = malloc(values * (sizeof(double) + sizeof(float)));
    if (!lines)
        return OUT_OF_MEMORY(error);
    float *narrow = (float *)(lines + values);
    stokes_points(self->config, lines);
    for (size_t index = 0; index < values; index++)
        narrow[index] = (float)lines[index];
    const status result =
        device_upload(self->device, self->stream, points, narrow, values * sizeof(float), error);
    free(lines);
    return result;
}

/* `memory` is on the device, with room for the points and then for the first panel. */
static status assemble(orch_instance *self, float *memory, struct cholesky *cholesky,
                       orch_error *error)
{
    struct device *device = self->device;
    const int count = cholesky->order / 3;
    const struct kernel *kernel = NULL;
    TRY(device->ops->find_kernel(device, &stokes_matrix_module, TIER_F32, "assemble_panel", &kernel,
                                 error));
    TRY(upload_points(self, memory, error));
    for (int first = 0; first < count; first += PANEL_POINTS) {
        const struct panel_arguments arguments = {memory, memory + (size_t)POINT_LINES * count,
                                                  count, first};
        const struct extent extent = {count - first, MIN(count - first, PANEL_POINTS), 1};
        TRY(DEVICE_LAUNCH(device, self->stream, kernel, extent, &arguments, 9, error));
        TRY(device_download(device, self->stream, cholesky_panel(cholesky, 3 * first),
                            arguments.panel,
                            9 * sizeof(float) * (size_t)extent.x * (size_t)extent.y, error));
    }
    return STATUS_OK;
}

/* The matrix is positive definite by its making, so one that is not has been damaged, perhaps once.
 */
static status make_factor(orch_instance *self, struct shared_factor *factor, orch_error *error)
{
    struct device *device = self->device;
    const int count = ((const struct stokes_case *)self->config)->count;
    void *memory = NULL;
    status result = cholesky_open(&factor->cholesky, 3 * count, error);
    if (result == STATUS_OK)
        result = device->ops->allocate(
            device, sizeof(float) * (POINT_LINES + 3 * PANEL_WIDTH) * (size_t)count, &memory,
            error);
    for (int attempt = 0; attempt < 2 && result == STATUS_OK && !factor->is_made; attempt++) {
        result = assemble(self, memory, &factor->cholesky, error);
        if (result == STATUS_OK)
            result = cholesky_factorise(&factor->cholesky, &factor->is_made, error);
    }
    device->ops->release(device, memory);
    if (factor->is_made)
        return STATUS_OK;
    cholesky_close(&factor->cholesky);
    TRY(result);
    return FAIL(
        error, STATUS_SYSTEM_FAILED,
        "the matrix that %s assembled is not positive definite in f32. Either that device "
        "computes wrongly, which `orchestrate selftest` shows, or the points are too many for "
        "so thin a body",
        device->id);
}

status factor_solve(orch_instance *self, double *lines, orch_error *error)
{
    const struct stokes_case *stokes = self->config;
    struct shared_factor *factor = stokes->factor;
    pthread_mutex_lock(&factor->lock);
    const status made = factor->is_made ? STATUS_OK : make_factor(self, factor, error);
    pthread_mutex_unlock(&factor->lock);
    TRY(made);

    const size_t count = (size_t)stokes->count, motions = (size_t)MOTIONS * stokes->body_count;
    float *columns = aligned_alloc(64, (3 * motions * count * sizeof(float) + 63) / 64 * 64);
    if (!columns)
        return OUT_OF_MEMORY(error);
    for (size_t line = 0; line < 3 * motions; line++)
        for (size_t point = 0; point < count; point++)
            columns[3 * (line / 3 * count + point) + line % 3] = (float)lines[line * count + point];
    cholesky_solve(&factor->cholesky, columns, (int)motions);
    for (size_t line = 0; line < 3 * motions; line++)
        for (size_t point = 0; point < count; point++)
            lines[line * count + point] = columns[3 * (line / 3 * count + point) + line % 3];
    free(columns);
    return STATUS_OK;
}
