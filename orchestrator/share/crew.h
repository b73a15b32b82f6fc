/* The slabs of one process, and the orders that they carry out. The first rank gives the same
 * orders to its own crew and, in messages, to the others'. */
#ifndef ORCHESTRATOR_SHARE_CREW_H
#define ORCHESTRATOR_SHARE_CREW_H

#include "orchestrator/plan/plan.h"
#include "orchestrator/share/slab.h"

enum order_kind {
    /* For all crews at once. */
    ORDER_EQUIP,
    ORDER_INITIALISE,
    ORDER_ADVANCE,
    ORDER_QUEUE_SAMPLE,
    ORDER_END,

    /* For one crew after another, in the order of the planes. */
    ORDER_PLAN_SAMPLES, /* the parcel is the plan */
    ORDER_ADD_SAMPLE,   /* to the block that is the parcel */
    ORDER_EXPORT, /* the parcel is the view of the region, which lies within the crew's planes */
    ORDER_IMPORT,
};

struct order {
    enum order_kind kind;
    enum tier tier;
    int64_t step;
    unsigned parts; /* of a sample */
    enum view view;
    struct region region;
    size_t parcel_bytes;
    status ending; /* of the run */
};

static inline bool order_takes_a_parcel(const struct order *order)
{
    return order->parcel_bytes > 0 && order->kind != ORDER_EXPORT;
}

/* Bytes of the parcel that the crew hands back. */
static inline size_t order_reply_bytes(const struct order *order)
{
    return order->kind == ORDER_IMPORT || order->kind == ORDER_PLAN_SAMPLES ? 0
                                                                            : order->parcel_bytes;
}

struct crew {
    struct plan *plan;
    int count;
    struct slab *slabs;
    struct lane *lanes;
    atomic_bool abandoned;
    struct order order; /* that the slabs are working on */
    char *parcel;
};

/* Opens this rank's devices and the links between them. Close it whether or not this succeeds. */
status crew_open(struct crew *crew, struct plan *plan, struct warnings *warnings,
                 struct error *error);
void crew_close(struct crew *crew);

status crew_carry_out(struct crew *crew, const struct order *order, void *parcel,
                      struct error *error);

/* On a rank other than the first: opens a crew, carries out orders until the end, and returns the
 * run's status. */
status crew_serve(struct plan *plan, struct warnings *warnings, struct error *error);

/* The part of the region that lies within those planes; it may have no cells. And how many cells of
 * the region come before that part. */
struct region region_within_planes(const struct grid *grid, const struct region *region, int first,
                                   int planes, int64_t *cells_before);

#endif
