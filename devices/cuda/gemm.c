/* Matrix products through cuBLAS. */
#include <cublas_v2.h>
#include <stdlib.h>

#include "devices/cuda/cuda_device.h"
#include "devices/cuda/library.h"
#include "devices/gemm/preparation.h"
#include "support/common.h"

/* The types come from NVIDIA's header, so the compiler checks every call. */
struct cublas {
    __typeof__(cublasCreate_v2) *create;
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasSetStream_v2) *set_stream;
    __typeof__(cublasSetMathMode) *set_math_mode;
    __typeof__(cublasGetStatusString) *describe;
    __typeof__(cublasGemmStridedBatchedEx) *multiply;
};

static const struct library_symbol symbols[] = {
    {"cublasCreate_v2", offsetof(struct cublas, create)},
    {"cublasDestroy_v2", offsetof(struct cublas, destroy)},
    {"cublasSetStream_v2", offsetof(struct cublas, set_stream)},
    {"cublasSetMathMode", offsetof(struct cublas, set_math_mode)},
    {"cublasGetStatusString", offsetof(struct cublas, describe)},
    {"cublasGemmStridedBatchedEx", offsetof(struct cublas, multiply)},
};

/* Pedantic arithmetic is what no environment variable can turn into TF32 or an emulation. */
static const struct {
    cublasComputeType_t compute;
    cublasMath_t mode;
    int least_capability; /* with tensor cores for the format */
} formats[GEMM_PRECISION_COUNT] = {
    [GEMM_FP64] = {CUBLAS_COMPUTE_64F_PEDANTIC, CUBLAS_PEDANTIC_MATH, 0},
    [GEMM_FP32] = {CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_PEDANTIC_MATH, 0},
    [GEMM_TF32] = {CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_DEFAULT_MATH, 80},
    [GEMM_FP16] = {CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_DEFAULT_MATH, 70},
    [GEMM_BF16] = {CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_DEFAULT_MATH, 80},
};

struct cuda_gemm {
    struct gemm base;
    struct cublas cublas;
    cublasHandle_t handle; /* this stream's alone, so its math mode concerns nobody else */
};

/* cuBLAS reports a lost card as a failure of its own, so the card is asked first. */
static status check(struct cuda_gemm *gemm, cublasStatus_t result, const char *doing,
                    orch_error *error)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return STATUS_OK;
    TRY(cuda_settle(gemm->base.device, error));
    return FAIL(error, STATUS_SYSTEM_FAILED, "%s: cuBLAS could not %s: %s", gemm->base.device->id,
                doing, gemm->cublas.describe(result));
}

static void cuda_gemm_close(struct gemm *base)
{
    struct cuda_gemm *gemm = (struct cuda_gemm *)base;
    if (!gemm)
        return;
    orch_error ignored;
    cuda_take_turn();
    if (gemm->handle && cuda_settle(base->device, &ignored) == STATUS_OK &&
        cuda_enter(base->device, &ignored) == STATUS_OK)
        gemm->cublas.destroy(gemm->handle);
    cuda_end_turn();
    gemm_release_copies(base);
    free(gemm);
}

static status start_cublas(struct cuda_gemm *gemm, orch_error *error)
{
    TRY(cuda_library_load(LIBRARY_CUBLAS, symbols, COUNT_OF(symbols), &gemm->cublas, error));
    TRY(cuda_enter(gemm->base.device, error));
    cublasHandle_t handle = NULL;
    TRY(check(gemm, gemm->cublas.create(&handle), "start", error));
    gemm->handle = handle;
    return check(gemm, gemm->cublas.set_stream(handle, cuda_stream_handle(gemm->base.stream)),
                 "take a stream", error);
}

static status cuda_gemm_open(struct device *device, struct stream *stream, struct gemm **opened,
                             orch_error *error)
{
    *opened = NULL;
    struct cuda_gemm *gemm = calloc(1, sizeof *gemm);
    if (!gemm)
        return OUT_OF_MEMORY(error);
    gemm->base = (struct gemm){device, stream};
    cuda_take_turn();
    const status result = start_cublas(gemm, error);
    cuda_end_turn();
    if (result == STATUS_OK)
        *opened = &gemm->base;
    else
        cuda_gemm_close(&gemm->base);
    return result;
}

static bool cuda_gemm_is_emulated(const struct gemm *gemm, enum gemm_precision precision)
{
    return cuda_compute_capability(gemm->device) < formats[precision].least_capability;
}

/* cuBLAS is column-major, so it sees each matrix transposed: it is asked for c' = b' a'. */
static cublasStatus_t queue_product(const struct cuda_gemm *gemm, const struct gemm_call *call)
{
    static const double doubles[] = {0, 1};
    static const float floats[] = {0, 1};
    const bool wide = call->precision == GEMM_FP64;
    const void *zero = wide ? (const void *)&doubles[0] : &floats[0];
    const void *one = wide ? (const void *)&doubles[1] : &floats[1];
    const cudaDataType type = wide ? CUDA_R_64F : CUDA_R_32F;
    const struct gemm_matrix *a = &call->a, *b = &call->b, *c = &call->c;
    // clang-format off
    return gemm->cublas.multiply(
        gemm->handle,
        b->transposed ? CUBLAS_OP_T : CUBLAS_OP_N, a->transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
        call->columns, call->rows, call->depth,
        one,  b->values, type, (int)b->row_stride, b->batch_stride,
              a->values, type, (int)a->row_stride, a->batch_stride,
        zero, c->values, type, (int)c->row_stride, c->batch_stride,
        call->batch, formats[call->precision].compute, CUBLAS_GEMM_DEFAULT);
    // clang-format on
}

static status cuda_gemm_multiply(struct gemm *base, const struct gemm_call *call, orch_error *error)
{
    struct cuda_gemm *gemm = (struct cuda_gemm *)base;
    struct gemm_call prepared;
    TRY(gemm_prepare(base, call, &prepared, error));
    TRY(cuda_enter(base->device, error));
    TRY(check(gemm, gemm->cublas.set_math_mode(gemm->handle, formats[prepared.precision].mode),
              "set its precision", error));
    cuda_take_turn();
    const cublasStatus_t result = queue_product(gemm, &prepared);
    cuda_end_turn();
    TRY(check(gemm, result, "multiply two matrices", error));
    return cuda_note_queued(base->device, base->stream, error);
}

const struct gemm_ops cuda_gemm_ops = {.open = cuda_gemm_open,
                                       .close = cuda_gemm_close,
                                       .is_emulated = cuda_gemm_is_emulated,
                                       .multiply = cuda_gemm_multiply};
