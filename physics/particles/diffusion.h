/* The mean squared displacement at lags that double, in memory that grows with the logarithm of the
 * run. Level k gathers over consecutive windows of 2^k samples. */
#ifndef PHYSICS_PARTICLES_DIFFUSION_H
#define PHYSICS_PARTICLES_DIFFUSION_H

#include "support/bytes.h"

enum { MOST_TRACKED = 8192, MOST_LEVELS = 32 };

/* Set `tracked`, and leave the rest zeros. */
struct diffusion {
    int tracked, levels;
    int64_t samples;
    double sums[MOST_LEVELS];          /* of the finished windows' mean squared displacements */
    double (*origins[MOST_LEVELS])[3]; /* where each level's window began */
};

/* Takes positions that are not wrapped, at even intervals. False if memory runs out. */
bool diffusion_add(struct diffusion *diffusion, const double (*positions)[3]);
void diffusion_code(struct diffusion *diffusion, struct coder *coder);

/* Forgets all samples, and frees their memory. */
void diffusion_clear(struct diffusion *diffusion);

int64_t diffusion_windows(const struct diffusion *diffusion, int level);
double diffusion_displacement(const struct diffusion *diffusion,
                              int level); /* NaN with no window */

/* For an interval of 1. NaN while the motion is still ballistic, or the samples are too few. */
struct diffusion_estimate {
    double value, standard_error;
    double change; /* from the estimate at half the lag, beyond what sampling explains */
};

struct diffusion_estimate diffusion_estimate(const struct diffusion *diffusion);

#endif
