/* A dense Cholesky factorisation in floats, on all the host's cores, by LAPACK and BLAS.
 *
 * The matrix is held as panels of PANEL_WIDTH columns from their diagonal down, which takes half
 * the memory. The work is cut into tiles of that size, so its bits do not depend on the threads. */
#ifndef PHYSICS_STOKES_CHOLESKY_H
#define PHYSICS_STOKES_CHOLESKY_H

#include "devices/gemm/openblas.h"

enum { PANEL_WIDTH = 384 };

/* All zeros is a closed one. */
struct cholesky {
    int order;
    float *values;
    struct openblas openblas;
};

size_t cholesky_bytes(int order);

/* Close it even after a failure. */
status cholesky_open(struct cholesky *cholesky, int order, orch_error *error);
void cholesky_close(struct cholesky *cholesky);

/* The panel that begins at column `first`, by columns, each of order - first rows. */
float *cholesky_panel(const struct cholesky *cholesky, int first);

/* Replaces the matrix with its factor. Sets `definite` to whether there was one. */
status cholesky_factorise(struct cholesky *cholesky, bool *definite, orch_error *error);

/* Replaces each of the `columns`, of `order` values, with its solution. Any thread may call it. */
void cholesky_solve(const struct cholesky *cholesky, float *columns, int count);

#endif
