/* The files fields/step-NNNNNNNNN.vtkhdf of an output folder, and the index of their times.
 * Failures are STATUS_SYSTEM_FAILED. */
#ifndef PHYSICS_FLOW_RECORD_FIELD_FILE_H
#define PHYSICS_FLOW_RECORD_FIELD_FILE_H

#include "numerics/tier.h"
#include "physics/flow/solver/problem.h"
#include "support/status.h"

struct field_file;

/* Values are stored in single precision for a tier that has no more. Always end with a free, which
 * removes what was not committed, and takes NULL. */
status field_file_begin(const char *folder, const struct problem *problem, int64_t step,
                        orch_tier tier, struct field_file **begun, orch_error *error);

/* The same for the time averages up to that step. */
status field_file_begin_mean(const char *folder, const struct problem *problem, int64_t step,
                             struct field_file **begun, orch_error *error);

/* `values` is SOLVER_SHOWN of whole rows, no more than one of the grid's pieces has. */
status field_file_add(struct field_file *file, const orch_region *piece, const double *values,
                      orch_error *error);
status field_file_commit(struct field_file *file, orch_error *error);
void field_file_free(struct field_file *file);

double field_file_memory_bytes(const struct grid *grid);
bool field_file_exists(const char *folder, int64_t step);

/* Removes unfinished files too, and the fields' folder if that leaves it empty. */
status field_files_remove_after(const char *folder, int64_t step, orch_error *error);

/* Lists the files that are there, with their times, for ParaView; with none, removes the list. */
status field_files_index(const char *folder, double dt, orch_error *error);

/* Adds the latest file, in a time that does not grow with the list, and without flushing it. */
status field_files_extend_index(const char *folder, int64_t step, double dt, orch_error *error);

#endif
