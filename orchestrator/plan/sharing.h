/* Share mode's part of a plan: which device of which rank has which planes. Every rank works it out
 * alike, from the offers of all. */
#ifndef ORCHESTRATOR_PLAN_SHARING_H
#define ORCHESTRATOR_PLAN_SHARING_H

#include "devices/ranks/affinity.h"
#include "orchestrator/boxes/grid.h"
#include "orchestrator/plan/request.h"
#include "policies/slabs.h"

struct plan;

/* All zeros is an empty one. */
struct sharing {
    struct ranks ranks;
    struct affinity affinity;
    struct slab_problem problem;
    struct slab_offer *offers;
    int offer_count, slab_count;
    bool dismissed; /* the first rank has told the others how the run ended */
};

/* Refuses a case or a policy that cannot be cut or span ranks; then joins the ranks, if a launcher
 * started several. For every mode. */
status sharing_begin(struct plan *plan, struct request *request, orch_error *error);

/* Offers this rank's devices, cuts the slabs, and fills the plan's assignment: a lane that stands
 * for all the slabs, and a validator if the run is checked. */
status sharing_place(struct plan *plan, struct request *request, const char *devices,
                     orch_error *error);

/* Tells the other ranks of a failure that is this one's alone. */
void sharing_end(struct sharing *sharing, status result, orch_error *error);

/* The offer of the slab with that index, counted along the planes. */
const struct slab_offer *sharing_slab(const struct sharing *sharing, int index);

/* The device that has the plane, with its rank if there are several. */
struct short_text sharing_device_at(const struct sharing *sharing, int plane);

/* A slab's box. */
orch_box sharing_box(const struct sharing *sharing, const struct grid *grid, int index);

/* The device memory that a slab of so many planes takes, its buffers included. */
double sharing_slab_bytes(const struct plan *plan, const struct slab_offer *slab);

#endif
