/* The CPU as a device. Its streams do their work at once, on the calling thread and its team,
 * and its kernels are struct cpu_kernel. */
#ifndef DEVICES_CPU_CPU_H
#define DEVICES_CPU_CPU_H

#include "devices/backend.h"
#include "devices/topology.h"

extern const struct backend cpu_backend;

status cpu_describe(enum cpu_part part, struct device_description *description, orch_error *error);

#endif
