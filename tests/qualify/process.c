#include "tests/qualify/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/common.h"

enum { POLL_MILLISECONDS = 5 };
static const double dying_seconds = 1;

static volatile sig_atomic_t interruptions, latest_signal;

static void note_signal(int number)
{
    latest_signal = number;
    interruptions++;
}

void process_catch_interruptions(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (int index = 0; index < COUNT_OF(numbers); index++)
        if (signal(numbers[index], note_signal) == SIG_IGN)
            signal(numbers[index], SIG_IGN); /* as under nohup */
    signal(SIGCHLD, SIG_DFL);
}

int process_interruption(void)
{
    return latest_signal;
}

/* In a process group of its own, so that its children end with it. Returns an errno value. */
static int spawn(const char *const words[], const char *output_path, const char *errors_path,
                 pid_t *process)
{
    const int flags = O_WRONLY | O_CREAT | O_APPEND;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path, flags, 0666);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors_path, flags, 0666);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int failure =
        posix_spawnp(process, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool ends_by(pid_t process, double deadline, int *ending)
{
    const sig_atomic_t before = interruptions;
    while (waitpid(process, ending, WNOHANG) != process) {
        if (wall_seconds() >= deadline || interruptions != before)
            return false;
        poll(NULL, 0, POLL_MILLISECONDS);
    }
    return true;
}

struct process_result process_run(const char *const words[], const char *output_path,
                                  const char *errors_path, double deadline)
{
    const double start = wall_seconds();
    pid_t process = 0;
    int ending = 0;
    struct process_result result = {ENDING_NOT_STARTED,
                                    spawn(words, output_path, errors_path, &process)};
    if (result.code != 0)
        return result;
    if (ends_by(process, deadline, &ending)) {
        result.ending = WIFEXITED(ending) ? ENDING_EXIT : ENDING_SIGNAL;
        result.code = WIFEXITED(ending) ? WEXITSTATUS(ending) : WTERMSIG(ending);
    } else {
        result.ending = wall_seconds() >= deadline ? ENDING_DEADLINE : ENDING_INTERRUPTED;
        /* A process that is stuck inside a driver outlasts even this, and is left behind. */
        kill(-process, SIGKILL);
        ends_by(process, wall_seconds() + dying_seconds, &ending);
    }
    result.seconds = wall_seconds() - start;
    return result;
}
