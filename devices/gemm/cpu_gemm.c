/* Matrix products through OpenBLAS.
 *
 * OpenBLAS has one pool of threads for the whole process, which two lanes could not share out. So
 * it runs on one thread, and the lane's own team takes the tiles of the result. The tiles do not
 * depend on the team, so neither do the bits. */
#include <limits.h>
#include <stdlib.h>

#include "devices/gemm/openblas.h"
#include "devices/gemm/preparation.h"
#include "support/common.h"

/* Packing the inputs of the smallest tile costs about a tenth of multiplying them. */
enum { SMALLEST_TILE = 256, LARGEST_TILE = 2048 };

struct cpu_gemm {
    struct gemm base;
    struct openblas library;
};

struct tiled_product {
    const struct cpu_gemm *gemm;
    struct gemm_call call;
    int height, width, tiles_across;
};

static status cpu_gemm_open(struct device *device, struct stream *stream, struct gemm **gemm,
                            orch_error *error)
{
    *gemm = NULL;
    struct cpu_gemm loaded = {.base = {device, stream}};
    TRY(openblas_acquire(&loaded.library, error));
    struct cpu_gemm *made = malloc(sizeof *made);
    if (!made) {
        openblas_release();
        return OUT_OF_MEMORY(error);
    }
    *made = loaded;
    *gemm = &made->base;
    return STATUS_OK;
}

static void cpu_gemm_close(struct gemm *gemm)
{
    if (!gemm)
        return;
    gemm_release_copies(gemm);
    openblas_release();
    free(gemm);
}

static bool cpu_gemm_is_emulated(const struct gemm *gemm, enum gemm_precision precision)
{
    (void)gemm;
    return precision != GEMM_FP64 && precision != GEMM_FP32;
}

/* The address of an entry, by the row and column at which the product uses it. */
static void *entry(const struct gemm_call *call, const struct gemm_matrix *matrix, int member,
                   int row, int column)
{
    const int64_t index =
        matrix->transposed ? column * matrix->row_stride + row : row * matrix->row_stride + column;
    return (char *)matrix->values +
           (member * matrix->batch_stride + index) * (int64_t)gemm_value_bytes(call->precision);
}

static void multiply_tile(const struct tiled_product *product, int member, int tile)
{
    const struct gemm_call *call = &product->call;
    const int row = tile / product->tiles_across * product->height,
              column = tile % product->tiles_across * product->width;
    const int rows = MIN(product->height, call->rows - row),
              columns = MIN(product->width, call->columns - column);
    const enum CBLAS_TRANSPOSE turn_a = call->a.transposed ? CblasTrans : CblasNoTrans;
    const enum CBLAS_TRANSPOSE turn_b = call->b.transposed ? CblasTrans : CblasNoTrans;
    const void *a = entry(call, &call->a, member, row, 0);
    const void *b = entry(call, &call->b, member, 0, column);
    void *c = entry(call, &call->c, member, row, column);
    const int a_stride = (int)call->a.row_stride, b_stride = (int)call->b.row_stride;
    if (call->precision == GEMM_FP64)
        product->gemm->library.dgemm(CblasRowMajor, turn_a, turn_b, rows, columns, call->depth, 1,
                                     a, a_stride, b, b_stride, 0, c, (int)call->c.row_stride);
    else
        product->gemm->library.sgemm(CblasRowMajor, turn_a, turn_b, rows, columns, call->depth, 1,
                                     a, a_stride, b, b_stride, 0, c, (int)call->c.row_stride);
}

/* Extent {1, tiles, batch}. */
static void multiply_tiles(const void *product, const struct launch_window *window)
{
    openblas_enter();
    for (int member = window->begin.z; member < window->end.z; member++)
        for (int tile = window->begin.y; tile < window->end.y; tile++)
            multiply_tile(product, member, tile);
    openblas_leave();
}

static int64_t count_tiles(const struct gemm_call *call, int edge)
{
    return (int64_t)((call->rows - 1) / edge + 1) * ((call->columns - 1) / edge + 1);
}

/* Tiles grow with the product, as long as their number does too. */
static int choose_edge(const struct gemm_call *call)
{
    int edge = SMALLEST_TILE;
    while (edge < LARGEST_TILE &&
           count_tiles(call, 2 * edge) * call->batch >= 4 * (edge / SMALLEST_TILE))
        edge *= 2;
    return edge;
}

/* As many tiles as of that edge, but alike in size, and in whole vectors. */
static int even_edge(int size, int edge)
{
    return ((size - 1) / ((size - 1) / edge + 1) / WIDEST_VECTOR + 1) * WIDEST_VECTOR;
}

static status cpu_gemm_multiply(struct gemm *gemm, const struct gemm_call *call, orch_error *error)
{
    /* A CPU device's kernels are these structs. */
    static const struct cpu_kernel kernel = {"multiply_tiles", multiply_tiles};
    struct tiled_product product = {.gemm = (const struct cpu_gemm *)gemm};
    TRY(gemm_prepare(gemm, call, &product.call, error));
    const int edge = choose_edge(call);
    product.height = even_edge(call->rows, edge);
    product.width = even_edge(call->columns, edge);
    product.tiles_across = (call->columns - 1) / product.width + 1;
    const struct extent extent = {1, product.tiles_across * ((call->rows - 1) / product.height + 1),
                                  call->batch};
    /* In the time that a kernel takes to read a value, OpenBLAS forms about eight products. */
    const double cost = (double)MIN(edge, call->rows) * MIN(edge, call->columns) * call->depth / 8;
    openblas_begin();
    const status result =
        DEVICE_LAUNCH(gemm->device, gemm->stream, (const struct kernel *)&kernel, extent, &product,
                      extent.y > 1 || extent.z > 1 ? (int)MIN(cost, INT_MAX) : 1, error);
    openblas_end();
    return result;
}

const struct gemm_ops cpu_gemm_ops = {.open = cpu_gemm_open,
                                      .close = cpu_gemm_close,
                                      .is_emulated = cpu_gemm_is_emulated,
                                      .multiply = cpu_gemm_multiply};
