/* How long a kernel takes, by the device's own clock. */
#ifndef DEVICES_CALIBRATION_TIMING_H
#define DEVICES_CALIBRATION_TIMING_H

#include "devices/device.h"

enum { MAX_REPEATS = 101 };

/* A cost for a launch that is so high that a CPU always uses its team. */
enum { TEAM_COST = 1 << 20 };

struct timing {
    double seconds;        /* the median, less the cost of launching */
    double spread;         /* the range of the middle half, over the median */
    double launch_seconds; /* that cost */
    double wall_seconds;   /* the least that the host had to wait for one */
};

/* Launches `work` once to warm up and then `repeats` times, from 1 to MAX_REPEATS. `idle` is the
 * same kernel with next to nothing to do; it is launched first, many times. */
status timing_measure(struct device *device, struct stream *stream, const struct launch *work,
                      const struct launch *idle, int repeats, struct timing *timing,
                      orch_error *error);

/* The least extent that still occupies a CPU's whole team. */
static inline struct extent idle_extent(const struct device *device)
{
    return (struct extent){1, device->threads > 0 ? device->threads : 1, 1};
}

#endif
