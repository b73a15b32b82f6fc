/* Moves a lane's views: to and from the host, over a link, and into totals. For use within jobs. */
#ifndef ORCHESTRATOR_LANES_VIEWS_H
#define ORCHESTRATOR_LANES_VIEWS_H

#include "devices/link/link.h"
#include "orchestrator/lanes/lane.h"

int lane_components(const struct lane *lane, enum view view);

/* Exports at most a chunk of the case into a buffer of the worker's. A mirrored lane's is reflected
 * back, which only VIEW_FLOW can be. */
status lane_export(struct lane *lane, enum view view, struct region region, struct values *exported,
                   struct error *error);

/* Takes or fills one chunk, in host memory. */
typedef status chunk_function(void *context, const struct chunk *chunk, void *values,
                              struct error *error);

/* A view in host memory, and the two chunk functions that take it as their context. */
struct host_values {
    void *memory;
    enum tier tier;
};

chunk_function chunk_to_host, chunk_from_host;

/* Hands each chunk to `take`, in order, perhaps on another thread, and waits for all of it. */
status lane_read(struct lane *lane, enum view view, const struct region *region,
                 chunk_function *take, void *context, struct error *error);

/* The same through the lane's spool. It returns once the view has left the device, and `take` may
 * run at any time until the spool is drained. */
status lane_read_behind(struct lane *lane, enum view view, const struct region *region,
                        chunk_function *take, void *context, struct error *error);

/* Import the state that `fill` supplies in `tier`'s storage: a region's, or the whole domain's at
 * another step. */
status lane_write(struct lane *lane, const struct region *region, enum tier tier,
                  chunk_function *fill, void *context, struct error *error);
status lane_write_state(struct lane *lane, int64_t step, enum tier tier, chunk_function *fill,
                        void *context, struct error *error);

/* Imports a region's state, of any tier, from the lane's own device memory. */
status lane_import(struct lane *lane, const struct region *region, struct values state,
                   struct error *error);

/* Sends a region's view to memory at the link's far end. The caller flushes the link. */
status lane_send(struct lane *lane, struct link *link, enum view view, const struct region *region,
                 void *destination, struct error *error);

status lane_totals(struct lane *lane, const struct region *region, struct flow_totals *totals,
                   struct error *error);

static inline bool totals_are_stable(const struct flow_totals *totals)
{
    return totals->largest[FIELD_INSTABILITY] <= 1;
}

/* A job: gives the lane a sampler of lane->slots for the struct sample_plan in `context`. */
job_function lane_plan_samples;

/* The whole domain as a recorder sees it. */
struct flow lane_flow(struct lane *lane);

/* Its fields alone, for use outside jobs, and the case's way round even if the lane is mirrored. */
struct flow lane_flow_from_outside(struct lane *lane);

/* A job: puts the state's hash into the uint64_t in `context`. */
job_function lane_hash;

#endif
