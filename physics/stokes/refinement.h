/* One instance of the forces on the points, on its device: the `content` of an orch_instance.
 *
 * A step is one of iterative refinement. The device computes the residual in the run's tier, and
 * the host solves for a correction with the matrix's factor in f32. */
#ifndef PHYSICS_STOKES_REFINEMENT_H
#define PHYSICS_STOKES_REFINEMENT_H

#include "orchestrator/boxes/guard_sums.h"
#include "physics/stokes/case.h"

struct refinement {
    struct stokeslet_arguments arrays;
    const struct kernel *induce, *subtract, *correct;
    struct guard_sums guard;

    /* On the host, as lines. The last two are of the present state only if it `is_measured`. */
    double *wanted, *forces, *residual;
    bool is_measured;
};

/* The model's functions of those names. */
status refinement_create(orch_instance *self, orch_error *error);
void refinement_destroy(orch_instance *self);
status refinement_initialise(orch_instance *self, orch_error *error);
status refinement_advance(orch_instance *self, int64_t steps, orch_error *error);
status refinement_export(orch_instance *self, const orch_region *region, void *values,
                         orch_error *error);
status refinement_import(orch_instance *self, const orch_region *region, const void *values,
                         orch_error *error);
status refinement_perturb(orch_instance *self, uint64_t seed, orch_error *error);
status refinement_guard(orch_instance *self, uint64_t *sums, orch_error *error);
bool refinement_constant(orch_instance *self, int index, orch_constant *constant);
void refinement_cost(const void *config, const orch_box *box, orch_tier tier, bool on_host,
                     orch_cost *cost);

/* Brings the host's forces and residual up to date. */
status refinement_measure(orch_instance *self, orch_error *error);

/* factor.c. Replaces the lines of a residual with those of its correction. The first call makes the
 * factor, from a matrix that this instance's device assembles. */
status factor_solve(orch_instance *self, double *lines, orch_error *error);

#endif
