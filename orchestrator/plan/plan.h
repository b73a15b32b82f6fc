/* From options, a case and a policy, through the measured machine, to what a run will do. */
#ifndef ORCHESTRATOR_PLAN_PLAN_H
#define ORCHESTRATOR_PLAN_PLAN_H

#include "devices/link/link.h"
#include "orchestrator/case/case.h"
#include "orchestrator/command.h"
#include "orchestrator/lanes/drill.h"
#include "orchestrator/plan/rates.h"
#include "orchestrator/plan/tiling.h"
#include "orchestrator/share/sharing.h"
#include "physics/geometry/survey.h"
#include "policies/roles.h"

enum { DEFAULT_MEMBERS = 10, MAX_MEMBERS = ORCH_MAX_MEMBERS };

/* The case's key that a lack of memory is blamed on. */
#define PLAN_SIZE_KEY "domain.cells"

struct plan {
    struct flow_case flow_case;
    struct policy policy;
    enum link_transport transport;
    int mirror_axis; /* of the second lane */
    bool has_drill;
    struct drill drill;

    /* The first `moving` lanes run the whole trajectory; a validator does not. */
    int lane_count, moving;

    struct machine machine;
    struct rates rates;
    struct casting casting;   /* an entry for each device */
    int cast_of[MAX_MEMBERS]; /* for each lane, its entry there */
    struct tiling tiling;     /* of split mode's windows */
    double snapshot_budget;   /* bytes of host memory */
    struct survey survey;
    struct sharing sharing;
};

static inline const struct cast_lane *plan_cast(const struct plan *plan, int lane)
{
    return &plan->casting.lanes[plan->cast_of[lane]];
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
    return plan->policy.roles[plan_cast(plan, lane)->role].name;
}

/* Two steps, so that all that the user typed is checked before any device is touched. Neither
 * writes a file, apart from the calibration's cache, nor takes memory in proportion to the cells.
 * Start from zeros, and free the plan whether or not they succeed. */
status plan_read(struct plan *plan, struct command *command);

/* `lost_devices` is NULL, or a comma-separated list of devices to do without. */
status plan_place(struct plan *plan, struct command *command, const char *lost_devices);

/* `result` is the command's, which other ranks may have to be told. */
void plan_free(struct plan *plan, struct command *command, status result);

/* A lane's cell steps a second in its first tier. */
status plan_rate(struct plan *plan, int lane, double *rate, struct error *error);

/* The id of the card, if there are several lanes and all are on one; otherwise NULL. */
const char *plan_only_card(const struct plan *plan);

/* Whether a run will keep snapshots: to go back after a failure, or to outlive a GPU. */
bool plan_keeps_snapshots(const struct plan *plan);

/* A sentence on a tier of about the same precision that would be faster for the first lane, if
 * there is one. Times both. */
status plan_tier_advice(struct plan *plan, struct text *advice, struct error *error);

#endif
