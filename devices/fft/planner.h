/* FFTW's planner, which the whole process shares. */
#ifndef DEVICES_FFT_PLANNER_H
#define DEVICES_FFT_PLANNER_H

/* Hold this lock to make or destroy a plan, and leave the planner as it was found: with one thread
 * and no wisdom, since what it remembers would change the bits of later plans. */
void planner_lock(void);
void planner_unlock(void);

#endif
