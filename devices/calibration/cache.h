/* Remembers a device's figures, in XDG_CACHE_HOME/orchestrate. An entry that cannot be read or
 * written only costs the time to measure again. */
#ifndef DEVICES_CALIBRATION_CACHE_H
#define DEVICES_CALIBRATION_CACHE_H

#include "devices/calibration/machine.h"

/* A device has one entry, which is good only for the software that it was measured with. */
struct cache_key {
    char device[320], software[256];
};

bool cache_load(const struct cache_key *key, struct machine_device *device);
void cache_store(const struct cache_key *key, const struct machine_device *device);

#endif
