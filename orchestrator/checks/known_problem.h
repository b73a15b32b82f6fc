/* A known problem takes a lane through all that a run asks of it, at the size of its box, so that
 * two devices' answers can be compared. It owes nothing to the run's state, which a fault may have
 * made so plain that any arithmetic gets it right. */
#ifndef ORCHESTRATOR_CHECKS_KNOWN_PROBLEM_H
#define ORCHESTRATOR_CHECKS_KNOWN_PROBLEM_H

#include "orchestrator/lanes/saved_state.h"
#include "support/results.h"

struct known_problem {
    orch_box box;
    /* NULL to start from the model's initial state. Otherwise this, with noise of these sizes in
     * each group, imported from another tier as the state of `step`. */
    const struct saved_state *start;
    double noise[ORCH_MAX_GROUPS];
    orch_tier imported_tier;
    int64_t step;
    size_t checksum_bytes; /* at most any worker's chunk */
};

/* Set the problem; the rest starts as zeros. */
struct answer {
    const struct known_problem *problem;
    orch_results measured; /* after a start with noise */
};

/* A job, with a struct answer. It replaces the lane's state with the problem's last. */
job_function known_problem_solve;

/* The cells whose values the problem settles: those out of reach of a stale face. */
orch_region known_problem_core(const struct known_problem *problem, const struct system *system);

#endif
