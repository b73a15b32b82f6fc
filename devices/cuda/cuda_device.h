/* What the vendor libraries and the links need of a CUDA device, beyond its table. */
#ifndef DEVICES_CUDA_CUDA_DEVICE_H
#define DEVICES_CUDA_CUDA_DEVICE_H

#include <cuda.h>

#include "devices/device.h"

/* Makes the card's primary context current on this thread. Call it before each call into a vendor
 * library, the destroying ones too; skip those if it fails, since the device is then lost. */
status cuda_enter(struct device *device, struct error *error);

/* Also a cudaStream_t. */
CUstream cuda_stream_handle(const struct stream *stream);

/* Call this after a vendor library has queued work on the stream. It keeps the queue short enough
 * that no call blocks in the driver, and reports a sticky error as STATUS_DEVICE_LOST. */
status cuda_note_queued(struct device *device, struct stream *stream, struct error *error);

/* Waits, with the deadline, for the work on all the card's streams. Call it before whatever frees
 * device memory inside a vendor library, which would otherwise wait for ever on a hung card. */
status cuda_settle(struct device *device, struct error *error);

int cuda_compute_capability(const struct device *device); /* 86 for 8.6 */

#endif
