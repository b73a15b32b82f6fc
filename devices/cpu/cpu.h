/* The CPU as a device. Its streams do their work at once, on the calling thread and its team,
 * and its kernels are struct cpu_kernel. */
#ifndef DEVICES_CPU_CPU_H
#define DEVICES_CPU_CPU_H

#include "devices/topology.h"

const char *cpu_part_id(enum cpu_part part);

status cpu_describe(enum cpu_part part, struct device_description *description,
                    struct error *error);

/* The options' deadline has been resolved. */
status cpu_open(enum cpu_part part, const struct device_options *options, struct device **device,
                struct error *error);

#endif
