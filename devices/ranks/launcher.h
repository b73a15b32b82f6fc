/* What the environment says of the launcher that started this process. Needs no MPI. */
#ifndef DEVICES_RANKS_LAUNCHER_H
#define DEVICES_RANKS_LAUNCHER_H

#include <stdbool.h>

/* Rank 0 of 1 without a launcher. */
struct launcher {
    int rank, count;
    bool is_for_mpi; /* srun is not: it also starts independent runs, and shells */
};

struct launcher launcher_query(void);

/* Says whether the latest run has no part in the launcher's other processes. */
void launcher_note_independence(bool independent);

/* The launcher's rank, or 0 for an independent run. */
int launcher_own_rank(void);

#endif
