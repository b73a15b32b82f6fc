/* Checkpoints and snapshots on disk: docs/checkpoints.md has the format.
 *
 * States pass through in runs of rows, as VIEW_STATE lays them out, so no whole copy is needed. Row
 * r is the one at y = r % ny, z = r / ny. Any thread may use a writer or a reader, one at a
 * time. */
#ifndef ORCHESTRATOR_STORE_CHECKPOINT_H
#define ORCHESTRATOR_STORE_CHECKPOINT_H

#include <jansson.h>

#include "numerics/tier.h"
#include "orchestrator/model/case.h"
#include "support/bytes.h"

struct checkpoint_lane {
    orch_tier tier;
    int64_t step;          /* lanes that do not run in step may differ from the checkpoint's */
    struct bytes recorder; /* empty for a lane that has none */
};

/* Begin; for each lane, add it and write all its rows in order; commit. `path` is untouched until
 * the commit replaces it. Failures are STATUS_SYSTEM_FAILED. Always end with a free, which removes
 * what was not committed, and takes NULL. */
struct checkpoint_writer;

status checkpoint_begin(const char *path, const struct run_case *run_case, int64_t step,
                        const json_t *document, struct checkpoint_writer **begun,
                        orch_error *error);
status checkpoint_add_lane(struct checkpoint_writer *writer, const struct checkpoint_lane *lane,
                           orch_error *error);
status checkpoint_write_rows(struct checkpoint_writer *writer, int64_t count, const void *values,
                             orch_error *error);
status checkpoint_commit(struct checkpoint_writer *writer, orch_error *error);
void checkpoint_writer_free(struct checkpoint_writer *writer);

/* Owns all that it points to. */
struct checkpoint {
    uint64_t fingerprint; /* of its case */
    int64_t step;
    json_t *document;
    int lane_count;
    struct checkpoint_lane *lanes;
    struct checkpoint_source *source;
};

/* Verifies every checksum first. STATUS_BAD_INPUT, with the cause, for a file that is unreadable,
 * corrupt, of another case or of a later format. Close it after a failure too. Without a case, it
 * reads only the document, the steps and the tiers. */
status checkpoint_open(const char *path, const struct run_case *run_case,
                       struct checkpoint *checkpoint, orch_error *error);

/* Any rows, in any order, in the storage of the lane's saved tier. */
status checkpoint_read_rows(struct checkpoint *checkpoint, int lane, int64_t first, int64_t count,
                            void *values, orch_error *error);

/* Likewise, migrated if it is of an earlier revision than the system's state. */
status checkpoint_read_state(struct checkpoint *checkpoint, int lane, const struct system *system,
                             int64_t first, int64_t count, void *values, orch_error *error);
void checkpoint_close(struct checkpoint *checkpoint);

#endif
