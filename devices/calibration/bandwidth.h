/* The memory bandwidth that an in-place kernel can reach on an open device. */
#ifndef DEVICES_CALIBRATION_BANDWIDTH_H
#define DEVICES_CALIBRATION_BANDWIDTH_H

#include "devices/calibration/timing.h"

struct bandwidth {
    double gbs;           /* the bytes read plus those written, in 1e9 a second; a median */
    double spread;        /* as in struct timing */
    struct timing timing; /* of one pass */
};

/* Allocates `bytes`, has a kernel read, change and write back every value, once to warm up and then
 * `repeats` times by the device's clock, checks the values and releases them. Call it from the
 * device's own thread. STATUS_CHECK_FAILED if the values are wrong. */
status bandwidth_measure(struct device *device, struct stream *stream, size_t bytes, int repeats,
                         struct bandwidth *bandwidth, orch_error *error);

#endif
