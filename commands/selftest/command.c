/* `orchestrate selftest`: the probes, then each device's kernels, libraries and rates, then
 * links. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "commands/hardware/hardware.h"
#include "commands/selftest/selftest.h"
#include "support/common.h"
#include "support/numbers.h"

struct selftest {
    struct checklist checklist;
    struct tested_device tested[MAX_CARDS + 1];
    int count;
};

static void record_probe(struct checklist *checklist, const struct machine_device *device,
                         orch_tier tier)
{
    const struct tier_figures *figures = &device->tiers[tier];
    char name[64];
    snprintf(name, sizeof name, "probe %s", tier_name(tier));
    orch_error detail;
    if (!figures->ok)
        error_set(&detail, "%s", figures->reason);
    else if (!figures->transcendentals)
        error_set(&detail, "exp and log: %s", figures->transcendentals_reason);
    else
        error_set(&detail, "%.1f digits at %.1f GFLOP/s; exp and log, %.1f digits", figures->digits,
                  figures->gflops, figures->transcendental_digits);
    checklist_add(checklist, device->id, name,
                  figures->transcendentals ? CHECK_PASSED : CHECK_FAILED, detail.message);
}

static void record_probes(struct checklist *checklist, const struct machine_device *device)
{
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++)
        record_probe(checklist, device, tier);
    const bool failed = isnan(device->bandwidth_gbs);
    char detail[64] = "see the warning";
    if (!failed)
        snprintf(detail, sizeof detail, "%.1f GB/s in place", device->bandwidth_gbs);
    checklist_add(checklist, device->id, "probe memory", failed ? CHECK_FAILED : CHECK_PASSED,
                  detail);
}

static status test_device(struct tested_device *tested)
{
    struct device *device = tested->device;
    orch_error error;
    status result = device->ops->adopt_thread(device, &error);
    if (result == STATUS_OK)
        result = device->ops->create_stream(device, &tested->stream, &error);
    if (result != STATUS_OK)
        return checklist_settle(tested->checklist, device->id, "open", result, &error);
    TRY(selftest_kernels(tested));
    TRY(selftest_libraries(tested));
    return selftest_rates(tested);
}

/* A thread of its own, because the device binds it to its cores. */
static void *test_device_on_thread(void *context)
{
    struct tested_device *tested = context;
    const locale_t previous = c_locale_enter();
    if (test_device(tested) != STATUS_OK)
        checklist_add(tested->checklist, tested->device->id, "the rest", CHECK_SKIPPED,
                      "the device is lost");
    tested->device->ops->destroy_stream(tested->device, tested->stream);
    c_locale_leave(previous);
    return NULL;
}

static void check_device(struct selftest *selftest, const struct machine_device *figures)
{
    struct checklist *checklist = &selftest->checklist;
    if (*figures->unusable) {
        checklist_add(checklist, figures->id, "open", CHECK_FAILED, figures->unusable);
        return;
    }
    record_probes(checklist, figures);
    struct tested_device *tested = &selftest->tested[selftest->count];
    *tested = (struct tested_device){checklist, figures};
    orch_error error;
    const struct device_options options = {.threads = figures->threads, .all_cores = true};
    if (device_open(figures->id, &options, &tested->device, &error) != STATUS_OK) {
        checklist_add(checklist, figures->id, "open", CHECK_FAILED, error.message);
        return;
    }
    selftest->count++;
    pthread_t thread;
    if (pthread_create(&thread, NULL, test_device_on_thread, tested) == 0)
        pthread_join(thread, NULL);
    else
        checklist_add(checklist, figures->id, "open", CHECK_FAILED, "cannot start a thread");
}

/* A card with no other is linked to itself, which still exercises NCCL; so is a lone CPU. */
static void check_links(struct selftest *selftest)
{
    int cards = 0;
    for (int i = 0; i < selftest->count; i++)
        cards += !selftest->tested[i].device->capabilities.is_host;
    for (int i = 0; i < selftest->count; i++)
        for (int j = 0; j < selftest->count; j++) {
            struct device *from = selftest->tested[i].device;
            struct device *to = selftest->tested[j].device;
            const bool alone = cards == !from->capabilities.is_host;
            if ((i != j || alone) && !device_is_lost(from) && !device_is_lost(to))
                selftest_links(&selftest->checklist, from, to);
        }
}

/* As in a container that was started without its GPU. */
static void require_a_card(struct checklist *checklist, const struct machine *machine)
{
    for (int i = 0; i < machine->count; i++)
        if (!machine->devices[i].capabilities.is_host)
            return;
    checklist_add(checklist, "GPUs", "present", CHECK_FAILED,
                  "there is none, which --strict allows only with --devices cpu");
}

static status check_machine(struct command *command, const struct machine *machine,
                            const void *context)
{
    const double *began = context;
    struct selftest selftest = {
        .checklist = {&command->text, json_array(), command->request.options.strict}};
    json_object_set_new(command->json, "checks", selftest.checklist.checks);
    json_object_set_new(command->json, "devices", machine_devices_json(machine));
    for (int i = 0; i < machine->count; i++) {
        text_add(&command->text, "%s  %s\n", machine->devices[i].id, machine->devices[i].name);
        check_device(&selftest, &machine->devices[i]);
        text_add(&command->text, "\n");
    }
    check_links(&selftest);
    if (HAVE_CUDA && selftest.checklist.strict && !command->request.options.devices)
        require_a_card(&selftest.checklist, machine);
    for (int i = 0; i < selftest.count; i++)
        device_close(selftest.tested[i].device);

    const int *counts = selftest.checklist.counts;
    if (*machine->note)
        text_add(&command->text, "\nGPUs: %s\n", machine->note);
    text_add(&command->text, "\n%d passed, %d slow, %d skipped and %d failed, in %s.\n",
             counts[CHECK_PASSED], counts[CHECK_SLOW], counts[CHECK_SKIPPED], counts[CHECK_FAILED],
             format_duration(wall_seconds() - *began).text);
    json_object_set_new(command->json, "status",
                        json_string(counts[CHECK_FAILED] ? "failed" : "ok"));
    if (counts[CHECK_FAILED])
        return FAIL(&command->error, STATUS_CHECK_FAILED, "%d of the self-test's checks failed",
                    counts[CHECK_FAILED]);
    return STATUS_OK;
}

status command_selftest(struct command *command)
{
    const double began = wall_seconds();
    return hardware_show(command, AFRESH, check_machine, &began);
}
