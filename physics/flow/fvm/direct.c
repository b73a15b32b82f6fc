#include "physics/flow/fvm/direct.h"

#include <stdlib.h>

#include "physics/flow/fvm/modules.h"

static struct fft_shape shape_of(const struct elliptic_setup *setup)
{
    return (struct fft_shape){
        .lines = {setup->lines[0], setup->lines[1], setup->lines[2]},
        .row_stride = setup->row_stride,
        .plane_stride = setup->plane_stride,
        .doubles = tier_traits(setup->tier).storage == STORAGE_DOUBLE,
    };
}

size_t direct_workspace_bytes(const struct elliptic_setup *setup,
                              const struct capabilities *capabilities)
{
    const struct fft_shape shape = shape_of(setup);
    return setup->transform == FVM_FFT ? fft_workspace_bytes(&shape, capabilities)
                                       : products_scratch_bytes(&shape);
}

size_t direct_private_bytes(const struct elliptic_setup *setup)
{
    const struct fft_shape shape = shape_of(setup);
    return setup->transform == FVM_FFT ? 0 : products_matrix_bytes(&shape);
}

/* STATUS_SYSTEM_FAILED if the library is missing. */
static status open_library(struct direct *self, const struct elliptic_setup *setup,
                           orch_error *error)
{
    struct device *device = setup->device;
    if (setup->transform == FVM_FFT)
        return device->ops->fft->open(device, setup->stream, &self->products.shape,
                                      setup->workspace, &self->fft, error);
    if (setup->transform == FVM_DENSE)
        return device->ops->gemm->open(device, setup->stream, &self->products.gemm, error);
    return STATUS_OK;
}

static status fall_back(struct direct *self, const struct elliptic_setup *setup, orch_error *error)
{
    orch_warn(setup->warnings, "%s uses the slower portable transform%s: %s", setup->device->id,
              setup->tf32 ? ", without TF32" : "", error->message);
    self->transform = FVM_PORTABLE;
    const size_t needed = products_scratch_bytes(&self->products.shape);
    if (needed <= direct_workspace_bytes(setup, &setup->device->capabilities))
        return STATUS_OK;
    return queue_allocate(&self->queue, needed, &self->products.scratch, error);
}

/* `repeats` values in a row belong to each wave. */
static status keep_eigenvalues(struct direct *self, const struct elliptic_setup *setup, int axis,
                               int count, int repeats, orch_error *error)
{
    double *values = malloc((size_t)count * sizeof *values);
    if (!values)
        return OUT_OF_MEMORY(error);
    for (int index = 0; index < count; index++)
        values[index] =
            setup->weights[axis] * basis_eigenvalue(&setup->lines[axis], index / repeats);
    void *kept = NULL;
    const status result = queue_keep_values(&self->queue, values, (size_t)count, &kept, error);
    self->division.eigenvalues[axis] = kept;
    free(values);
    return result;
}

static status prepare_division(struct direct *self, const struct elliptic_setup *setup,
                               orch_error *error)
{
    const bool half_spectrum = self->fft && self->fft->half_spectrum;
    int counts[3] = {setup->lines[0].size, setup->lines[1].size, setup->lines[2].size};
    self->division.gain = constant_of(half_spectrum ? 1.0 / counts[0] / counts[1] / counts[2] : 1);
    if (half_spectrum)
        counts[0] = 2 * (counts[0] / 2 + 1);
    self->waves = extent_of(counts);
    for (int axis = 0; axis < 3; axis++)
        TRY(keep_eigenvalues(self, setup, axis, counts[axis], half_spectrum && axis == 0 ? 2 : 1,
                             error));
    return queue_find(&self->queue, &fvm_spectral_module, "divide_waves", &self->divide, error);
}

status direct_open(struct direct *direct, const struct elliptic_setup *setup, orch_error *error)
{
    const struct fft_shape shape = shape_of(setup);
    const enum gemm_precision single = setup->tf32 ? GEMM_TF32 : GEMM_FP32;
    *direct = (struct direct){
        .queue = {setup->device, setup->stream, setup->tier, setup->guard, "transform"},
        .transform = setup->transform,
        .products = {.shape = shape,
                     .scratch = setup->workspace,
                     .precision = shape.doubles ? GEMM_FP64 : single},
    };
    const status opened = open_library(direct, setup, error);
    TRY(opened == STATUS_SYSTEM_FAILED ? fall_back(direct, setup, error) : opened);
    if (!direct->fft)
        TRY(products_prepare(&direct->products, &direct->queue, error));
    return prepare_division(direct, setup, error);
}

void direct_close(struct direct *direct)
{
    if (direct->fft)
        direct->queue.device->ops->fft->close(direct->fft);
    if (direct->products.gemm)
        direct->queue.device->ops->gemm->close(direct->products.gemm);
    queue_release(&direct->queue);
}

static status transform(const struct direct *self, enum fft_direction direction, void *values,
                        struct strided_array *array, orch_error *error)
{
    const status result =
        self->fft
            ? self->queue.device->ops->fft->transform(self->fft, direction, values, error)
            : products_transform(&self->products, &self->queue, direction, values, array, error);
    if (result == STATUS_SYSTEM_FAILED && self->transform != FVM_PORTABLE)
        error_set(error, "%s. With --set fvm.transform=portable the run needs no such library",
                  error->message);
    return result;
}

status direct_solve(const struct direct *direct, double shift, void *values, orch_error *error)
{
    const struct fft_shape *shape = &direct->products.shape;
    struct strided_array array = {values, shape->row_stride, shape->plane_stride};
    TRY(transform(direct, FFT_TO_WAVES, values, &array, error));

    struct divide_arguments division = direct->division;
    division.waves = array.values;
    division.row_stride = array.row_stride;
    division.plane_stride = array.plane_stride;
    division.shift = constant_of(shift);
    TRY(QUEUE_LAUNCH(&direct->queue, direct->divide, direct->waves, &division, GRID_COST, error));

    return transform(direct, FFT_TO_POINTS, values, &array, error);
}
