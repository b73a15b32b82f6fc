/* What a planned run takes of each memory, in bytes. */
#ifndef ORCHESTRATOR_PLAN_MEMORY_H
#define ORCHESTRATOR_PLAN_MEMORY_H

#include "orchestrator/plan/plan.h"

/* On the role's own device. */
struct role_memory {
    double instance;
    double windows; /* states received, to be replayed or compared */
    double buffers; /* the worker's, the link's, and on a CPU the recorder's */
    double total;
};

/* `tiling` and `sent`, the first lane's tier, matter to a validator only. */
struct role_memory role_memory(const struct plan *plan, int role,
                               const struct machine_device *device, orch_tier tier,
                               const struct tiling *tiling, orch_tier sent);

/* Of a lane of a plan that has been placed, in its first tier. A device's buffers count with the
 * first lane on it, and the shadow with the lane whose device it shares. */
struct role_memory lane_memory(const struct plan *plan, int lane);

/* Whether the first lane or the validator has room for all that is on its device, with such tiles
 * and in whichever tiers the run may come to. A tenth is left to the driver and the snapshots. */
bool lane_has_room(const struct plan *plan, int lane, const struct tiling *tiling);

/* Of so many of an ensemble's members on one device. */
double members_memory(const struct plan *plan, const struct assigned_lane *assigned, int members);

/* On the host, for the first lane's spool. Where the case asks for files or checkpoints along the
 * way, it holds a whole one of each if it can, so that the lane need not wait for the disk. */
size_t output_ring_bytes(const struct plan *plan, const struct machine_device *device,
                         orch_tier tier);

/* Of one snapshot, in the lanes' first tiers. A run keeps two. */
double snapshot_bytes(const struct plan *plan);

/* Of the host's memory, what the lanes leave. */
double host_bytes_left(const struct plan *plan);

/* The policy's, or else half of that. */
double snapshot_budget(const struct plan *plan);

#endif
