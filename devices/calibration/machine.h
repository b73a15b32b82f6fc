/* The measured machine, as plain data. A figure that is not known is NaN, and a text is empty. */
#ifndef DEVICES_CALIBRATION_MACHINE_H
#define DEVICES_CALIBRATION_MACHINE_H

#include <jansson.h>

#include "devices/registry/discovery.h"
#include "support/warnings.h"

enum { REASON_BYTES = 512 };

/* What the probes found of one tier on one device. Spreads are as in struct timing. */
struct tier_figures {
    bool ok;                      /* its arithmetic loads, runs and gives right answers */
    double gflops, gflops_spread; /* in the tier's own operations; a multiply-add is two */
    double digits;
    char reason[REASON_BYTES]; /* why not `ok` */

    bool transcendentals; /* exp and log work too */
    double transcendental_digits;
    char transcendentals_reason[REASON_BYTES];
};

struct machine_device {
    char id[16];    /* as struct device has it */
    char name[128]; /* likewise */
    struct capabilities capabilities;
    char bus_id[32];
    struct card_site site;
    int compute_capability, driver_version; /* a card's, as discovery has them; 0 if not known */
    char driver[96];
    int threads; /* a CPU's; 0 for a GPU, or if not known */

    double memory_bytes;      /* all of it; in a plan's copy, what the run may use */
    double memory_free_bytes; /* a card's, just now and with a context in place; never cached */
    double memory_held_bytes; /* about, by other programs; only a plan sets it */
    double bandwidth_gbs, bandwidth_spread; /* in place: the bytes read plus those written */
    double launch_us;
    double throttle_ratio, throttle_spread; /* FP64 time over FP32 time */
    double driver_throttle_ratio;           /* what the driver claims */
    struct tier_figures tiers[ARITHMETIC_TIERS];

    /* Why nothing can run on it, with the remedy. If so, no tier is `ok`. */
    char unusable[REASON_BYTES];
    bool cached; /* nothing had to be probed this time */
};

static inline const struct tier_figures *device_figures(const struct machine_device *device,
                                                        orch_tier tier)
{
    return &device->tiers[tier_arithmetic(tier)];
}

/* The GPUs in bus order, then `cpu`. All zeros is an empty machine. */
struct machine {
    struct machine_device *devices;
    int count;
    char source[REASON_BYTES]; /* a machine file's word on where its figures come from */
    char note[768];            /* why cards are or may be missing */
};

/* All zeros asks for every device, through the cache. */
struct machine_request {
    const char *devices;       /* comma-separated, as --devices: measure these and the CPU */
    const char *also;          /* likewise, for where `devices` is NULL: `named_only` ones to add */
    bool everything;           /* add all of those */
    const char *lost_devices;  /* likewise: leave these out */
    const char *probe_program; /* NULL: beside the running program, or beside the library */
    int threads;               /* as --threads */
    bool named_only;           /* not the CPU, unless it is among `devices` */
    bool recalibrate;          /* do not read the cache */
    bool thorough;             /* time for longer, as a benchmark should; reads no cache either */
    double deadline;           /* seconds that one probe may take; 0 for the default */
};

/* Probes in a helper program, so that a device that crashes or hangs costs only the capability that
 * was being probed, which gets a reason and a warning. STATUS_BAD_INPUT for a device that is
 * absent; STATUS_SYSTEM_FAILED if the helper cannot be run. Free the machine in any case. */
status machine_measure(const struct machine_request *request, struct machine *machine,
                       orch_warnings *warnings, orch_error *error);

/* A machine file. STATUS_BAD_INPUT names the file and the key. Free the machine in any case. */
status machine_read(const char *path, struct machine *machine, orch_error *error);

/* The "devices" array of a machine file, which the caller owns. */
json_t *machine_devices_json(const struct machine *machine);

void machine_free(struct machine *machine);

/* Copies out the device with that id or bus id. `cpu:0` and `cpu:1` are `cpu` with half its threads
 * and rates; its memory is common to both. STATUS_BAD_INPUT lists the devices that there are. */
status machine_find(const struct machine *machine, const char *name, struct machine_device *device,
                    orch_error *error);

/* Whether lanes on the two draw on one memory: a card named twice, or the CPU's halves. */
bool machine_same_memory(const struct machine_device *first, const struct machine_device *second);

/* Whether a comma-separated list, which may be NULL, names the device or one of its halves. */
bool device_is_listed(const char *id, const char *bus_id, const char *list);

/* Takes the next name, in lower case, off a comma-separated list, which may be NULL. False at its
 * end. */
struct list_name {
    char text[64];
};
bool next_name(const char **list, struct list_name *name);

/* Whether its timings scattered so widely that other work must have been running. */
bool machine_device_was_busy(const struct machine_device *device);

/* An estimate, for a machine on which nothing can be timed: the items a second of a kernel that
 * moves so many values (read plus written) and does so many operations (a multiply-add is one) for
 * each. */
double machine_estimate_rate(const struct machine_device *device, orch_tier tier, double values,
                             double operations);

#endif
