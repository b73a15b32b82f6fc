#include "devices/registry/discovery.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "devices/cpu/cpu.h"
#include "devices/cuda/cards.h"
#include "devices/opencl/cards.h"
#include "devices/topology.h"
#include "support/common.h"
#include "support/text.h"

/* The registry, in the order in which devices are listed. The host comes last. */
static const struct backend *const backends[] = {&cuda_backend, &opencl_backend, &cpu_backend};

status devices_discover(enum discovery_depth depth, struct inventory *inventory, orch_error *error)
{
    memset(inventory, 0, sizeof *inventory);
    double deadline = 0;
    TRY(device_default_deadline(&deadline, error));
    for (int index = 0; index < COUNT_OF(backends); index++)
        TRY(backends[index]->list(depth, deadline, inventory, error));

    hwloc_topology_t topology = NULL;
    TRY(topology_load(NULL, TOPOLOGY_CARDS, &topology, error));
    topology_find_sites(topology, inventory->devices, inventory->count - 1);
    if (!getenv("CUDA_VISIBLE_DEVICES"))
        topology_note_missed_cards(topology, inventory);
    hwloc_topology_destroy(topology);
    return STATUS_OK;
}

static bool has_id(const struct backend *backend, const char *id, int *number)
{
    const size_t length = strlen(backend->name);
    if (strncmp(id, backend->name, length) != 0)
        return false;
    *number = NO_NUMBER;
    if (id[length] != ':' || !isdigit((unsigned char)id[length + 1]))
        return !id[length] && backend->typical.is_host;
    char *end = NULL;
    const long value = strtol(id + length + 1, &end, 10);
    *number = (int)value;
    return !*end && value < (backend->parts ? backend->parts : MAX_CARDS);
}

/* NULL if no back end has ids of that form. */
static const struct backend *backend_of(const char *id, int *number)
{
    for (int index = 0; index < COUNT_OF(backends); index++)
        if (has_id(backends[index], id, number))
            return backends[index];
    return NULL;
}

bool device_typical_capabilities(const char *id, struct capabilities *capabilities)
{
    int number = 0;
    const struct backend *backend = backend_of(id, &number);
    if (backend)
        *capabilities = backend->typical;
    return backend != NULL;
}

static bool same_bus_id(const char *first, const char *second)
{
    const int64_t address = bus_address(first);
    return address >= 0 && address == bus_address(second);
}

static status no_such_device(const struct inventory *inventory, const char *name, orch_error *error)
{
    struct text cards = {0};
    for (int index = 0; index < inventory->count; index++) {
        const struct device_description *card = &inventory->devices[index];
        if (!card->capabilities.is_host)
            text_add(&cards, "%s (%s%s%s), ", card->id, card->name, *card->bus_id ? ", " : "",
                     card->bus_id);
    }
    const bool explain =
        *inventory->note && strncmp(name, cpu_backend.name, strlen(cpu_backend.name)) != 0;
    error_set(error, "there is no device \"%s\"; choose from %scpu, cpu:0 and cpu:1%s%s%s", name,
              text_string(&cards), explain ? " (" : "", explain ? inventory->note : "",
              explain ? ")" : "");
    text_free(&cards);
    return STATUS_BAD_INPUT;
}

status device_resolve(const struct inventory *inventory, const char *name,
                      struct device_description *description, orch_error *error)
{
    int number = 0;
    const struct backend *backend = backend_of(name, &number);
    if (backend && backend->describe)
        return backend->describe(number, description, error);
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

status device_runtime_name(const char *id, char name[16], orch_error *error)
{
    struct inventory inventory;
    struct device_description card;
    TRY(devices_discover(DISCOVER_QUICKLY, &inventory, error));
    TRY(device_resolve(&inventory, id, &card, error));
    memcpy(name, card.runtime_name, sizeof card.runtime_name);
    return STATUS_OK;
}

status device_open(const char *id, const struct device_options *options, struct device **device,
                   orch_error *error)
{
    *device = NULL;
    struct device_options resolved = options ? *options : (struct device_options){0};
    if (resolved.deadline <= 0)
        TRY(device_default_deadline(&resolved.deadline, error));

    int number = 0;
    const struct backend *backend = backend_of(id, &number);
    if (!backend)
        return FAIL(error, STATUS_BAD_INPUT, "there is no device \"%s\"", id);
    return backend->open(number, &resolved, device, error);
}

bool devices_run_errand(const char *name, char **arguments)
{
    for (int index = 0; index < COUNT_OF(backends); index++)
        if (backends[index]->run_errand && strcmp(backends[index]->name, name) == 0)
            return backends[index]->run_errand(arguments);
    return false;
}

void device_close(struct device *device)
{
    if (device)
        device->ops->close(device);
}
