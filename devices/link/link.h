/* A link carries bytes one way, from one device's memory into another's, in checksummed chunks and
 * while both devices compute. Any two devices can be linked, and a device to itself.
 *
 * One thread drives a link, on the sender's side; another may use the receiving device meanwhile.
 *
 *     for each chunk:  link_reserve, queue work that fills `source`, link_commit
 *     link_flush
 *
 * From link_reserve until link_flush has returned, nothing else may touch a destination, and no
 * work that touches it may be left in a queue. Afterwards any stream of the receiver may read it.
 *
 * A chunk that is damaged, or does not arrive within the devices' deadline, is
 * STATUS_SYSTEM_FAILED, from any later call. After a failure a link can only be closed.
 *
 * Each chunk has a checksum, which catches one damaged word, two flipped bits or two swapped
 * words. While opening, `auto` passes over a transport that fails. Any other damaged or late chunk
 * ends the run with status 4.
 *
 * A hung NCCL transfer is aborted, but a hung copy holds its memory until the process ends. */
#ifndef DEVICES_LINK_LINK_H
#define DEVICES_LINK_LINK_H

#include <stdint.h>

#include "devices/device.h"
#include "support/warnings.h"

enum { LINK_CHUNK_BYTES = 4 << 20 };

enum link_transport { LINK_AUTO, LINK_NCCL, LINK_PEER, LINK_HOST, LINK_TRANSPORT_COUNT };

const char *link_transport_name(enum link_transport transport); /* "auto", "nccl", ... */
bool link_transport_from_name(const char *name, enum link_transport *transport);

/* Whether the transport could join two such devices, if it is installed. */
bool link_can_join(enum link_transport transport, const struct capabilities *from,
                   const struct capabilities *to);

/* If not, `reason` says what is missing. */
bool link_transport_is_installed(enum link_transport transport, orch_error *reason);

/* The most device memory that a link takes at one end, NCCL's own buffers aside. */
size_t link_sender_memory(const struct capabilities *from, const struct capabilities *to);
size_t link_receiver_memory(const struct capabilities *from, const struct capabilities *to);

struct link;

/* Sends a test pattern each way. LINK_AUTO takes the fastest transport that delivered it, and warns
 * of one that is installed but failed; a named transport that fails is STATUS_SYSTEM_FAILED. Where
 * a named one cannot join such devices, LINK_HOST is taken, with a warning. Between two openings of
 * one card, LINK_PEER stands in for LINK_AUTO and LINK_NCCL.
 *
 * NCCL is configured through the environment, so open links before starting threads that read it.
 * After STATUS_DEVICE_LOST, from here or below, device_is_lost tells which device it was. */
status link_open(struct device *from, struct device *to, enum link_transport transport,
                 orch_warnings *warnings, struct link **link, orch_error *error);

/* Chunks that were not flushed may or may not arrive. Close a link before releasing anything else
 * on its devices: if one of them has hung, the link holds up the other. NULL does nothing. */
void link_close(struct link *link);

/* Gives the place in the sender's memory where the next chunk, of at most LINK_CHUNK_BYTES, is to
 * be put. Waits if two chunks are still on their way. `destination` is in the receiver's memory and
 * aligned to 4 bytes; between CPUs, `source` is the destination itself. */
status link_reserve(struct link *link, void *destination, size_t bytes, void **source,
                    orch_error *error);

/* Sends the reserved chunk after the work now queued on the sender's stream. Does not wait. */
status link_commit(struct link *link, struct stream *stream, orch_error *error);

/* Reserves, copies and commits any number of bytes that lie in the sender's memory already. */
status link_send(struct link *link, struct stream *stream, void *destination, const void *source,
                 size_t bytes, orch_error *error);

/* Waits until every committed chunk has arrived with the checksum that it left with. */
status link_flush(struct link *link, orch_error *error);

struct link_statistics {
    enum link_transport transport; /* never LINK_AUTO */
    uint64_t bytes;                /* committed so far, test patterns aside */
    double bytes_per_second;       /* as measured when the link was opened */
};

struct link_statistics link_statistics(const struct link *link);

#endif
