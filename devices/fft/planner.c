#include "devices/fft/planner.h"

#include <pthread.h>

/* As global as the state of FFTW's that it guards. */
static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER;

void planner_lock(void)
{
    pthread_mutex_lock(&planner);
}

void planner_unlock(void)
{
    pthread_mutex_unlock(&planner);
}
