/* Tries a model for a few steps, since every check rests on rules that nothing else tests: that its
 * exported state is all that a step depends on, and that the same steps give the same bits. */
#ifndef ORCHESTRATOR_PLAN_REHEARSAL_H
#define ORCHESTRATOR_PLAN_REHEARSAL_H

#include "devices/calibration/machine.h"
#include "orchestrator/model/case.h"

/* The host memory that it takes. */
double rehearsal_bytes(const struct system *system);

/* For a model that runs on the host, in each of its tiers. STATUS_BAD_INPUT names the function that
 * breaks a rule; `perturb` is tried only if `perturbed`. A tier whose type cannot hold the initial
 * state is taken out of the description, with a warning. */
status rehearse(struct run_case *run_case, const struct machine_device *host, bool perturbed,
                orch_warnings *warnings, orch_error *error);

#endif
