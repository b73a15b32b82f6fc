/* Writes field files on the thread of a flow's spool. The caller only sends the fields there, and
 * a failure to write them is the spool's to report.
 *
 * Fields and checkpoints are written while stepping goes on, through a buffer in host memory. With
 * `output.fields` or `output.checkpoint` set, it holds a whole one of each, up to 512 MiB or a
 * sixteenth of the device's memory. A lane waits only for what does not fit. */
#ifndef PHYSICS_FLOW_RECORD_FIELD_WRITER_H
#define PHYSICS_FLOW_RECORD_FIELD_WRITER_H

#include "physics/flow/record/flow.h"

struct field_writer;

/* The folder, the problem and the spool outlive it. */
status field_writer_create(const char *folder, const struct problem *problem, struct spool *spool,
                           struct field_writer **created, orch_error *error);
double field_writer_memory_bytes(const struct grid *grid);

status field_writer_add(struct field_writer *writer, int64_t step, const struct flow *flow,
                        orch_error *error);

/* Until all files that were added are on the disk, and their index too. Removes one that a failing
 * flow left unfinished. */
status field_writer_wait(struct field_writer *writer, orch_error *error);

void field_writer_destroy(struct field_writer *writer); /* waits; takes NULL */

#endif
