/* What --resume recalls, unless it is given: the policy, --tiers, --members, --seed and --vary.
 *
 * One text holds them all: the resolved policy, with the options in a comment. It is in the
 * checkpoint, and in the folder for a run that has none yet. */
#ifndef ORCHESTRATOR_PLAN_RECALL_H
#define ORCHESTRATOR_PLAN_RECALL_H

#include "orchestrator/plan/plan.h"

/* All zeros is nothing to recall. */
struct recall {
    char *text;                   /* NULL if only the name is known */
    char name[POLICY_NAME_BYTES]; /* the policy's */
    struct recalled_options options;
    int members;
    uint64_t seed;
    bool lacks_seed;
    uint64_t fingerprint; /* of the checkpoint's case */

    /* Version 0.1.0 did not keep --tiers, but the first lanes of its checkpoint may tell. */
    int saved_count;
    orch_tier saved_tiers[MAX_ROLES];
};

/* STATUS_BAD_INPUT for a checkpoint that cannot be read. The caller frees `text` in any case. */
status recall_read(const orch_options *options, struct recall *recall, orch_error *error);

/* Whether the checkpoint is of that case with the defaults of version 0.1.0, which it then keeps.
 */
bool recall_first_defaults(const struct recall *recall, struct case_source source);

/* Fills in the request's options that were not given, once the `policy` is known. The tiers are
 * recalled only for the same policy, and the others only for the mode that takes them. */
void recall_options(const struct recall *recall, const struct policy *policy,
                    struct request *request);

/* That text, of a plan that is placed. The caller frees it; NULL if memory runs out. */
char *recall_text(const struct plan *plan, const orch_options *options);

#endif
