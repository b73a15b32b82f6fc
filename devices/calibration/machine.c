#include "devices/calibration/machine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devices/topology.h"
#include "support/common.h"
#include "support/spelling.h"
#include "support/text.h"

void machine_free(struct machine *machine)
{
    free(machine->devices);
    *machine = (struct machine){0};
}

bool next_name(const char **list, struct list_name *name)
{
    if (!*list)
        return false;
    const char *start = *list + strspn(*list, " ");
    size_t length = strcspn(start, ",");
    *list = start[length] ? start + length + 1 : NULL;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    *name = (struct list_name){0};
    for (size_t i = 0; i < MIN(length, sizeof name->text - 1); i++)
        name->text[i] = lower_case(start[i]);
    return true;
}

static bool is_called(const char *id, const char *bus_id, const char *name)
{
    if (strcmp(name, "cpu:0") == 0 || strcmp(name, "cpu:1") == 0)
        name = "cpu";
    return strcmp(name, id) == 0 ||
           (bus_address(name) >= 0 && bus_address(name) == bus_address(bus_id));
}

bool device_is_listed(const char *id, const char *bus_id, const char *list)
{
    for (struct list_name name; next_name(&list, &name);)
        if (is_called(id, bus_id, name.text))
            return true;
    return false;
}

static void halve(struct machine_device *cpu, const char *id)
{
    snprintf(cpu->id, sizeof cpu->id, "%s", id);
    if (cpu->threads > 0)
        cpu->threads = MAX(1, (cpu->threads + (strcmp(id, "cpu:0") == 0)) / 2);
    cpu->bandwidth_gbs /= 2;
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++)
        cpu->tiers[tier].gflops /= 2;
}

status machine_find(const struct machine *machine, const char *name, struct machine_device *device,
                    orch_error *error)
{
    for (int i = 0; i < machine->count; i++)
        if (is_called(machine->devices[i].id, machine->devices[i].bus_id, name)) {
            *device = machine->devices[i];
            if (device->capabilities.is_host && strcmp(name, device->id) != 0)
                halve(device, name);
            return STATUS_OK;
        }
    struct text choices = {0};
    for (int i = 0; i < machine->count; i++) {
        const struct machine_device *known = &machine->devices[i];
        if (known->capabilities.is_host)
            text_add(&choices, "%scpu, cpu:0, cpu:1", i ? ", " : "");
        else
            text_add(&choices, "%s%s (%s)", i ? ", " : "", known->id, known->name);
    }
    error_set(error, "there is no device \"%s\"; choose from %s", name, text_string(&choices));
    text_free(&choices);
    return STATUS_BAD_INPUT;
}

bool machine_same_memory(const struct machine_device *first, const struct machine_device *second)
{
    return strcmp(first->id, second->id) == 0 ||
           (*first->bus_id && strcasecmp(first->bus_id, second->bus_id) == 0) ||
           (first->capabilities.is_host && second->capabilities.is_host);
}

bool machine_device_was_busy(const struct machine_device *device)
{
    double spread = device->bandwidth_spread;
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++)
        spread = fmax(spread, device->tiers[tier].gflops_spread);
    return spread > 0.5;
}

double machine_estimate_rate(const struct machine_device *device, orch_tier tier, double values,
                             double operations)
{
    /* fmax ignores a bandwidth that is not known. */
    const struct tier_figures *figures = device_figures(device, tier);
    const double computing = 2 * operations / figures->gflops;
    const double moving = values * (double)tier_packed_bytes(tier) / device->bandwidth_gbs;
    return figures->ok ? 1e9 / fmax(computing, moving) : 0;
}
