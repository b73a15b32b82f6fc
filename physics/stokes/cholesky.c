#include "physics/stokes/cholesky.h"

#include <stdlib.h>

#include "orchestrator/boxes/parallel.h"
#include "support/common.h"
#include "support/text.h"

static const double tile_nanoseconds = 2e6;

static size_t values_before(int order, int column)
{
    const size_t panels = ((size_t)column + PANEL_WIDTH - 1) / PANEL_WIDTH;
    return PANEL_WIDTH * (panels * (size_t)order - PANEL_WIDTH * (panels * (panels - 1) / 2));
}

size_t cholesky_bytes(int order)
{
    return values_before(order, order) * sizeof(float);
}

status cholesky_open(struct cholesky *cholesky, int order, orch_error *error)
{
    *cholesky = (struct cholesky){order};
    TRY(openblas_acquire(&cholesky->openblas, error));
    if (!cholesky->openblas.spotrf || !cholesky->openblas.strsm)
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "this OpenBLAS lacks LAPACK; install one that has it");
    cholesky->values = aligned_alloc(64, cholesky_bytes(order));
    return cholesky->values ? STATUS_OK
                            : FAIL(error, STATUS_BAD_INPUT,
                                   "the host has no %s for the matrix. Lower stokes.points",
                                   format_bytes((double)cholesky_bytes(order)).text);
}

void cholesky_close(struct cholesky *cholesky)
{
    if (cholesky->openblas.sgemm)
        openblas_release();
    free(cholesky->values);
    *cholesky = (struct cholesky){0};
}

float *cholesky_panel(const struct cholesky *cholesky, int first)
{
    return cholesky->values + values_before(cholesky->order, first);
}

struct matrix_tile {
    float *values;
    int rows, columns, stride;
};

static struct matrix_tile tile_at(const struct cholesky *cholesky, int row, int column)
{
    return (struct matrix_tile){
        cholesky_panel(cholesky, column) + (row - column), MIN(cholesky->order - row, PANEL_WIDTH),
        MIN(cholesky->order - column, PANEL_WIDTH), cholesky->order - column};
}

/* The elimination of one panel, below whose diagonal tile there are so many others. */
struct elimination {
    const struct cholesky *cholesky;
    int first, below;
};

static status divide_tiles(void *context, int64_t first, int64_t end, orch_error *error)
{
    (void)error;
    const struct elimination *step = context;
    const struct matrix_tile diagonal = tile_at(step->cholesky, step->first, step->first);
    openblas_begin();
    for (int index = (int)first; index < end; index++) {
        const struct matrix_tile tile =
            tile_at(step->cholesky, step->first + (index + 1) * PANEL_WIDTH, step->first);
        openblas_enter();
        step->cholesky->openblas.strsm(CblasColMajor, CblasRight, CblasLower, CblasTrans,
                                       CblasNonUnit, tile.rows, tile.columns, 1, diagonal.values,
                                       diagonal.stride, tile.values, tile.stride);
        openblas_leave();
    }
    openblas_end();
    return STATUS_OK;
}

static void update_tile(const struct elimination *step, int row, int column)
{
    const struct matrix_tile left = tile_at(step->cholesky, row, step->first);
    const struct matrix_tile right = tile_at(step->cholesky, column, step->first);
    const struct matrix_tile tile = tile_at(step->cholesky, row, column);
    openblas_enter();
    step->cholesky->openblas.sgemm(CblasColMajor, CblasNoTrans, CblasTrans, tile.rows, tile.columns,
                                   left.columns, -1, left.values, left.stride, right.values,
                                   right.stride, 1, tile.values, tile.stride);
    openblas_leave();
}

/* The tiles of the triangle that is left are numbered column by column. */
static status update_tiles(void *context, int64_t first, int64_t end, orch_error *error)
{
    (void)error;
    const struct elimination *step = context;
    int64_t number = 0;
    openblas_begin();
    for (int column = 1; column <= step->below && number < end; column++)
        for (int row = column; row <= step->below && number < end; row++)
            if (number++ >= first)
                update_tile(step, step->first + row * PANEL_WIDTH,
                            step->first + column * PANEL_WIDTH);
    openblas_end();
    return STATUS_OK;
}

status cholesky_factorise(struct cholesky *cholesky, bool *definite, orch_error *error)
{
    blasint failed_at = 0;
    for (int first = 0; first < cholesky->order && failed_at == 0; first += PANEL_WIDTH) {
        struct elimination step = {cholesky, first, (cholesky->order - first - 1) / PANEL_WIDTH};
        const struct matrix_tile diagonal = tile_at(cholesky, first, first);
        openblas_begin();
        openblas_enter();
        cholesky->openblas.spotrf("L", &(blasint){diagonal.rows}, diagonal.values,
                                  &(blasint){diagonal.stride}, &failed_at, 1);
        openblas_leave();
        openblas_end();
        TRY(parallel_for(step.below, tile_nanoseconds, divide_tiles, &step, error));
        TRY(parallel_for(step.below * (step.below + 1) / 2, tile_nanoseconds, update_tiles, &step,
                         error));
    }
    *definite = failed_at == 0;
    return STATUS_OK;
}

static void substitute(const struct cholesky *cholesky, int first, bool backwards, float *columns,
                       int count)
{
    const struct openblas *openblas = &cholesky->openblas;
    const struct matrix_tile diagonal = tile_at(cholesky, first, first);
    const int order = cholesky->order, width = diagonal.columns, below = order - first - width;
    const float *lower = diagonal.values + width;
    float *own = columns + first, *later = own + width;
    if (backwards && below > 0)
        openblas->sgemm(CblasColMajor, CblasTrans, CblasNoTrans, width, count, below, -1, lower,
                        diagonal.stride, later, order, 1, own, order);
    openblas->strsm(CblasColMajor, CblasLeft, CblasLower, backwards ? CblasTrans : CblasNoTrans,
                    CblasNonUnit, width, count, 1, diagonal.values, diagonal.stride, own, order);
    if (!backwards && below > 0)
        openblas->sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, below, count, width, -1, lower,
                        diagonal.stride, own, order, 1, later, order);
}

void cholesky_solve(const struct cholesky *cholesky, float *columns, int count)
{
    const int last = (cholesky->order - 1) / PANEL_WIDTH * PANEL_WIDTH;
    openblas_begin();
    openblas_enter();
    for (int first = 0; first <= last; first += PANEL_WIDTH)
        substitute(cholesky, first, false, columns, count);
    for (int first = last; first >= 0; first -= PANEL_WIDTH)
        substitute(cholesky, first, true, columns, count);
    openblas_leave();
    openblas_end();
}
