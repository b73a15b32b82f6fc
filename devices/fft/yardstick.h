/* A bare periodic Poisson solve by FFTW, as a unit in which to state the cost of other work: a
 * real-to-complex transform, a division and the transform back, in double precision, on plans that
 * FFTW chose by timing. */
#ifndef DEVICES_FFT_YARDSTICK_H
#define DEVICES_FFT_YARDSTICK_H

#include "support/status.h"

struct fft_yardstick;

/* Planning takes some seconds. `cells` is {x, y, z}, with 1 along z in 2-D. */
status fft_yardstick_create(const int cells[3], int threads, struct fft_yardstick **yardstick,
                            orch_error *error);
void fft_yardstick_destroy(struct fft_yardstick *yardstick);

/* Solves once, on the calling thread's OpenMP team, and returns the seconds that it took. */
double fft_yardstick_seconds(struct fft_yardstick *yardstick);

#endif
