/* Which steps of a run were taken in which tier, and whether they were checked, across resumes. */
#ifndef ORCHESTRATOR_OUTCOME_STRETCHES_H
#define ORCHESTRATOR_OUTCOME_STRETCHES_H

#include <jansson.h>

#include "policies/policy.h"

/* It lasts until the next one begins. */
struct stretch {
    int64_t from;
    orch_tier tier;
    char policy[POLICY_NAME_BYTES]; /* empty if a checkpoint did not say */
    bool checked;
};

/* All zeros is an empty list. */
struct stretches {
    struct stretch *entries;
    int count;
};

/* The run goes on from stretch->from in that way. Forgets what lay beyond, if it has gone back. */
status stretches_go_on(struct stretches *stretches, const struct stretch *stretch,
                       orch_error *error);

/* How many of them begin before a step. */
int stretches_before(const struct stretches *stretches, int64_t step);

/* The first step from which all up to `step` were checked. */
int64_t stretches_checked_from(const struct stretches *stretches, int64_t step);

/* The largest roundoff of the tiers up to a step; 0 if none has been taken. */
double stretches_roundoff(const struct stretches *stretches, int64_t step);

/* Those up to a step, as reports and checkpoints hold them. Reading is false for anything else. */
json_t *stretches_json(const struct stretches *stretches, int64_t step);
bool stretches_from_json(const json_t *list, struct stretches *stretches);

void stretches_free(struct stretches *stretches);

#endif
