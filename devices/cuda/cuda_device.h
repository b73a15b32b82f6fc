/* What the vendor libraries and the links need of a CUDA device, beyond its table. */
#ifndef DEVICES_CUDA_CUDA_DEVICE_H
#define DEVICES_CUDA_CUDA_DEVICE_H

#include <cuda.h>

#include "devices/device.h"

/* Makes the card's primary context current on this thread. Call it before each call into a vendor
 * library, the destroying ones too; skip those if it fails, since the device is then lost. */
status cuda_enter(struct device *device, orch_error *error);

/* Also a cudaStream_t. */
CUstream cuda_stream_handle(const struct stream *stream);

/* Call this after a vendor library has queued work on the stream. It keeps the queue short enough
 * that no call blocks in the driver, and reports a sticky error as STATUS_DEVICE_LOST. */
status cuda_note_queued(struct device *device, struct stream *stream, orch_error *error);

/* Waits, with the deadline, for the work on all the card's streams. Call it before whatever frees
 * device memory inside a vendor library, which would otherwise wait for ever on a hung card. */
status cuda_settle(struct device *device, orch_error *error);

int cuda_compute_capability(const struct device *device); /* 86 for 8.6 */

/* Allocating, freeing and loading code may wait for the whole card, with the driver locked. If one
 * side of an NCCL transfer then spins on the card while the other is yet to be launched, neither
 * ends. So all such calls, and the launch of both sides of a transfer, take turns: each stands
 * between these two. So does a vendor library's work, whose code is loaded at first use. The turn
 * is the process's, and may be taken again within.
 */
void cuda_take_turn(void);
void cuda_end_turn(void);

/* Whether two open devices are one card. */
bool cuda_same_card(struct device *first, struct device *second);

/* Lets `device` reach the peer's memory directly, where the hardware can. */
status cuda_enable_peer(struct device *device, struct device *peer, orch_error *error);

/* Queued on a stream of `device`. Without direct access the driver goes through the host. */
status cuda_copy_to_peer(struct device *device, struct stream *stream, struct device *peer,
                         void *to, const void *from, size_t bytes, orch_error *error);

#endif
