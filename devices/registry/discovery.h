/* Which devices this machine has, what they are called, and how to open one. Nothing here measures
 * speed or runs a kernel. */
#ifndef DEVICES_REGISTRY_DISCOVERY_H
#define DEVICES_REGISTRY_DISCOVERY_H

#include "devices/deadline.h"
#include "devices/description.h"

/* A missing or broken driver is no failure: it leaves a note and a list without cards. */
status devices_discover(enum discovery_depth depth, struct inventory *inventory, orch_error *error);

/* The device that a user means by "cuda:N", "opencl:N", a PCI bus id, "cpu", "cpu:0" or "cpu:1". A
 * half of the CPU has half its threads and memory. One that is absent or unusable is
 * STATUS_BAD_INPUT. */
status device_resolve(const struct inventory *inventory, const char *name,
                      struct device_description *description, orch_error *error);

/* A card's `runtime_name`, by its id. */
status device_runtime_name(const char *id, char name[16], orch_error *error);

/* The capabilities that are typical of devices with such an id, for one that cannot be asked. False
 * if no back end has ids of that form. */
bool device_typical_capabilities(const char *id, struct capabilities *capabilities);

/* Opens a device by the id in its description; `options` may be NULL. An id that names nothing is
 * STATUS_BAD_INPUT. A device may be open several times at once. */
status device_open(const char *id, const struct device_options *options, struct device **device,
                   orch_error *error);

/* In the helper program: has the back end of that name do what it asked for. */
bool devices_run_errand(const char *name, char **arguments);

/* Whatever was made on the device must have been released. Closing NULL does nothing. */
void device_close(struct device *device);

#endif
