/* Measures the machine: lists its devices, and probes what the cache does not know of each. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devices/calibration/cache.h"
#include "devices/calibration/machine_file.h"
#include "devices/cpu/cpu.h"
#include "devices/helper/helper.h"
#include "devices/helper/protocol.h"
#include "meson/kernels/signature.h"
#include "support/common.h"

struct measurement {
    const struct machine_request *request;
    struct helper helper;
    struct probe_listing listing;
    orch_warnings *warnings;
};

static void keep_reason(char reason[REASON_BYTES], const char *message)
{
    snprintf(reason, REASON_BYTES, "%.*s", REASON_BYTES - 1, message);
}

/* A failure from an earlier time counts as not known, so the cache never holds one against a
 * device. */
static bool is_known(const struct machine_device *device, struct probe_step step)
{
    if (step.subject == SUBJECT_MEMORY)
        return device->bandwidth_gbs > 0;
    const struct tier_figures *figures = &device->tiers[step.tier];
    return step.subject == SUBJECT_FUNCTIONS ? figures->transcendentals : figures->ok;
}

static void note_success(struct machine_device *device, struct probe_step step,
                         const struct probe_answer *answer)
{
    struct tier_figures *figures = &device->tiers[step.tier];
    if (step.subject == SUBJECT_OPEN && !device->capabilities.is_host) {
        device->memory_free_bytes = answer->memory_free_bytes;
    } else if (step.subject == SUBJECT_MEMORY) {
        device->bandwidth_gbs = answer->rate;
        device->bandwidth_spread = answer->spread;
        device->launch_us = 1e6 * answer->launch_seconds;
    } else if (step.subject == SUBJECT_ARITHMETIC) {
        figures->ok = true;
        figures->gflops = answer->rate;
        figures->gflops_spread = answer->spread;
        figures->digits = answer->digits;
        figures->reason[0] = '\0';
    } else if (step.subject == SUBJECT_FUNCTIONS) {
        figures->transcendentals = true;
        figures->transcendental_digits = answer->digits;
        figures->transcendentals_reason[0] = '\0';
    }
}

/* A device that was lost to the helper's process is not lost to the user: only the cause counts. */
static const char *cause_of(const orch_error *error)
{
    return error->message + error->cause;
}

/* Returns the steps that there is now no use in taking. */
static long note_failure(struct measurement *measurement, struct machine_device *device,
                         struct probe_step step, const char *reason)
{
    struct tier_figures *figures = &device->tiers[step.tier];
    const char *tier = tier_name(step.tier);
    long useless = 0;
    if (step.subject == SUBJECT_OPEN) {
        keep_reason(device->unusable, reason);
        useless = -1;
    } else if (step.subject == SUBJECT_MEMORY) {
        orch_warn(measurement->warnings, "%s (%s) failed the memory probe: %s", device->id,
                  device->name, reason);
    } else if (step.subject == SUBJECT_FUNCTIONS) {
        keep_reason(figures->transcendentals_reason, reason);
        orch_warn(measurement->warnings, "%s (%s) has no working exp and log in %s: %s", device->id,
                  device->name, tier, reason);
    } else {
        keep_reason(figures->reason, reason);
        orch_warn(measurement->warnings, "%s (%s) cannot be used in %s: %s", device->id,
                  device->name, tier, reason);
        for (int index = 0; index < STEP_COUNT; index++)
            if (probe_step(index).subject == SUBJECT_FUNCTIONS &&
                probe_step(index).tier == step.tier)
                useless |= 1L << index;
    }
    return useless;
}

/* Runs the helper once, which takes the steps up to the first failure off those that are wanted. */
static status run_steps(struct measurement *measurement, struct machine_device *device,
                        long *wanted, orch_error *error)
{
    char threads[16], steps[24];
    snprintf(threads, sizeof threads, "%d", device->threads);
    snprintf(steps, sizeof steps, "%ld", *wanted);
    const char *thorough = measurement->request->thorough ? "1" : "0";
    struct helper helper = measurement->helper;
    if (strncmp(device->id, "opencl", strlen("opencl")) == 0)
        helper.deadline *= 5; /* each step compiles its kernels first */
    TRY(helper_start(&helper, (const char *[]){device->id, threads, thorough, steps, NULL}, error));
    for (int index = 0; index < STEP_COUNT; index++) {
        const struct probe_step step = probe_step(index);
        if (step.subject != SUBJECT_OPEN && !(*wanted >> index & 1))
            continue;
        *wanted &= ~(1L << index);
        struct probe_answer answer;
        const status heard = helper_receive(&helper, &answer, sizeof answer, error);
        if (heard == STATUS_SYSTEM_FAILED)
            return heard;
        if (heard != STATUS_OK || answer.outcome != STATUS_OK) {
            const orch_error *reason = heard == STATUS_OK ? &answer.error : error;
            *wanted &= ~note_failure(measurement, device, step, cause_of(reason));
            error->message[0] = '\0';
            break;
        }
        note_success(device, step, &answer);
    }
    helper_stop(&helper);
    return STATUS_OK;
}

static struct cache_key key_of(const struct device_description *description)
{
    struct cache_key key;
    snprintf(key.device, sizeof key.device, "%s/%s/%d/%d/%d/%d/%d", description->name,
             description->bus_id, description->compute_capability, description->multiprocessors,
             description->driver_ratio, description->threads, (int)description->target);
    snprintf(key.software, sizeof key.software, "driver %d%s, probe %ld, kernels %s",
             description->driver_version, description->driver, PROBE_PROTOCOL, kernel_signature);
    return key;
}

/* What discovery says is always fresh: a card's number and place can change under a cache entry. */
static void describe(const struct device_description *description, struct machine_device *device)
{
    snprintf(device->id, sizeof device->id, "%s", description->id);
    snprintf(device->name, sizeof device->name, "%s", description->name);
    snprintf(device->bus_id, sizeof device->bus_id, "%s", description->bus_id);
    keep_reason(device->unusable, description->unusable);
    device->capabilities = description->capabilities;
    device->threads = description->threads;
    device->memory_bytes = (double)description->memory_bytes;
    if (description->capabilities.is_host)
        return;
    device->site = description->site;
    device->compute_capability = description->compute_capability;
    device->driver_version = description->driver_version;
    memcpy(device->driver, description->driver, sizeof device->driver);
    device->driver_throttle_ratio =
        description->driver_ratio > 0 ? (double)description->driver_ratio : NAN;
}

static void conclude(struct measurement *measurement, struct machine_device *device)
{
    const struct tier_figures *narrow = &device->tiers[TIER_F32], *wide = &device->tiers[TIER_F64];
    if (*device->unusable) {
        orch_warn(measurement->warnings, "%s (%s) cannot be used: %s", device->id, device->name,
                  device->unusable);
        for (int tier = 0; tier < ARITHMETIC_TIERS; tier++)
            device->tiers[tier] = machine_device_unknown().tiers[tier];
    }
    device->throttle_ratio = narrow->gflops / wide->gflops;
    device->throttle_spread = hypot(narrow->gflops_spread, wide->gflops_spread);
}

static status measure_device(struct measurement *measurement,
                             const struct device_description *description,
                             struct machine_device *device, orch_error *error)
{
    const struct cache_key key = key_of(description);
    if (measurement->request->recalibrate || measurement->request->thorough ||
        !cache_load(&key, device))
        *device = machine_device_unknown();
    describe(description, device);

    long wanted = 0;
    for (int index = 1; index < STEP_COUNT && !*device->unusable; index++)
        wanted |= (long)!is_known(device, probe_step(index)) << index;
    const bool probed = wanted != 0;
    /* A card is opened even when all its figures are known, to see what is free on it now. */
    wanted |= !device->capabilities.is_host && !*device->unusable;
    while (wanted)
        TRY(run_steps(measurement, device, &wanted, error));
    conclude(measurement, device);
    device->cached = !probed && !*device->unusable;
    if (probed && !*device->unusable)
        cache_store(&key, device);
    return STATUS_OK;
}

static bool is_listed(const char *list, const struct device_description *description)
{
    return device_is_listed(description->id, description->bus_id, list);
}

static bool wants_cards(const char *list)
{
    bool wanted = !list;
    for (struct list_name name; next_name(&list, &name);)
        wanted |= !device_is_listed("cpu", "", name.text);
    return wanted;
}

/* Even starting a bad driver can crash or hang, so the helper lists the cards too. */
static status list_devices(struct measurement *measurement, orch_error *error)
{
    struct probe_listing *listing = &measurement->listing;
    if (wants_cards(measurement->request->devices)) {
        struct helper helper = measurement->helper;
        helper.deadline *= 2; /* the driver starts every card */
        TRY(helper_start(&helper, (const char *[]){"list", NULL}, error));
        const status heard = helper_receive(&helper, listing, sizeof *listing, error);
        helper_stop(&helper);
        if (heard == STATUS_OK) {
            *error = listing->error;
            return listing->outcome;
        }
        if (heard != STATUS_DEVICE_LOST)
            return heard;
        listing->inventory = (struct inventory){.cards_missed = true};
        snprintf(listing->inventory.note, sizeof listing->inventory.note,
                 "no GPU is used, because while listing them %.200s; check the driver with "
                 "nvidia-smi",
                 error->message);
        error->message[0] = '\0';
    }
    listing->inventory.count = 1;
    return cpu_describe(CPU_WHOLE, &listing->inventory.devices[0], error);
}

/* A device that is there but unusable is not refused here: the machine says why it is. */
static status check_names(const char *list, const struct inventory *inventory, orch_error *error)
{
    for (struct list_name name; next_name(&list, &name);) {
        bool present = false;
        for (int i = 0; i < inventory->count; i++)
            present |= is_listed(name.text, &inventory->devices[i]);
        if (!present)
            TRY(device_resolve(inventory, name.text, &(struct device_description){0}, error));
    }
    return STATUS_OK;
}

static status measure_all(struct measurement *measurement, struct machine *machine,
                          orch_error *error)
{
    const struct machine_request *request = measurement->request;
    struct inventory *inventory = &measurement->listing.inventory;
    TRY(helper_prepare(&measurement->helper, request->probe_program, request->deadline, error));
    TRY(list_devices(measurement, error));
    if (!request->lost_devices) /* a lost card may have left the bus */
        TRY(check_names(request->devices, inventory, error));
    memcpy(machine->note, inventory->note, sizeof machine->note);
    if (inventory->cards_missed)
        orch_warn(measurement->warnings, "%s", inventory->note);

    machine->devices = calloc(MAX_CARDS + 1, sizeof *machine->devices);
    if (!machine->devices)
        return OUT_OF_MEMORY(error);
    for (int i = 0; i < inventory->count; i++) {
        struct device_description *description = &inventory->devices[i];
        const bool cpu = description->capabilities.is_host;
        if (cpu && request->threads > 0)
            description->threads = request->threads;
        const bool by_default = !description->capabilities.named_only || request->everything ||
                                is_listed(request->also, description);
        const bool asked_for = (!request->devices && by_default) ||
                               is_listed(request->devices, description) ||
                               (cpu && !request->named_only);
        if (asked_for && (cpu || !is_listed(request->lost_devices, description)))
            TRY(measure_device(measurement, description, &machine->devices[machine->count++],
                               error));
    }
    return STATUS_OK;
}

status machine_measure(const struct machine_request *request, struct machine *machine,
                       orch_warnings *warnings, orch_error *error)
{
    *machine = (struct machine){0};
    struct measurement measurement = {.request = request, .warnings = warnings};
    return measure_all(&measurement, machine, error);
}
