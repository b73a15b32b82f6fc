/* From options, a case and a policy, through the measured machine, to what a run will do. */
#ifndef ORCHESTRATOR_PLAN_PLAN_H
#define ORCHESTRATOR_PLAN_PLAN_H

#include "devices/link/link.h"
#include "orchestrator/lanes/injection.h"
#include "orchestrator/model/case.h"
#include "orchestrator/outcome/grid_study.h"
#include "orchestrator/outcome/trial.h"
#include "orchestrator/plan/rates.h"
#include "orchestrator/plan/request.h"
#include "orchestrator/plan/sharing.h"
#include "orchestrator/plan/tiling.h"
#include "policies/roles.h"

enum { DEFAULT_MEMBERS = 10, MAX_MEMBERS = ORCH_MAX_MEMBERS };

struct plan {
    struct run_case run_case;
    struct policy policy;
    enum link_transport transport;
    int mirror_axis; /* of the second lane */
    struct injection injection;
    struct grid_study study;
    struct trial_findings trial;
    struct list_name only_device, only_tier; /* of the options, once checks are ruled out */

    /* The first `moving` lanes run the whole trajectory; a validator does not. */
    int lane_count, moving;

    struct machine machine;
    struct rates rates;
    struct assignment assignment; /* an entry for each device */
    int assigned_to[MAX_MEMBERS]; /* for each lane, its entry there */
    struct tiling tiling;         /* of split mode's windows */
    int64_t window_gap;           /* the steps from the start of one to that of the next */
    struct {
        int lane;     /* whose device it shares */
        double bytes; /* 0 if there is none */
    } shadow;
    double snapshot_budget; /* bytes of host memory */
    struct sharing sharing;
};

static inline const struct assigned_lane *plan_lane(const struct plan *plan, int lane)
{
    return &plan->assignment.lanes[plan->assigned_to[lane]];
}

/* In split mode, and in share mode if it is checked. */
static inline bool plan_has_validator(const struct plan *plan)
{
    return plan->lane_count > plan->moving;
}

/* A rank other than the first has only its slabs to see to, and no complete plan. */
static inline bool plan_only_serves(const struct plan *plan)
{
    return plan->sharing.ranks.rank > 0;
}

static inline const char *plan_role(const struct plan *plan, int lane)
{
    return plan->policy.roles[plan_lane(plan, lane)->role].name;
}

/* What a message about memory tells the user to have fewer of. */
static inline const char *plan_size_key(const struct plan *plan)
{
    const char *key = plan->run_case.system.description.size_key;
    return key ? key : "cells";
}

/* Two steps, so that all that the user typed is checked before any device is touched. Neither
 * writes a file, apart from the calibration's cache, nor takes memory in proportion to the cells.
 * Start from zeros, and free the plan whether or not they succeed. */
status plan_read(struct plan *plan, struct request *request, orch_error *error);

/* `lost_devices` is NULL, or a comma-separated list of devices to do without. */
status plan_place(struct plan *plan, struct request *request, const char *lost_devices,
                  orch_error *error);

/* `result` is the command's, which other ranks may have to be told. */
void plan_free(struct plan *plan, status result, orch_error *error);

/* A lane's cell steps a second in its first tier. */
status plan_rate(struct plan *plan, int lane, double *rate, orch_error *error);

/* The device on which a lane computes that cell. */
struct short_text plan_device_at(const struct plan *plan, int lane, const int cell[3]);

/* The id of the card, if there are several lanes and all are on one; otherwise NULL. */
const char *plan_only_card(const struct plan *plan);

/* Whether a run will keep snapshots: to go back after a failure, or to outlive a GPU. */
bool plan_keeps_snapshots(const struct plan *plan);

/* A sentence on a tier of about the same precision that would be faster for the first lane, if
 * there is one. Times both. */
status plan_tier_advice(struct plan *plan, struct text *advice, orch_error *error);

#endif
