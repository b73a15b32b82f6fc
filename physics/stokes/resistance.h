/* What follows from the forces on the points. All are the model's functions of those names. */
#ifndef PHYSICS_STOKES_RESISTANCE_H
#define PHYSICS_STOKES_RESISTANCE_H

#include "physics/stokes/case.h"

/* A summary's balances. The last is 1 if a body's matrix is not positive definite. */
enum { BALANCE_RESIDUAL, BALANCE_ASYMMETRY, BALANCE_INDEFINITE, BALANCE_BLOCKING };

/* resistance.c */
status resistance_observe(orch_instance *self, orch_results *results, orch_error *error);
status resistance_summarise(orch_instance *self, const orch_region *region, orch_summary *summary,
                            orch_error *error);
double resistance_invariants(const void *config, const orch_summary *before,
                             const orch_summary *after, int64_t steps, orch_tier tier,
                             const char **worst);

/* picture.c */
status resistance_illustrate(const void *config, const orch_evidence *evidence,
                             orch_figures *figures, orch_error *error);

#endif
