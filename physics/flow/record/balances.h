/* What must balance between two samples of a flow, by wide margins: the checks are for a device
 * that computes nonsense, and not for the scheme's own errors. */
#ifndef PHYSICS_FLOW_RECORD_BALANCES_H
#define PHYSICS_FLOW_RECORD_BALANCES_H

#include "physics/flow/sample/arguments.h"
#include "physics/flow/solver/problem.h"

#include "include/orchestrate/description.h"

/* Whether nothing but the force changes the momentum along that axis. */
bool conserves_momentum(const struct problem *problem, int axis);

/* Fills the summary's `balances`. */
void balances_from_totals(const struct flow_totals *totals, const struct problem *problem,
                          orch_summary *summary);

/* As a model's `invariants`. */
double balances_check(const struct problem *problem, const orch_summary *before,
                      const orch_summary *after, int64_t steps, orch_tier tier, const char **worst);

#endif
