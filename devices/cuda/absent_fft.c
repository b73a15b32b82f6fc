/* In place of fft.c, where the CUDA toolkit lacks cuFFT's header. */
#include "devices/fft/fft.h"

static status refuse(struct device *device, struct stream *stream, const struct fft_shape *shape,
                     void *workspace, struct fft **fft, orch_error *error)
{
    (void)device, (void)stream, (void)shape, (void)workspace, (void)fft;
    return FAIL(error, STATUS_SYSTEM_FAILED,
                "this build has no cuFFT; install the toolkit's cuFFT development package, and "
                "build again");
}

/* With no plan to be had, nothing calls the rest. */
const struct fft_ops cuda_fft_ops = {.open = refuse};
