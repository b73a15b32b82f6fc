/* The coarser grids of --grid-study, and what became of them. */
#ifndef ORCHESTRATOR_OUTCOME_GRID_STUDY_H
#define ORCHESTRATOR_OUTCOME_GRID_STUDY_H

#include "support/results.h"

enum { COARSE_GRIDS = 2 };

struct coarse_grid {
    double asked, ratio; /* of its spacing to the case's; `ratio` is 0 if there is no such grid */
    int cells[3];
    int64_t steps; /* planned, or taken */
    bool finished;
    orch_results results; /* once it has finished */
    orch_error failure;   /* why it cannot be made or did not finish; empty if it was not tried */
};

/* All zeros is none. */
struct grid_study {
    bool asked, over; /* it is not over while the run or its coarse ones are interrupted */
    struct coarse_grid grids[COARSE_GRIDS]; /* the finer first */
    double work;                            /* their cell steps over the case's */
    double seconds;                         /* of wall time, which is no part of the run's */
};

static inline int grid_study_finished(const struct grid_study *study)
{
    return study->grids[0].finished + study->grids[1].finished;
}

static inline void grid_study_free(struct grid_study *study)
{
    for (int index = 0; index < COARSE_GRIDS; index++)
        results_free(&study->grids[index].results);
}

#endif
