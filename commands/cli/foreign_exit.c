#include "foreign_exit.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "orchestrate.h"

static _Atomic pid_t watched; /* a library's child processes end as they please */
static bool as_json;

static _Noreturn void end_process(int status)
{
    for (;;)
        syscall(SYS_exit_group, status);
}

static void report_if_watched(void)
{
    if (atomic_load(&watched) != getpid())
        return;
    const char *message =
        dlsym(RTLD_DEFAULT, "MPI_Init_thread")
            ? "MPI could not start, or gave up. Use the launcher of the MPI that this was built "
              "with; with srun, add --mpi=pmix"
            : "a library ended the program. Check the limits that `ulimit -a` shows";
    if (as_json && orch_rank() == 0)
        dprintf(STDOUT_FILENO, "{\"format\": 1, \"error\": \"%s\"}\n", message);
    dprintf(STDERR_FILENO, "orchestrate: %s\n", message);
    end_process(ORCH_SYSTEM_FAILED);
}

/* Open MPI calls this, which runs no exit handlers. Libraries find the program's definition before
 * the C library's. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((visibility("default"))) void _exit(int status)
{
    report_if_watched();
    end_process(status);
}

void foreign_exit_watch(bool json)
{
    as_json = json;
    atomic_store(&watched, getpid());
    atexit(report_if_watched);
}

void foreign_exit_unwatch(void)
{
    atomic_store(&watched, 0);
}
