/* The process's OpenBLAS, made safe for the threads of all lanes to call. */
#ifndef DEVICES_GEMM_OPENBLAS_H
#define DEVICES_GEMM_OPENBLAS_H

#include <cblas.h>

#include "support/status.h"

struct openblas {
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
    __typeof__(cblas_strsm) *strsm;
    /* LAPACK's, as Fortran calls it; NULL in a build without that. */
    void (*spotrf)(const char *triangle, const blasint *order, float *matrix, const blasint *stride,
                   blasint *info, size_t triangle_length);
};

/* Loads it if need be. STATUS_SYSTEM_FAILED if it is missing, or has no room. */
status openblas_acquire(struct openblas *openblas, orch_error *error);
void openblas_release(void);

/* In between it has one thread. After the last caller's end, it is as the host program had it. */
void openblas_begin(void);
void openblas_end(void);

/* Around each of its calls. The first waits while as many threads are inside as are safe. */
void openblas_enter(void);
void openblas_leave(void);

#endif
