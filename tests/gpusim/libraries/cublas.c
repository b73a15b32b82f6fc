/* cuBLAS's general matrix product: column-major, and in a reduced format wherever one is
 * allowed. */
#include <cublas_v2.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpusim/driver/execute.h"
#include "tests/gpusim/driver/graphs.h"
#include "tests/gpusim/driver/memory.h"

struct cublasContext {
    struct handle handle;
    CUstream stream;
    cublasMath_t math;
};

enum format { FORMAT_FP64, FORMAT_FP32, FORMAT_TF32, FORMAT_FP16, FORMAT_BF16 };

/* As it enters the product: `rows` by `columns` after any transposition. */
struct matrix {
    uint64_t address;
    int rows, columns, leading;
    long long stride;
    bool transposed;
};

struct product {
    struct matrix a, b, c;
    int batch;
    double alpha, beta;
    enum format format;
};

static size_t value_bytes(enum format format)
{
    return format == FORMAT_FP64 ? sizeof(double) : sizeof(float);
}

/* To `digits` significant bits, ties to even, with nothing below 2^smallest. */
static double round_to(double value, int digits, int smallest)
{
    int exponent = 0;
    frexp(value, &exponent);
    const int unit = MAX(exponent - digits, smallest);
    return ldexp(rint(ldexp(value, -unit)), unit);
}

/* TF32 truncates, which reproduces the errors that have been reported from real cards. */
static float narrow(float value, enum format format)
{
    if (format == FORMAT_FP32 || !isfinite(value))
        return value;
    if (format == FORMAT_BF16)
        return (float)round_to(value, 8, -133);
    if (format == FORMAT_FP16)
        return fabsf(value) >= 65520 ? value * INFINITY : (float)round_to(value, 11, -24);
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits &= ~UINT32_C(0x1fff);
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static size_t index_of(const struct matrix *matrix, size_t row, size_t column)
{
    return matrix->transposed ? row * matrix->leading + column : column * matrix->leading + row;
}

/* Values from a matrix's first to its last. */
static size_t span(const struct matrix *matrix)
{
    return index_of(matrix, matrix->rows - 1, matrix->columns - 1) + 1;
}

/* One item of a batch, without gaps or transposition, and with its sums in its own type. */
#define DEFINE_PRODUCT(type, input)                                                                \
    typedef type value_##type;                                                                     \
    static void multiply_##type(const struct product *product, const void *const stored[2],        \
                                value_##type *c)                                                   \
    {                                                                                              \
        const size_t m = product->a.rows, k = product->a.columns, n = product->b.columns;          \
        const value_##type *a = stored[0], *b = stored[1];                                         \
        value_##type *restrict packed = zeroed(m * k * sizeof *a);                                 \
        value_##type *restrict sums = zeroed(m * sizeof *a);                                       \
        for (size_t inner = 0; inner < k; inner++)                                                 \
            for (size_t row = 0; row < m; row++)                                                   \
                packed[inner * m + row] = input(a[index_of(&product->a, row, inner)]);             \
        for (size_t column = 0; column < n; column++, c += product->c.leading) {                   \
            memset(sums, 0, m * sizeof *a);                                                        \
            for (size_t inner = 0; inner < k; inner++) {                                           \
                const type factor = input(b[index_of(&product->b, inner, column)]);                \
                for (size_t row = 0; row < m; row++)                                               \
                    sums[row] += packed[inner * m + row] * factor;                                 \
            }                                                                                      \
            for (size_t row = 0; row < m; row++)                                                   \
                c[row] = (type)product->alpha * sums[row] +                                        \
                         (product->beta == 0 ? 0 : (type)product->beta * c[row]);                  \
        }                                                                                          \
        free(packed);                                                                              \
        free(sums);                                                                                \
    }

#define AS_STORED(value) (value)
#define NARROWED(value) narrow((value), product->format)
DEFINE_PRODUCT(double, AS_STORED)
DEFINE_PRODUCT(float, NARROWED)

static CUresult run_item(const struct card *card, const struct product *product, long long item)
{
    const struct matrix *matrices[3] = {&product->a, &product->b, &product->c};
    const size_t width = value_bytes(product->format);
    void *stored[3];
    uint64_t address = 0;
    size_t bytes = 0;
    CUresult result = CUDA_SUCCESS;
    for (int which = 0; which < 3; which++) {
        address = matrices[which]->address + item * matrices[which]->stride * width;
        bytes = span(matrices[which]) * width;
        stored[which] = zeroed(bytes);
        if (result == CUDA_SUCCESS)
            result = read_device(card, stored[which], address, bytes);
    }
    if (result == CUDA_SUCCESS) {
        const void *const factors[2] = {stored[0], stored[1]};
        if (product->format == FORMAT_FP64)
            multiply_double(product, factors, stored[2]);
        else
            multiply_float(product, factors, stored[2]);
        result = write_device(card, address, stored[2], bytes);
    }
    for (int which = 0; which < 3; which++)
        free(stored[which]);
    return result;
}

static CUresult time_product(struct card *card, const void *data, double *seconds)
{
    static const double speed_up[] = {1,
                                      1, [FORMAT_TF32] = 2, [FORMAT_FP16] = 4, [FORMAT_BF16] = 4};
    const struct product *product = data;
    const double m = product->a.rows, k = product->a.columns, n = product->b.columns;
    struct cost cost = {.bytes = (m * k + k * n + m * n) * product->batch *
                                 (double)value_bytes(product->format)};
    *(product->format == FORMAT_FP64 ? &cost.fp64 : &cost.fp32) =
        m * k * n * product->batch / speed_up[product->format];
    *seconds = kernel_seconds(&card->profile, cost);
    return CUDA_SUCCESS;
}

static CUresult run_product(struct card *card, const void *data, double *seconds)
{
    const struct product *product = data;
    time_product(card, product, seconds);
    for (int item = 0; item < product->batch; item++)
        REQUIRE(run_item(card, product, item));
    return CUDA_SUCCESS;
}

/* False if the compute type does not go with the data's. A card without a format quietly uses
 * FP32, as cuBLAS does. */
static bool choose_format(const struct cublasContext *handle, cudaDataType type,
                          cublasComputeType_t compute, enum format *format)
{
    const bool ampere = handle->handle.card->profile.architecture >= 80;
    const char *override = getenv("NVIDIA_TF32_OVERRIDE");
    const bool has_tf32 = ampere && !(override && strcmp(override, "0") == 0);
    const bool tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32 ||
                      (compute == CUBLAS_COMPUTE_32F && handle->math == CUBLAS_TF32_TENSOR_OP_MATH);
    switch (compute) {
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
        *format = FORMAT_FP64;
        return type == CUDA_R_64F;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
        *format = tf32 && has_tf32 ? FORMAT_TF32 : FORMAT_FP32;
        break;
    case CUBLAS_COMPUTE_32F_FAST_16F:
        *format = FORMAT_FP16;
        break;
    case CUBLAS_COMPUTE_32F_FAST_16BF:
        *format = ampere ? FORMAT_BF16 : FORMAT_FP32;
        break;
    default:
        return false;
    }
    if (handle->math == CUBLAS_PEDANTIC_MATH)
        *format = FORMAT_FP32;
    return type == CUDA_R_32F;
}

static bool is_valid(const struct matrix *matrix, enum format format)
{
    return matrix->leading >= (matrix->transposed ? matrix->columns : matrix->rows) &&
           matrix->address % value_bytes(format) == 0;
}

static bool overlaps(const struct matrix *input, const struct product *product)
{
    const struct matrix *c = &product->c;
    const size_t width = value_bytes(product->format);
    return input->address < c->address + span(c) * width &&
           c->address < input->address + span(input) * width;
}

static cublasStatus_t check_context(cublasHandle_t handle)
{
    struct card *card = NULL;
    CUresult result = current_card(&card);
    if (result == CUDA_SUCCESS)
        result = check_handle(handle, HANDLE_CUBLAS, card);
    if (result == CUDA_ERROR_INVALID_HANDLE || result == CUDA_ERROR_INVALID_CONTEXT)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

#define WITH_HANDLE                                                                                \
    LOCKED;                                                                                        \
    const cublasStatus_t context_status = check_context(handle);                                   \
    if (context_status != CUBLAS_STATUS_SUCCESS)                                                   \
    return context_status

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k,
                                          const void *alpha, const void *A, cudaDataType Atype,
                                          int lda, long long strideA, const void *B,
                                          cudaDataType Btype, int ldb, long long strideB,
                                          const void *beta, void *C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount,
                                          cublasComputeType_t computeType, cublasGemmAlgo_t algo)
{
    (void)algo;
    WITH_HANDLE;
    struct product product = {{(uintptr_t)A, m, k, lda, strideA, transa != CUBLAS_OP_N},
                              {(uintptr_t)B, k, n, ldb, strideB, transb != CUBLAS_OP_N},
                              {(uintptr_t)C, m, n, ldc, strideC},
                              batchCount};
    if (Atype != Ctype || Btype != Ctype ||
        !choose_format(handle, Ctype, computeType, &product.format))
        return MISUSE(CUBLAS_STATUS_NOT_SUPPORTED, "the product's types do not go together");
    if (m < 0 || n < 0 || k < 1 || batchCount < 0 || !is_valid(&product.a, product.format) ||
        !is_valid(&product.b, product.format) || !is_valid(&product.c, product.format))
        return MISUSE(CUBLAS_STATUS_INVALID_VALUE, "a bad size, leading dimension or alignment");
    if (m == 0 || n == 0)
        return CUBLAS_STATUS_SUCCESS;
    if (overlaps(&product.a, &product) || overlaps(&product.b, &product) ||
        (batchCount > 1 && strideC == 0))
        return MISUSE(CUBLAS_STATUS_INVALID_VALUE, "the product overlaps a factor, or itself");

    product.alpha = Ctype == CUDA_R_64F ? *(const double *)alpha : *(const float *)alpha;
    product.beta = Ctype == CUDA_R_64F ? *(const double *)beta : *(const float *)beta;
    CUstream stream = handle->stream;
    if (open_stream(handle->handle.card, &stream) != CUDA_SUCCESS ||
        fault_strikes(handle->handle.card, FAULT_CUBLAS_ERROR, "cublasGemmStridedBatchedEx"))
        return CUBLAS_STATUS_EXECUTION_FAILED;
    submit_work(stream, (struct work){run_product, &product, sizeof product,
                                      .name = "cublas/product", .items = (double)m * n * batchCount,
                                      .owner = &handle->handle, .estimate = time_product});
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    LOCKED;
    struct card *card = NULL;
    if (current_card(&card) != CUDA_SUCCESS ||
        forbid_unsafe_call("starting cuBLAS") != CUDA_SUCCESS ||
        fault_strikes(card, FAULT_CUBLAS_ERROR, "cublasCreate"))
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (!library_serves(card))
        return CUBLAS_STATUS_ARCH_MISMATCH;
    if (card->overheads[OVERHEAD_CUBLAS] == 0 &&
        take_overhead(card, OVERHEAD_CUBLAS) != CUDA_SUCCESS)
        return CUBLAS_STATUS_ALLOC_FAILED;
    *handle = create_handle(HANDLE_CUBLAS, card, sizeof(struct cublasContext));
    return CUBLAS_STATUS_SUCCESS;
}

/* Like the real one, this waits for the whole card. */
cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    WITH_HANDLE;
    if (forbid_unsafe_call("ending cuBLAS") != CUDA_SUCCESS)
        return CUBLAS_STATUS_EXECUTION_FAILED;
    handle->handle.kind = HANDLE_DESTROYED;
    finish_card(handle->handle.card);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId)
{
    WITH_HANDLE;
    handle->stream = streamId;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode)
{
    WITH_HANDLE;
    handle->math = mode;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    switch (status) {
    case CUBLAS_STATUS_SUCCESS:
        return "no error";
    case CUBLAS_STATUS_NOT_INITIALIZED:
        return "the handle or the context is not usable";
    case CUBLAS_STATUS_ALLOC_FAILED:
        return "the card has too little memory";
    case CUBLAS_STATUS_INVALID_VALUE:
        return "an argument is invalid";
    case CUBLAS_STATUS_ARCH_MISMATCH:
        return "the library has no code for this card";
    case CUBLAS_STATUS_NOT_SUPPORTED:
        return "the operation is not supported";
    default:
        return "the operation failed on the card";
    }
}
