/* A plan's lanes, on their open devices. */
#ifndef ORCHESTRATOR_RUN_LANE_SET_H
#define ORCHESTRATOR_RUN_LANE_SET_H

#include "orchestrator/distribute/distributed.h"

/* All zeros is a closed one. */
struct lane_set {
    struct worker workers[MAX_LANES]; /* one for each entry of the plan's assignment */
    struct lane lanes[MAX_MEMBERS];
    struct link *link;              /* from the first lane to the second */
    struct system mirror_image;     /* the second lane's, under --vary */
    struct distributed distributed; /* in share mode, the first lane's model */
};

/* Close it whether or not this succeeds: first the link, then whatever else has memory on the
 * devices, then the rest. `result` is the run's, which other ranks are told. */
status lane_set_open(struct lane_set *set, struct plan *plan, struct request *request,
                     orch_error *error);
void lane_set_close(struct lane_set *set, status result);

#endif
