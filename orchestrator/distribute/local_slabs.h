/* The slabs of one process, and the orders that they carry out. The first rank gives the same
 * orders to its own slabs and, in messages, to the others'. */
#ifndef ORCHESTRATOR_DISTRIBUTE_LOCAL_SLABS_H
#define ORCHESTRATOR_DISTRIBUTE_LOCAL_SLABS_H

#include "orchestrator/distribute/slab.h"
#include "orchestrator/plan/plan.h"

enum order_kind {
    /* For all ranks at once. */
    ORDER_EQUIP,
    ORDER_INITIALISE,
    ORDER_ADVANCE,
    ORDER_START_MEASURING, /* the parcel is the request */
    ORDER_END,

    /* For one rank after another, in the order of the planes. */
    ORDER_FINISH_MEASURING, /* the parcel is the sums */
    ORDER_EXPORT, /* the parcel is the view of the region, which lies within the rank's planes */
    ORDER_IMPORT,
    ORDER_GUARD, /* the parcel is the guard's sums, in which a slab with an alarm marks its own */
};

struct order {
    enum order_kind kind;
    orch_tier tier;
    bool guarded, injecting; /* as in orch_instance */
    int64_t step;
    enum view view;
    orch_region region;
    size_t parcel_bytes;
    status ending; /* of the run */
};

static inline bool order_takes_a_parcel(const struct order *order)
{
    return order->parcel_bytes > 0 && order->kind != ORDER_EXPORT;
}

/* Bytes of the parcel that the rank hands back. */
static inline size_t order_reply_bytes(const struct order *order)
{
    return order->kind == ORDER_IMPORT || order->kind == ORDER_START_MEASURING
               ? 0
               : order->parcel_bytes;
}

struct local_slabs {
    struct sharing *sharing; /* with the ranks to talk to */
    const struct system *system;
    enum link_transport transport;
    int first, count; /* among all slabs */
    struct slab *slabs;
    struct lane *lanes;
    atomic_bool abandoned;
    struct order order; /* that the slabs are working on */
    char *parcel;
};

/* Opens this rank's devices and the links between them. Close it whether or not this succeeds. */
status local_slabs_open(struct local_slabs *local, struct sharing *sharing,
                        const struct system *system, enum link_transport transport,
                        orch_warnings *warnings, orch_error *error);
void local_slabs_close(struct local_slabs *local);

status local_slabs_carry_out(struct local_slabs *local, const struct order *order, void *parcel,
                             orch_error *error);

/* On a rank other than the first: opens a local, carries out orders until the end, and returns the
 * run's status. */
status local_slabs_serve(struct sharing *sharing, const struct system *system,
                         enum link_transport transport, orch_warnings *warnings, orch_error *error);

/* The part of the region that lies within those planes; it may have no cells. And how many cells of
 * the region come before that part. */
orch_region region_within_planes(const struct grid *grid, const orch_region *region, int first,
                                 int planes, int64_t *cells_before);

#endif
