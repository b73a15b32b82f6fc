/* Writes field files on a thread of its own.
 *
 * The caller only copies the flow into a ring of pieces, and waits only while the ring is full. The
 * thread's first failure is reported by every later call. */
#ifndef ORCHESTRATOR_STORE_FIELD_WRITER_H
#define ORCHESTRATOR_STORE_FIELD_WRITER_H

#include "orchestrator/record/flow.h"

struct field_writer;

/* With `run_goes_on` the ring holds a whole copy of the fields, up to 512 MiB, so that the lane
 * need not wait for the disk. Otherwise it holds two pieces. The folder and the problem outlive
 * it. */
status field_writer_create(const char *folder, const struct problem *problem, bool run_goes_on,
                           struct field_writer **created, struct error *error);
double field_writer_memory_bytes(const struct grid *grid, bool run_goes_on);

status field_writer_add(struct field_writer *writer, int64_t step, const struct flow *flow,
                        struct error *error);

/* Until all files that were added are on the disk. */
status field_writer_wait(struct field_writer *writer, struct error *error);
status field_writer_check(struct field_writer *writer, struct error *error); /* does not wait */

void field_writer_destroy(struct field_writer *writer); /* waits; takes NULL */

#endif
