#include "devices/fft/fft.h"

#include "support/common.h"

bool fft_shape_suits_half_spectrum(const struct fft_shape *shape)
{
    for (int axis = 0; axis < 3; axis++)
        if (shape->lines[axis].ends[0] != END_PERIODIC)
            return false;
    return shape->lines[0].size > 1 && shape->lines[1].size > 1 &&
           shape->row_stride >= 2 * (shape->lines[0].size / 2 + 1) && shape->row_stride % 2 == 0 &&
           shape->plane_stride % shape->row_stride == 0;
}

struct line_bundle fft_shape_bundle(const struct fft_shape *shape, int axis)
{
    const int64_t strides[3] = {1, shape->row_stride, shape->plane_stride};
    const int inner = axis == 0 ? 1 : 0, outer = axis == 2 ? 1 : 2;
    return (struct line_bundle){
        .count = shape->lines[inner].size * shape->lines[outer].size,
        .inner_count = shape->lines[inner].size,
        .inner_stride = strides[inner],
        .outer_stride = strides[outer],
        .point_stride = strides[axis],
    };
}

/* A CPU works through tiles in its cache; a GPU stages all the lines of an axis at once. */
size_t fft_workspace_bytes(const struct fft_shape *shape, enum device_kind kind)
{
    if (kind == DEVICE_CPU || fft_shape_suits_half_spectrum(shape))
        return 0;
    size_t most = 0;
    for (int axis = 0; axis < 3; axis++) {
        const size_t pairs = ((size_t)fft_shape_bundle(shape, axis).count + 1) / 2;
        most = MAX(most, pairs * (size_t)basis_dft_length(&shape->lines[axis]));
    }
    return most * 2 * (shape->doubles ? sizeof(double) : sizeof(float));
}

/* Each of cuFFT's plans may have a work area as large as its data. */
size_t fft_plan_bytes(const struct fft_shape *shape, enum device_kind kind)
{
    if (kind == DEVICE_CPU)
        return 0;
    if (!fft_shape_suits_half_spectrum(shape))
        return (shape->lines[2].size > 1 ? 3 : 2) * fft_workspace_bytes(shape, kind);
    return 2 * (size_t)shape->plane_stride * (size_t)shape->lines[2].size *
           (shape->doubles ? sizeof(double) : sizeof(float));
}
