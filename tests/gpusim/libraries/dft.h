/* A plain discrete Fourier transform of any size. It is not FFTW's, whose planner the program under
 * test guards with a lock of its own, and against which it checks these results. */
#ifndef TESTS_GPUSIM_LIBRARIES_DFT_H
#define TESTS_GPUSIM_LIBRARIES_DFT_H

#include <complex.h>
#include <stddef.h>

/* In place and unnormalised, along each axis but the first of a dense array, last axis fastest.
 * `sign` is that of the exponent. */
void transform_array(double complex *values, const size_t size[4], int sign);

#endif
