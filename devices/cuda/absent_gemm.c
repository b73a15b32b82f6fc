/* A card's matrix products, in a build whose toolkit lacks cuBLAS's header. */
#include "devices/gemm/gemm.h"

static status refuse(struct device *device, struct stream *stream, struct gemm **gemm,
                     orch_error *error)
{
    (void)device, (void)stream;
    *gemm = NULL;
    return FAIL(error, STATUS_SYSTEM_FAILED,
                "this build has no cuBLAS: install the toolkit's cuBLAS development package, and "
                "rebuild");
}

static void close_nothing(struct gemm *gemm)
{
    (void)gemm;
}

const struct gemm_ops cuda_gemm_ops = {.open = refuse, .close = close_nothing};
