#include "devices/discovery.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "devices/cpu/cpu.h"
#include "devices/cuda/cards.h"
#include "devices/topology.h"
#include "support/text.h"

static const double default_deadline = 30;

status device_default_deadline(double *deadline, struct error *error)
{
    const char *setting = getenv("ORCHESTRATE_DEADLINE");
    *deadline = default_deadline;
    if (!setting || !*setting)
        return STATUS_OK;
    char *end = NULL;
    *deadline = strtod(setting, &end);
    if (*end || !isfinite(*deadline) || *deadline <= 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "ORCHESTRATE_DEADLINE is \"%s\", but must be a positive number of seconds",
                    setting);
    return STATUS_OK;
}

status devices_discover(enum discovery_depth depth, struct inventory *inventory,
                        struct error *error)
{
    memset(inventory, 0, sizeof *inventory);
    double deadline = 0;
    TRY(device_default_deadline(&deadline, error));
    cuda_list_cards(depth, deadline, inventory);

    hwloc_topology_t topology = NULL;
    TRY(topology_load(NULL, TOPOLOGY_CARDS, &topology, error));
    topology_find_sites(topology, inventory->devices, inventory->count);
    if (!getenv("CUDA_VISIBLE_DEVICES"))
        topology_note_missed_cards(topology, inventory);
    hwloc_topology_destroy(topology);

    TRY(cpu_describe(CPU_WHOLE, &inventory->devices[inventory->count], error));
    inventory->count++;
    return STATUS_OK;
}

static bool names_cpu(const char *name, enum cpu_part *part)
{
    for (int candidate = 0; candidate <= CPU_WHOLE; candidate++)
        if (strcmp(name, cpu_part_id((enum cpu_part)candidate)) == 0) {
            *part = (enum cpu_part)candidate;
            return true;
        }
    return false;
}

static bool names_card(const char *name, int *number)
{
    static const char prefix[] = "cuda:";
    if (strncmp(name, prefix, strlen(prefix)) != 0 || !isdigit((unsigned char)name[strlen(prefix)]))
        return false;
    char *end = NULL;
    const long value = strtol(name + strlen(prefix), &end, 10);
    *number = (int)value;
    return !*end && value < MAX_CARDS;
}

static bool same_bus_id(const char *first, const char *second)
{
    const int64_t address = bus_address(first);
    return address >= 0 && address == bus_address(second);
}

static status no_such_device(const struct inventory *inventory, const char *name,
                             struct error *error)
{
    struct text cards = {0};
    for (int index = 0; index < inventory->count; index++) {
        const struct device_description *card = &inventory->devices[index];
        if (card->kind == DEVICE_CUDA)
            text_add(&cards, "%s (%s, %s), ", card->id, card->name, card->bus_id);
    }
    const bool explain = *inventory->note && strncmp(name, "cpu", 3) != 0;
    error_set(error, "there is no device \"%s\"; choose from %scpu, cpu:0 and cpu:1%s%s%s", name,
              text_string(&cards), explain ? " (" : "", explain ? inventory->note : "",
              explain ? ")" : "");
    text_free(&cards);
    return STATUS_BAD_INPUT;
}

status device_resolve(const struct inventory *inventory, const char *name,
                      struct device_description *description, struct error *error)
{
    enum cpu_part part = CPU_WHOLE;
    if (names_cpu(name, &part))
        return cpu_describe(part, description, error);
    for (int index = 0; index < inventory->count; index++) {
        const struct device_description *card = &inventory->devices[index];
        if (strcmp(name, card->id) != 0 && !same_bus_id(name, card->bus_id))
            continue;
        if (*card->unusable)
            return FAIL(error, STATUS_BAD_INPUT, "%s (%s) cannot be used: %s", card->id, card->name,
                        card->unusable);
        *description = *card;
        return STATUS_OK;
    }
    return no_such_device(inventory, name, error);
}

status device_open(const char *id, const struct device_options *options, struct device **device,
                   struct error *error)
{
    *device = NULL;
    struct device_options resolved = options ? *options : (struct device_options){0};
    if (resolved.deadline <= 0)
        TRY(device_default_deadline(&resolved.deadline, error));

    enum cpu_part part = CPU_WHOLE;
    if (names_cpu(id, &part))
        return cpu_open(part, &resolved, device, error);
    int number = 0;
    if (names_card(id, &number))
        return cuda_open(number, resolved.deadline, device, error);
    return FAIL(error, STATUS_BAD_INPUT, "there is no device \"%s\"", id);
}

void device_close(struct device *device)
{
    if (device)
        device->ops->close(device);
}
