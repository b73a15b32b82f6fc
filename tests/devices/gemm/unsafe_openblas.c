/* A stand-in for an OpenBLAS without locks: products that overlap in time are wrong. */
#include <cblas.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

static atomic_int inside, threads = 7;

EXPORTED int openblas_get_parallel(void)
{
    return getenv("CLAIM_THREADS") != NULL;
}

EXPORTED int openblas_get_num_threads(void)
{
    return threads;
}

EXPORTED void openblas_set_num_threads(int num_threads)
{
    threads = num_threads;
}

/* It stands for the product. */
static bool had_company(void)
{
    const int before = inside++;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return before + --inside > 0;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
#define PRODUCT(name, real)                                                                        \
    EXPORTED void name(enum CBLAS_ORDER order, enum CBLAS_TRANSPOSE turn_a,                        \
                       enum CBLAS_TRANSPOSE turn_b, blasint m, blasint n, blasint k, real alpha,   \
                       const real *a, blasint lda, const real *b, blasint ldb, real beta,          \
                       real c[], blasint ldc)                                                      \
    {                                                                                              \
        *c = (real)had_company();                                                                  \
    }
PRODUCT(cblas_sgemm, float)
PRODUCT(cblas_dgemm, double)
// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
