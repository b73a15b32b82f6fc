/* The half of assignment that chooses a role's tiers on a given device. */
#ifndef POLICIES_ROLE_TIERS_H
#define POLICIES_ROLE_TIERS_H

#include "policies/roles.h"
#include "support/text.h"

/* Another device or tier counts as being as fast at this share of the rate. */
static const double as_fast = 0.97;

/* A device, with the rates that the caller has already been asked for (0 until then). */
struct candidate {
    struct machine_device device;
    double rates[TIER_COUNT];
};

struct audition {
    const struct assignment_request *request;
    const struct policy_role *role;
    int role_index;
    double tolerance;
    struct candidate *candidate;
    double memory_bytes; /* that the role may have of the device's */
};

double audition_memory(const struct audition *audition, orch_tier tier);
status audition_rate(const struct audition *audition, orch_tier tier, double *rate, orch_error *);

/* The role's tiers that work and fit, with a sentence in `why_not` for each of the others. If there
 * are none, STATUS_BAD_INPUT where memory was in the way, and otherwise STATUS_SYSTEM_FAILED. */
status audition_possible_tiers(const struct audition *audition, struct tier_list *tiers,
                               struct text *why_not);

/* Where the role starts and how it escalates, with the reason. Some tier must be possible. */
status audition_choose_tiers(const struct audition *audition, struct tier_list *tiers,
                             struct text *reason, orch_error *error);

#endif
