/* Chooses a role's tiers on a given device. */
#ifndef POLICIES_ROLE_TIERS_H
#define POLICIES_ROLE_TIERS_H

#include "policies/roles.h"
#include "support/text.h"

/* Two rates count as equal if the lower is at least this fraction of the higher. */
static const double equal_speed_ratio = 0.97;

/* A device, with the rates that the caller has already been asked for (0 until then). */
struct candidate_device {
    struct machine_device device;
    double rates[TIER_COUNT];
};

/* A role on one candidate device. */
struct role_placement {
    const struct assignment_request *request;
    const struct policy_role *role;
    int role_index;
    double tolerance;
    struct candidate_device *candidate;
    double memory_bytes; /* how much of the device's memory the role may use */
};

double placement_memory(const struct role_placement *placement, orch_tier tier);
status placement_rate(const struct role_placement *placement, orch_tier tier, double *rate,
                      orch_error *);

/* The role's tiers that work and fit, with a sentence in `why_not` for each of the others. If there
 * are none, STATUS_BAD_INPUT if memory was the reason, and otherwise STATUS_SYSTEM_FAILED. */
status placement_possible_tiers(const struct role_placement *placement, struct tier_list *tiers,
                                struct text *why_not);

/* Where the role starts and how it escalates, with the reason. Some tier must be possible. */
status placement_choose_tiers(const struct role_placement *placement, struct tier_list *tiers,
                              struct text *reason, orch_error *error);

#endif
