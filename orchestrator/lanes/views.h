/* Moves a lane's views: to and from the host, over a link, and into summaries. For use within jobs.
 */
#ifndef ORCHESTRATOR_LANES_VIEWS_H
#define ORCHESTRATOR_LANES_VIEWS_H

#include "devices/link/link.h"
#include "orchestrator/lanes/lane.h"

static inline int lane_components(const struct lane *lane, enum view view)
{
    return lane->system->components[view];
}

/* Exports at most a chunk of the case into a buffer of the worker's. A mirrored lane's is reflected
 * back, which only VIEW_FIELDS can be. */
status lane_export(struct lane *lane, enum view view, orch_region region, struct values *exported,
                   orch_error *error);

/* Takes or fills one chunk, in host memory. */
typedef status chunk_function(void *context, const struct chunk *chunk, void *values,
                              orch_error *error);

/* A view in host memory, and the two chunk functions that take it as their context. */
struct host_values {
    void *memory;
    orch_tier tier;
};

chunk_function chunk_to_host, chunk_from_host;

/* Hands each chunk to `take`, in order, perhaps on another thread, and waits for all of it. */
status lane_read(struct lane *lane, enum view view, const orch_region *region, chunk_function *take,
                 void *context, orch_error *error);

/* The same through the lane's spool. It returns once the view has left the device, and `take` may
 * run at any time until the spool is drained. A guarded card waits for that. */
status lane_read_behind(struct lane *lane, enum view view, const orch_region *region,
                        chunk_function *take, void *context, orch_error *error);

/* Import the state that `fill` supplies in `tier`'s storage: a region's, or the whole domain's at
 * another step. */
status lane_write(struct lane *lane, const orch_region *region, orch_tier tier,
                  chunk_function *fill, void *context, orch_error *error);
status lane_write_state(struct lane *lane, int64_t step, orch_tier tier, chunk_function *fill,
                        void *context, orch_error *error);

/* Imports a region's state, of any tier, from the lane's own device memory. */
status lane_import(struct lane *lane, const orch_region *region, struct values state,
                   orch_error *error);

/* Sends a region's view to memory at the link's far end. The caller flushes the link. */
status lane_send(struct lane *lane, struct link *link, enum view view, const orch_region *region,
                 void *destination, orch_error *error);

/* The model's summary of a region, or without one the second function's. That gives only each
 * group's largest magnitude, and counts a value that is not finite as unstable. `cell` is then set
 * to where one is. */
status lane_summarise(struct lane *lane, const orch_region *region, orch_summary *summary,
                      orch_error *error);
status lane_scan_state(struct lane *lane, const orch_region *region, orch_summary *summary,
                       int cell[3], orch_error *error);

/* Adds a region's values to `sums`, one for each field, in the one order of reductions. */
status lane_sum_fields(struct lane *lane, const orch_region *region, double *sums,
                       orch_error *error);

/* For use outside jobs: a region's fields as doubles, the case's way round even if the lane is
 * mirrored. */
status lane_fetch_fields(struct lane *lane, const orch_region *region, double *values,
                         orch_error *error);

/* A job: puts the state's hash into the uint64_t in `context`, and reads the guard. */
job_function lane_hash;

#endif
