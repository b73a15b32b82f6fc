/* The failures that every kind of device words alike. */
#ifndef DEVICES_FAILURES_H
#define DEVICES_FAILURES_H

#include <stdio.h>

#include "devices/device.h"
#include "support/text.h"

static inline status device_lacks_memory(const struct device *device, size_t bytes,
                                         size_t free_bytes, orch_error *error)
{
    return FAIL(error, STATUS_BAD_INPUT, "%s has too little memory: %s is needed and %s is free",
                device->id, format_bytes((double)bytes).text,
                format_bytes((double)free_bytes).text);
}

static inline status device_lacks_kernel(const struct device *device, const struct module *module,
                                         orch_tier tier, const char *name, orch_error *error)
{
    return FAIL(error, STATUS_SYSTEM_FAILED, "%s: the module %s has no %s kernel %s", device->id,
                module->name, tier_name(tier), name);
}

/* `what` is something whose right value is known. */
static inline status device_is_wrong(const struct device *device, const char *what,
                                     orch_error *error)
{
    error_set(error,
              "%s (%s) got %s wrong, so its results and checks cannot be trusted. Run "
              "`orchestrate selftest`, and choose other --devices",
              device->id, device->name, what);
    snprintf(error->device, sizeof error->device, "%s", device->id);
    snprintf(error->wrong_answer, sizeof error->wrong_answer, "%s", what);
    return STATUS_SYSTEM_FAILED;
}

#endif
