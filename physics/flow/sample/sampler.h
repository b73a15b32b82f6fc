/* Measures a solver's box on its device, and brings the results back in one small copy.
 *
 * Samples of any number of steps are queued behind the steps themselves, and collected with one
 * wait. Their bits depend on neither the device, nor the room, nor how the domain is cut. */
#ifndef PHYSICS_FLOW_SAMPLE_SAMPLER_H
#define PHYSICS_FLOW_SAMPLE_SAMPLER_H

#include "orchestrator/boxes/chunks.h"
#include "orchestrator/boxes/reduce.h"
#include "orchestrator/boxes/workspace.h"
#include "physics/flow/sample/samples.h"

_Static_assert((int)MOMENTS <= WORKSPACE_LEAST_COMPONENTS, "a chunk holds a row of moments");

struct sampler_setup {
    struct workspace room;
    const struct sample_plan *plan; /* copied */
    const struct grid *grid;
    int slots;

    /* For a slab that goes on from the slabs before it, its rows. It has one slot, and must stand
     * still from queueing to collecting. Otherwise 0. */
    int64_t continuing_rows;
};

struct sampler;

/* Close it whether or not this succeeds. Closing takes NULL. */
status sampler_open(const struct sampler_setup *setup, struct sampler **opened, orch_error *error);
void sampler_close(struct sampler *sampler);

/* The most device memory that a sampler takes. It pins as much on the host. */
double sampler_bytes(const struct sample_plan *plan, int slots);

/* Queues those parts of the solver's present step, and does not wait. Slots are filled in order,
 * and slot 0 drops what was queued before. */
status sampler_queue(struct sampler *sampler, struct solver *solver, int slot, unsigned parts,
                     orch_error *error);

/* Waits, and puts the samples that were queued into `block`, in host memory. A continuing slab adds
 * its share to what is there, so slabs that collect in turn give the bits of the whole domain. */
status sampler_collect(struct sampler *sampler, struct solver *solver, void *block,
                       orch_error *error);

/* The totals of a region of the box, at once. Drops what was queued. Not for a continuing slab. */
status sampler_totals(struct sampler *sampler, struct solver *solver, const orch_region *region,
                      struct flow_totals *totals, orch_error *error);

/* That the device has spent on the samples collected so far, by its own clock. */
double sampler_seconds(const struct sampler *sampler);

#endif
