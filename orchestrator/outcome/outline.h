/* A plan as it is told to the user. Its pointers are borrowed from the plan, but for the lists. */
#ifndef ORCHESTRATOR_OUTCOME_OUTLINE_H
#define ORCHESTRATOR_OUTCOME_OUTLINE_H

#include <stdlib.h>

#include "orchestrator/model/system.h"
#include "orchestrator/outcome/grid_study.h"
#include "orchestrator/outcome/trial.h"
#include "policies/policy.h"
#include "support/results.h"

/* A lane, or one of share mode's slabs, or a device that got no slab. */
struct lane_outline {
    const char *role, *device, *name, *reason;
    const struct tier_list *tiers;
    orch_tier tier; /* the first of those, unless it has escalated */
    double memory_bytes, mlups;
    orch_storage storage;
    bool on_a_card;

    bool is_slab;
    int rank, first_plane, planes;
    double mlups_alone;
};

struct window_outline {
    int64_t steps, every; /* the latter may be POLICY_AUTO */
    int tile[3];
    int64_t tiles;
    double tolerance, max_drift, digits;
    int64_t gap, shadowed_steps; /* as planned */
};

/* All zeros is an empty one. */
struct outline {
    const char *case_name, *policy;
    enum mode mode;
    const struct system *system;
    struct trial_findings trial;
    orch_results facts;
    int64_t steps; /* planned, or taken */
    const char *advice;

    struct lane_outline *lanes;
    int lane_count;
    const char *one_card; /* the card's id, if there are several lanes and all are on one */

    struct grid_study study;

    bool has_windows;
    struct window_outline windows;

    struct {
        int ranks, slabs;
        double mlups;
        struct lane_outline *left_out;
        int left_out_count;
    } share;
};

/* What `plan` expects of the run. */
struct forecast {
    bool estimated; /* from a machine file, and not timed */
    double seconds;
    double lanes_bytes, windows_bytes, buffers_bytes, total_bytes;
    double snapshots_bytes, snapshot_budget_bytes;
};

static inline void outline_free(struct outline *outline)
{
    results_free(&outline->facts);
    grid_study_free(&outline->study);
    free(outline->lanes);
    free(outline->share.left_out);
}

#endif
