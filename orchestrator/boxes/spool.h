/* Carries data from a device, through a ring of pinned memory, to a thread of its own.
 *
 * The sender keeps one copy in flight while it queues the next, and waits for the thread only while
 * the ring is full. The thread takes parcels in the order sent, and never touches the device. After
 * its first failure it drops the rest, and every later call reports that failure. */
#ifndef ORCHESTRATOR_BOXES_SPOOL_H
#define ORCHESTRATOR_BOXES_SPOOL_H

#include "devices/device.h"

enum { SPOOL_NOTE_BYTES = 128 };

/* Runs on the spool's thread. Both pointers are good until it returns. */
typedef status spool_function(const void *note, void *data, orch_error *error);

struct spool_parcel {
    const void *memory; /* on the device; later work on the stream may overwrite it */
    size_t bytes;       /* from 0 to the size of the ring */
    spool_function *take;
    const void *note; /* copied */
    size_t note_bytes;
};

struct spool;

/* Close it whether or not this succeeds. Closing waits for the thread, and takes NULL. */
status spool_open(struct device *device, struct stream *stream, size_t ring_bytes,
                  struct spool **opened, orch_error *error);
void spool_close(struct spool *spool);

/* For the thread that has the stream. End a run of parcels with a flush, which waits for the last
 * copy. Give it the status of the run, which stands if it is a failure. A parcel whose copy fails
 * is never taken. */
status spool_send(struct spool *spool, const struct spool_parcel *parcel, orch_error *error);
status spool_flush(struct spool *spool, status so_far, orch_error *error);

/* For any thread. The first waits until all that was flushed has been taken. */
status spool_drain(struct spool *spool, orch_error *error);
status spool_check(struct spool *spool, orch_error *error);

/* While nothing is being sent: waits, and forgets any failure and the parcels behind it. */
status spool_restart(struct spool *spool, orch_error *error);

#endif
