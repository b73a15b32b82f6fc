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

/* A stream whose kernels go ahead of the waiting blocks of other streams' kernels. */
status cuda_create_urgent_stream(struct device *device, struct stream **stream,
                                 struct error *error);

/* Destroys a stream whose work may never end, without giving the card up. If the work has not
 * ended, the card's memory is not freed from then on, until the process exits. */
void cuda_abandon_stream(struct device *device, struct stream *stream);

/* Whether two open devices are one card. */
bool cuda_same_card(struct device *first, struct device *second);

/* Lets `device` reach the peer's memory directly, where the hardware can. */
status cuda_enable_peer(struct device *device, struct device *peer, struct error *error);

/* Queued on a stream of `device`. Without direct access the driver goes through the host. */
status cuda_copy_to_peer(struct device *device, struct stream *stream, struct device *peer,
                         void *to, const void *from, size_t bytes, struct error *error);

#endif
