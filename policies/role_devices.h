/* The first pass of an assignment: gives each lane its device. */
#ifndef POLICIES_ROLE_DEVICES_H
#define POLICIES_ROLE_DEVICES_H

#include "policies/role_tiers.h"

/* A lane whose tiers are not yet chosen. */
struct lane_choice {
    int role;
    struct candidate_device *candidate; /* NULL until its device is chosen */
    struct text reason;
};

/* An assignment while it is being made. */
struct assignment_draft {
    const struct policy *policy;
    const struct assignment_request *request;
    struct policy_role roles[MAX_ROLES]; /* with --tiers applied */
    double tolerance;
    const struct machine *machine;
    struct candidate_device *candidates; /* the machine's devices, then the CPU's halves */
    struct candidate_device *cpu, *halves;
    struct lane_choice choices[MAX_LANES];
    int count;
    orch_warnings *warnings;
};

/* Fills `candidates` and `choices`. An ensemble gains a lane for each further device that can run a
 * member. Call draft_free afterwards, whatever the status. */
status draft_choose_devices(struct assignment_draft *draft, orch_error *error);
void draft_free(struct assignment_draft *draft);

/* The role on the device, with all of the device's memory. */
struct role_placement draft_placement(const struct assignment_draft *draft, int role,
                                      struct candidate_device *candidate);

/* STATUS_BAD_INPUT, for an option whose list is longer than the policy's roles. */
status draft_refuse_too_many(const struct assignment_draft *draft, const char *option,
                             const char *list, orch_error *error);

#endif
