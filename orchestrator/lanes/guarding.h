/* Reads a lane's guard, and checks its transfers with a card. For use within jobs. Nothing here
 * does anything in a lane that is not guarded.
 *
 * Damage sets the lane's `alarm`. Whoever next reads the guard fails with STATUS_CHECK_FAILED, and
 * that is passed up to the loop. A slab leaves the failing to the lane that stands for it. */
#ifndef ORCHESTRATOR_LANES_GUARDING_H
#define ORCHESTRATOR_LANES_GUARDING_H

#include "orchestrator/lanes/lane.h"

/* Whether the model has a guard for the steps. Without one only saved states are checked. */
static inline bool lane_guards_steps(const struct lane *lane)
{
    return lane->guarded && lane->instance.model && lane->instance.guarded;
}

/* A job: reads the guard, and waits. No context. */
job_function lane_guard;

/* The same in two halves, with a wait for the lane's stream between them. */
status lane_queue_guard(struct lane *lane, orch_error *error);
status lane_read_guard(struct lane *lane, orch_error *error);

/* A job: after an alarm, makes the instance anew, with no state. No context. */
job_function lane_renew;

/* Chunks pass between the worker's `view` and the host. Each is summed on both sides, and the
 * totals must match. Adding on the host may be left to a spool's thread. */
struct transfer_check {
    struct lane *lane;
    uint32_t host_sum;
};

static inline bool lane_checks_transfers(const struct lane *lane)
{
    return lane_guards_steps(lane) && !lane->worker->device->capabilities.is_host;
}

/* Sets *check to `room`, or to NULL if there is nothing to check, which the others then take. */
status transfer_begin(struct lane *lane, struct transfer_check *room, struct transfer_check **check,
                      orch_error *error);
status transfer_add_view(const struct transfer_check *check, size_t bytes, orch_error *error);
void transfer_add_on_host(struct transfer_check *check, const void *values, size_t bytes);

/* Behind the chunks in the spool, or without one at once. */
status transfer_end(struct transfer_check *check, struct spool *spool, orch_error *error);

#endif
