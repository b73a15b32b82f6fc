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

static size_t complex_bytes(const struct fft_shape *shape, size_t count)
{
    const size_t bytes = count * 2 * (shape->doubles ? sizeof(double) : sizeof(float));
    return (bytes + 255) / 256 * 256;
}

size_t fft_staging_bytes(const struct fft_shape *shape)
{
    size_t most = 0;
    for (int axis = 0; axis < 3 && !fft_shape_suits_half_spectrum(shape); axis++) {
        const size_t pairs = ((size_t)fft_shape_bundle(shape, axis).count + 1) / 2;
        most = MAX(most, pairs * (size_t)basis_dft_length(&shape->lines[axis]));
    }
    return complex_bytes(shape, most);
}

/* A CPU works through tiles in its cache. On a GPU, cuFFT mostly wants a work area as large as its
 * data; for awkward sizes it wants more, which a plan then takes for itself. */
size_t fft_workspace_bytes(const struct fft_shape *shape, const struct capabilities *capabilities)
{
    if (capabilities->is_host)
        return 0;
    if (fft_shape_suits_half_spectrum(shape))
        return complex_bytes(shape, (size_t)shape->plane_stride / 2 * (size_t)shape->lines[2].size);
    return 2 * fft_staging_bytes(shape);
}
