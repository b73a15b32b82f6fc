/* orchestrate-probe: the process in which devices are listed and probed, so that a driver that
 * crashes or hangs takes nothing else with it. See devices/helper/protocol.h. */
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "devices/calibration/probe/probes.h"
#include "support/float_mode.h"

static bool send_answer(const void *answer, size_t bytes)
{
    return write(ANSWER_DESCRIPTOR, answer, bytes) == (ssize_t)bytes;
}

static bool list_devices(void)
{
    struct probe_listing listing = {0};
    listing.outcome = devices_discover(DISCOVER_EVERYTHING, &listing.inventory, &listing.error);
    return send_answer(&listing, sizeof listing);
}

static status open_device(const char *id, int threads, struct probe *probe, orch_error *error)
{
    TRY(device_open(id, &(struct device_options){.threads = threads}, &probe->device, error));
    TRY(probe->device->ops->adopt_thread(probe->device, error));
    return probe->device->ops->create_stream(probe->device, &probe->stream, error);
}

static status take_step(const struct probe *probe, struct probe_step step,
                        struct probe_answer *answer)
{
    if (step.subject == SUBJECT_MEMORY)
        return probe_memory(probe, answer);
    if (step.subject == SUBJECT_FUNCTIONS)
        return probe_function_digits(probe, step.tier, answer);
    TRY(probe_arithmetic_digits(probe, step.tier, answer));
    return probe_arithmetic_rate(probe, step.tier, answer);
}

static bool probe_device(const char *id, int threads, bool thorough, long steps)
{
    struct probe probe = {.thorough = thorough};
    struct probe_answer answer = {0};
    answer.outcome = open_device(id, threads, &probe, &answer.error);
    answer.memory_free_bytes = probe.device ? (double)probe.device->memory_free_bytes : 0;
    bool sound = send_answer(&answer, sizeof answer) && answer.outcome == STATUS_OK;
    for (int index = 1; sound && index < STEP_COUNT; index++)
        if (steps >> index & 1) {
            answer = (struct probe_answer){0};
            answer.outcome = take_step(&probe, probe_step(index), &answer);
            sound = send_answer(&answer, sizeof answer) && answer.outcome == STATUS_OK;
        }
    if (probe.device && probe.stream)
        probe.device->ops->destroy_stream(probe.device, probe.stream);
    device_close(probe.device);
    return sound;
}

static long number(const char *text)
{
    return strtol(text, NULL, 10);
}

int main(int count, char **arguments)
{
    if (count < 3 || number(arguments[1]) != PROBE_PROTOCOL) {
        fputs("orchestrate-probe is run by an orchestrate of the same build, not by hand. "
              "Try `orchestrate devices`.\n",
              stderr);
        return EXIT_WRONG_PROTOCOL;
    }
    /* A hung probe must not outlive its parent, and a crash here is a finding, not a core file. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    float_mode_reset();
    mallopt(M_ARENA_MAX, 1); /* under `ulimit -v`, a thread's own would count against the case */

    bool done = false;
    if (strcmp(arguments[2], "list") == 0)
        done = list_devices();
    else if (count == 6)
        done = probe_device(arguments[2], (int)number(arguments[3]), number(arguments[4]),
                            number(arguments[5]));
    else
        done = devices_run_errand(arguments[2], arguments + 3);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
