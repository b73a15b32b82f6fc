#include "devices/helper/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "devices/companion.h"
#include "devices/deadline.h"
#include "devices/helper/built_probe.h"
#include "devices/helper/protocol.h"
#include "support/common.h"

enum { MAX_ARGUMENTS = 8, DEFAULT_DEADLINE = 15, PARTING_SECONDS = 2 };

status helper_prepare(struct helper *helper, const char *program, double deadline,
                      orch_error *error)
{
    *helper = (struct helper){.deadline = deadline};
    if (deadline <= 0) {
        /* One probe is many waits, so it never gets less time than the user allows a single one. */
        double wait = 0;
        TRY(device_default_deadline(&wait, error));
        const char *setting = getenv("ORCHESTRATE_DEADLINE");
        helper->deadline = fmax(DEFAULT_DEADLINE, setting && *setting ? wait : 0);
        helper->start_seconds = 2 * deadline_for_starting(wait); /* the driver, then a context */
    }
    if (program)
        snprintf(helper->program, sizeof helper->program, "%s", program);
    else if (!companion_find("orchestrate-probe", BUILT_PROBE, helper->program))
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "cannot find the helper program orchestrate-probe. It belongs beside this "
                    "program or in ../libexec; build or install again.");
    return STATUS_OK;
}

/* In a process group of its own, and deaf to what a batch system sends to all of a job, so that
 * a request to stop is not taken for a device's crash. It has no standard output, which belongs to
 * the result. Returns an errno value. */
static int spawn(struct helper *helper, char *const arguments[], int answers)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, answers, ANSWER_DESCRIPTOR);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    static const int requests[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    sigset_t blocked;
    sigemptyset(&blocked);
    for (int index = 0; index < COUNT_OF(requests); index++)
        sigaddset(&blocked, requests[index]);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    const int failure =
        posix_spawn(&helper->process, helper->program, &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

status helper_start(struct helper *helper, const char *const arguments[], orch_error *error)
{
    char protocol[24];
    snprintf(protocol, sizeof protocol, "%ld", PROBE_PROTOCOL);
    char *all[MAX_ARGUMENTS + 1] = {helper->program, protocol};
    for (int i = 0; i + 2 < MAX_ARGUMENTS && arguments[i]; i++)
        all[i + 2] = (char *)arguments[i];

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(error, STATUS_SYSTEM_FAILED, "cannot make a pipe: %s", strerror(errno));
    const int failure = spawn(helper, all, ends[1]);
    close(ends[1]);
    helper->answers = ends[0];
    helper->has_answered = false;
    if (!failure)
        return STATUS_OK;
    close(ends[0]);
    helper->process = 0;
    return FAIL(error, STATUS_SYSTEM_FAILED, "cannot run the helper program %s: %s",
                helper->program, strerror(failure));
}

static bool ends_within(pid_t process, double seconds, int *ending)
{
    for (const double limit = wall_seconds() + seconds; waitpid(process, ending, WNOHANG) == 0;) {
        if (wall_seconds() >= limit)
            return false;
        poll(NULL, 0, 1);
    }
    return true;
}

/* A process that is stuck inside a driver outlasts even SIGKILL, and is left behind. */
static int finish(struct helper *helper, double seconds)
{
    int ending = 0;
    if (!ends_within(helper->process, seconds, &ending)) {
        kill(-helper->process, SIGKILL);
        ends_within(helper->process, PARTING_SECONDS, &ending);
    }
    close(helper->answers);
    helper->process = 0;
    return ending;
}

static status explain_silence(struct helper *helper, orch_error *error)
{
    const int ending = finish(helper, PARTING_SECONDS);
    if (WIFSIGNALED(ending))
        return FAIL(error, STATUS_DEVICE_LOST, "the probe crashed (%s)",
                    strsignal(WTERMSIG(ending)));
    if (WEXITSTATUS(ending) == EXIT_WRONG_PROTOCOL)
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "the helper program %s is from another build; build or install again",
                    helper->program);
    return FAIL(error, STATUS_DEVICE_LOST, "the probe ended with status %d and no answer",
                WEXITSTATUS(ending));
}

status helper_receive(struct helper *helper, void *answer, size_t bytes, orch_error *error)
{
    const double seconds = helper->deadline + (helper->has_answered ? 0 : helper->start_seconds);
    const double limit = wall_seconds() + seconds;
    for (size_t received = 0; received < bytes;) {
        const double left = limit - wall_seconds();
        struct pollfd channel = {.fd = helper->answers, .events = POLLIN};
        if (poll(&channel, 1, (int)(1e3 * fmax(0, fmin(left, 60)))) > 0) {
            const ssize_t got = read(channel.fd, (char *)answer + received, bytes - received);
            if (got <= 0)
                return explain_silence(helper, error);
            received += (size_t)got;
        } else if (left <= 0) {
            finish(helper, 0);
            return FAIL(error, STATUS_DEVICE_LOST, "the probe hung, and was stopped after %g s",
                        seconds);
        }
    }
    helper->has_answered = true;
    return STATUS_OK;
}

void helper_stop(struct helper *helper)
{
    if (helper->process)
        finish(helper, PARTING_SECONDS);
}
