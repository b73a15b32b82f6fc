/* A policy file, read and checked: how the devices work together, and how the work is checked. */
#ifndef POLICIES_POLICY_H
#define POLICIES_POLICY_H

#include <stdint.h>

#include "numerics/tier.h"
#include "support/status.h"

struct config; /* support/config.h */

enum { MAX_ROLES = 2, MAX_WORKLOADS = 64, POLICY_NAME_BYTES = 64, POLICY_AUTO = -1 };

enum mode { MODE_SINGLE, MODE_SPLIT, MODE_REDUNDANT, MODE_ENSEMBLE, MODE_SHARE };
enum preference { PREFER_FASTEST, PREFER_THROTTLED, PREFER_UNTHROTTLED };
enum tier_order { ORDER_LISTED, ORDER_FASTEST };
enum on_failure { ON_FAILURE_RECOVER, ON_FAILURE_STOP };

struct tier_list {
    int count;
    orch_tier tiers[TIER_COUNT];
};

struct policy_role {
    char name[POLICY_NAME_BYTES];
    enum preference prefer;
    struct tier_list tiers;
    enum tier_order order;
    char device[32]; /* empty unless the policy names one */
};

struct policy_validation {
    bool given; /* by the policy or the case. Share mode is checked only then */

    /* 0 where the tiers' default applies. struct assignment holds the limits to use. */
    double tolerance, max_drift;

    double digits; /* that the main results must keep, or POLICY_AUTO */
    double shadow; /* the share of the run that is shadowed, or POLICY_AUTO */

    int64_t window;         /* steps; at least 1 */
    int64_t every;          /* at least `window`, or POLICY_AUTO */
    int64_t tile;           /* cells; 0 for the whole domain, or POLICY_AUTO */
    double snapshot_memory; /* bytes, or POLICY_AUTO */
    enum on_failure on_failure;
    bool guard;
};

/* A kind of work, by what it needs of a tier. */
struct workload {
    char name[POLICY_NAME_BYTES];
    double digits;
    bool fma_sensitive, transcendentals, throughput_bound;
    double intensity; /* operations for each value moved; infinite if memory plays no part */
};

struct policy {
    char name[POLICY_NAME_BYTES]; /* the shipped name, or the file's without folder and extension */
    enum mode mode;
    double throttle_threshold;
    int role_count; /* 2 in split and redundant mode, otherwise 1 */
    struct policy_role roles[MAX_ROLES];
    struct policy_validation validate;
    char transport[8]; /* link.transport: "auto", "nccl", "peer" or "host" */
    int workload_count;
    struct workload workloads[MAX_WORKLOADS];
};

struct policy_source {
    const char *name;             /* a shipped name, or a path; NULL for the default, `auto` */
    const char *const *overrides; /* each KEY=VALUE: only those that are not the case's */
    int override_count;
    struct config *case_config; /* NULL, or a case, whose `validate` keys take precedence */
    const char *text;           /* NULL, or the policy of that name, as a resumed run recalls it */
};

/* STATUS_BAD_INPUT names file, line and remedy. A policy owns no memory. */
status policy_read(const struct policy_source *source, struct policy *policy, orch_error *error);

/* The policy as a file that gives the same run, with overrides applied and defaults spelled out.
 * The caller frees it; NULL if memory runs out. */
char *policy_resolved_text(const struct policy *policy);

const char *mode_name(enum mode mode);

#endif
