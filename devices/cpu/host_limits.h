/* How much of the host this process may use: what Linux has, within every enclosing cgroup. */
#ifndef DEVICES_CPU_HOST_LIMITS_H
#define DEVICES_CPU_HOST_LIMITS_H

#include <stddef.h>

struct host_limits {
    double cores; /* the CPU quota; infinite without one */
    size_t memory_bytes, memory_free_bytes;
};

/* Reads /proc and /sys under `root`, which is "" for this machine. Knows cgroups 1 and 2. */
struct host_limits host_limits_read(const char *root);

#endif
