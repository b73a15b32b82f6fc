/* Compares two lanes that are at the same step, on the second one's device. */
#ifndef ORCHESTRATOR_LANES_PAIR_H
#define ORCHESTRATOR_LANES_PAIR_H

#include "orchestrator/lanes/difference.h"
#include "orchestrator/lanes/views.h"

/* Within a job: adds to the difference a region's view, which lies in the lane's device memory,
 * with the lane's own as the reference. */
status lane_compare(struct lane *lane, enum view view, const orch_region *region,
                    struct values theirs, struct difference *difference, orch_error *error);

struct pair {
    struct lane *lanes; /* two */
    struct link *link;  /* from the first to the second */
    void *inboxes[2];   /* on the second's device: one fills while the other is compared */
    struct chunk_limit limit;
};

/* The memory that a pair takes on the second lane's device. */
double pair_bytes(const struct system *system);

/* Close it whether or not this succeeds. */
status pair_open(struct pair *pair, struct lane *lanes, struct link *link, orch_error *error);
void pair_close(struct pair *pair);

static inline bool pair_is_mirrored(const struct pair *pair)
{
    return pair->lanes[1].system->grid.mirror_axis != NO_AXIS;
}

/* Adds VIEW_STATE or VIEW_FIELDS to the difference, with the second lane as the reference. A
 * mirrored lane is reflected back, and has only VIEW_FIELDS. */
status pair_compare(struct pair *pair, enum view view, struct difference *difference,
                    orch_error *error);

#endif
