#include "devices/ranks/launcher.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_bool is_independent;

static long number_in(const char *variable)
{
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : -1;
}

static bool read_place(const char *rank_variable, const char *count_variable,
                       struct launcher *launcher)
{
    const long rank = number_in(rank_variable), count = number_in(count_variable);
    if (rank < 0 || rank >= count || count > INT_MAX)
        return false;
    launcher->rank = (int)rank;
    launcher->count = (int)count;
    return true;
}

/* The shell of `srun --pty` hands its step's variables to all that it starts, batch jobs too. A
 * later srun from there starts this very process, or a script with PMIx and no terminal. */
static bool descends_from_a_shell_step(void)
{
    return getenv("SLURM_PTY_PORT") && number_in("SLURM_TASK_PID") != getpid() &&
           (!getenv("PMIX_RANK") || isatty(STDIN_FILENO));
}

struct launcher launcher_query(void)
{
    struct launcher launcher = {.count = 1, .is_for_mpi = true};
    if (read_place("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", &launcher))
        return launcher;
    /* MPICH and its kin set PMI's variables, but so may srun, for any program. */
    launcher.is_for_mpi = !getenv("SLURM_STEP_NUM_TASKS");
    if (!read_place("PMI_RANK", "PMI_SIZE", &launcher) && !descends_from_a_shell_step())
        read_place("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", &launcher);
    return launcher;
}

void launcher_note_independence(bool independent)
{
    atomic_store(&is_independent, independent);
}

int launcher_own_rank(void)
{
    return atomic_load(&is_independent) ? 0 : launcher_query().rank;
}
