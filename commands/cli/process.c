#include "process.h"

#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_SECONDS_TO_SAVE = 600 };

static volatile sig_atomic_t caught_signal;
static cpu_set_t starting_cpus;

/* It runs before any library starts: under OMP_PROC_BIND, OpenMP then leaves this thread one core.
 */
static void note_starting_cpus(void)
{
    sched_getaffinity(0, sizeof starting_cpus, &starting_cpus);
}
__attribute__((section(".preinit_array"),
               used)) static void (*const at_start)(void) = note_starting_cpus;

/* Or the next file to be opened would get the number, and the messages. The stand-in is opened the
 * wrong way round, so that it fails as a closed stream does. */
static void reserve_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* malloc would map an arena for each thread, out of what the case needs. */
static void spare_address_space(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}

void process_prepare(void)
{
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    reserve_closed_streams();
    spare_address_space();
}

/* `ulimit -t` sets both limits alike, and then SIGKILL comes with no SIGXCPU before it. */
static void ask_for_notice_of_cpu_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CPU, &limit) != 0 || limit.rlim_max == RLIM_INFINITY ||
        limit.rlim_cur < limit.rlim_max || limit.rlim_max < 2)
        return;
    const rlim_t notice = 1 + limit.rlim_max / 20;
    limit.rlim_cur -= notice < MOST_SECONDS_TO_SAVE ? notice : MOST_SECONDS_TO_SAVE;
    setrlimit(RLIMIT_CPU, &limit);
}

static void note_signal(int number)
{
    caught_signal = number;
}

static bool is_ignored(int number)
{
    struct sigaction present;
    return sigaction(number, NULL, &present) == 0 && present.sa_handler == SIG_IGN;
}

/* A second Ctrl-C does not wait for the checkpoint. A second of the others does, since schedulers
 * and wrappers send them more than once. */
void process_catch_signals(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    static const int unless_ignored[] = {SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU, 0}; /* as by nohup */
    for (const int *number = unless_ignored; *number; number++)
        if (!is_ignored(*number))
            sigaction(*number, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_flags |= isatty(STDERR_FILENO) ? SA_RESETHAND : 0;
    sigaction(SIGINT, &action, NULL);
    ask_for_notice_of_cpu_limit();
}

int process_caught_signal(void)
{
    return caught_signal;
}

void process_restart(char **argv)
{
    if (CPU_COUNT(&starting_cpus) > 0)
        sched_setaffinity(0, sizeof starting_cpus, &starting_cpus);
    execvp(argv[0], argv);
}
