/* Times a case's own steps on one device, in rounds. Each round runs every tier and the yardsticks
 * in turn, so that a machine whose speed wanders gives steady ratios. */
#ifndef COMMANDS_BENCH_SOLVER_ROUNDS_H
#define COMMANDS_BENCH_SOLVER_ROUNDS_H

#include "physics/flow/solver/solver.h"

enum { ROUNDS = 7 };

/* For each round; NaN for what was not measured. */
struct tier_rounds {
    double step_seconds[ROUNDS];
    double bandwidth_gbs[ROUNDS];   /* in place, in as much memory as the solvers take, or 1 GiB */
    double poisson_seconds[ROUNDS]; /* a bare FFTW solve, for a CPU that solves for the pressure */
};

struct rounds_request {
    const struct problem *problem;
    const char *device;
    int threads;
    bool tiers[TIER_COUNT]; /* all of these are in memory at once */
    orch_warnings *warnings;
};

/* Fills the entries of those tiers. Fails as devices do. */
status solver_rounds(const struct rounds_request *request, struct tier_rounds rounds[TIER_COUNT],
                     orch_error *error);

/* The memory that a tier's solver takes, and that the bandwidth is measured in beside it. */
double rounds_solver_bytes(const struct problem *problem, orch_tier tier,
                           const struct capabilities *capabilities);
double rounds_sweep_bytes(double solver_bytes);

#endif
