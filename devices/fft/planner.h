/* FFTW's planner, which the whole process shares, the host program included. */
#ifndef DEVICES_FFT_PLANNER_H
#define DEVICES_FFT_PLANNER_H

#include <stdbool.h>

/* Make plans between these two. The planner of that precision then has so many threads, if it can,
 * and no wisdom, which would change the bits. Afterwards it has the host's again. False if memory
 * runs out: then make no plan, and do not call the second. */
bool planner_borrow(bool doubles, int threads);
void planner_give_back(void);

/* Takes an fftw_plan, an fftwf_plan or NULL. */
void planner_destroy_plan(bool doubles, void *plan);

#endif
