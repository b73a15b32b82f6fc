/* Fast transforms of a 3-D array to the waves of devices/fft/basis.h and back, in place, through a
 * device's vendor library. The same device, library and shape always give the same bits. */
#ifndef DEVICES_FFT_FFT_H
#define DEVICES_FFT_FFT_H

#include "devices/device.h"
#include "devices/fft/basis.h"

/* Point (x, y, z) is value x + y * row_stride + z * plane_stride. */
struct fft_shape {
    struct line lines[3];
    int64_t row_stride, plane_stride;
    bool doubles; /* or else floats */
};

/* Each library's own plan begins with this. */
struct fft {
    /* Whether the waves are the unnormalised complex half spectrum: wave k along x is then values
     * 2k and 2k + 1 of its row, for k up to size / 2, and there and back multiplies by the number
     * of points. Only where fft_shape_suits_half_spectrum. */
    bool half_spectrum;
};

struct fft_ops {
    /* `workspace` is device memory of fft_workspace_bytes, needed only while a transform runs.
     * STATUS_SYSTEM_FAILED, with the reason, where the library is missing or unusable. */
    status (*open)(struct device *, struct stream *, const struct fft_shape *, void *workspace,
                   struct fft **, orch_error *);
    void (*close)(struct fft *);

    /* Queued on the stream. If every axis is periodic, `values` is aligned to 32 bytes, and the
     * padding at the end of each row may be overwritten. */
    status (*transform)(struct fft *, enum fft_direction, void *values, orch_error *);
};

extern const struct fft_ops cpu_fft_ops;  /* FFTW */
extern const struct fft_ops cuda_fft_ops; /* cuFFT; only if HAVE_CUDA */

/* Periodic along every axis, with rows that have room for the half spectrum. */
bool fft_shape_suits_half_spectrum(const struct fft_shape *shape);

struct line_bundle fft_shape_bundle(const struct fft_shape *shape, int axis);

/* Half of a GPU's workspace: room for all the lines of an axis as complex values. */
size_t fft_staging_bytes(const struct fft_shape *shape);
size_t fft_workspace_bytes(const struct fft_shape *shape, const struct capabilities *capabilities);

#endif
