/* One entry of a machine file's "devices". */
#ifndef DEVICES_CALIBRATION_MACHINE_FILE_H
#define DEVICES_CALIBRATION_MACHINE_FILE_H

#include "devices/calibration/machine.h"

/* A device of which nothing is known. */
struct machine_device machine_device_unknown(void);

json_t *machine_device_json(const struct machine_device *device);

/* STATUS_BAD_INPUT begins with the key at fault. */
status machine_device_from_json(json_t *entry, struct machine_device *device, orch_error *error);

#endif
