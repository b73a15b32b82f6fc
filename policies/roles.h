/* Gives each role of a policy its device and tiers. It knows only what it is handed. */
#ifndef POLICIES_ROLES_H
#define POLICIES_ROLES_H

#include "devices/calibration/machine.h"
#include "policies/policy.h"

enum { MAX_LANES = 64, ASSIGNMENT_REASON_BYTES = 1536 };

struct assignment_request {
    const char *devices, *tiers; /* as --devices and --tiers, or NULL; may name only the first */
    const char *model;           /* its name, for messages */
    unsigned lacking_tiers;      /* 1 << tier for each that it cannot run */
    const char *workload;        /* NULL, or the policy's whose route gives the first role's tier */

    /* The least memory with which the role, by its index in the policy, can work there. NULL for
     * none. Roles on one card, or on the CPU's halves, must fit in its memory together. */
    double (*memory_bytes)(void *context, int role, const struct machine_device *, orch_tier);

    /* The real kernel's rate there, in any one unit. Asked only when a choice depends on it, only
     * where the role fits, and once at most for a device and tier. A failure ends the assignment.
     * With NULL, the probes' arithmetic rates stand in. */
    status (*rate)(void *context, const struct machine_device *, orch_tier, double *rate,
                   orch_error *);
    /* The same from the machine's stored figures, or NULL for `rate`. It chooses between tiers,
     * since that changes a run's bits, and must not vary from one run to the next. */
    status (*estimate)(void *context, const struct machine_device *, orch_tier, double *rate,
                       orch_error *);
    void *context;
    bool rates_are_estimates; /* the reasons say so */
    const char *size_key;     /* the setting that a lack of memory is blamed on */
};

struct assigned_lane {
    int role; /* its index in the policy */
    struct machine_device device;
    struct tier_list tiers; /* it starts in the first and escalates along the rest; all fit */
    char reason[ASSIGNMENT_REASON_BYTES]; /* why this device and this tier, in plain sentences */
};

/* A lane for each role, in order; in ensemble mode, one for each usable device, the best first.
 * Owns no memory, but is too large for a small stack. */
struct assignment {
    int count;
    struct assigned_lane lanes[MAX_LANES];
    double tolerance, max_drift, digits; /* the policy's, or else the defaults for the tiers */
};

/* The role's tiers, with --tiers applied, and the limits for them: all of an assignment that does
 * not depend on devices. For share mode, where policies/slabs.h chooses those. The second lane, if
 * --tiers names none for it, is a validator in f64. */
status roles_choose_share_tiers(const struct policy *policy, const char *tiers,
                                struct assignment *assignment, orch_error *error);

/* Drops the tiers that are `lacking`. STATUS_BAD_INPUT if that leaves none. */
status roles_keep_possible_tiers(struct tier_list *tiers, const char *model, unsigned lacking,
                                 orch_error *error);

/* A card gets two lanes only if it is named for both. Warns of each GPU that is passed over.
 * STATUS_BAD_INPUT for a bad list, an absent device, a CPU named twice, or too little memory;
 * STATUS_SYSTEM_FAILED if the probes left nothing to run on. */
status roles_assign(const struct policy *policy, const struct machine *machine,
                    const struct assignment_request *request, struct assignment *assignment,
                    orch_warnings *warnings, orch_error *error);

#endif
