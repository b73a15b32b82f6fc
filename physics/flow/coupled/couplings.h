/* What either solver's flow is coupled to: a force that changes from step to step, and a scalar
 * that the flow carries.
 *
 * The scalar is a finite volume in each fluid cell, so it is conserved to rounding. A face takes
 * Koren's limited upwind value, and time advances by Adams and Bashforth's second order for
 * advection and Euler's for diffusion, in as many parts of a step as those need. Velocities on
 * faces have a little divergence beside bodies, and on a lattice everywhere; that would make a
 * uniform scalar uneven. So a potential, which is relaxed once in each part, takes it out.
 *
 * Functions queue their work on the solver's stream, and do nothing without couplings. */
#ifndef PHYSICS_FLOW_COUPLED_COUPLINGS_H
#define PHYSICS_FLOW_COUPLED_COUPLINGS_H

#include "physics/flow/solver/solver.h"

/* A solver's arrays of the tier's values, each from the box's first cell, with a layer around. */
struct carrier {
    bool staggered; /* component i is on the lower face across axis i */
    int64_t stride[3];
    void *force[3];          /* is written, on the axes of couplings_force_axis */
    int force_extent[3];     /* of that */
    double uniform_force[3]; /* the solver's own, on top of any formula */
    void *velocity[3];
    void *cover; /* NULL, or the share of each cell that moving bodies fill */
};

/* The value, its last rate of advection, and the potential. They are a state's last components. */
enum { SCALAR_COMPONENTS = 3 };

/* Sets solver->couplings if the problem is coupled. Close them after a failure too, once the stream
 * has been waited for. */
status couplings_open(struct solver *solver, const struct carrier *carrier, orch_error *error);
void couplings_close(struct solver *solver);

bool couplings_force_axis(const struct problem *problem, int axis);
double couplings_bytes(const struct problem *problem, const orch_box *box, orch_tier tier);
void couplings_describe_state(const struct problem *problem, struct state_layout *layout);

/* Once the time step is known: how many parts of a step the scalar takes; 0 without one. Each
 * reaches two cells. The second refuses too many. */
int scalar_parts(const struct problem *problem);
status scalar_check_parts(const struct problem *problem, const char **blame, orch_error *error);

/* Writes the force at a time, which counts steps. */
status couplings_set_force(struct solver *solver, double time, orch_error *error);

/* Carries the scalar from the solver's step to the next, by the velocity of the former. */
status scalar_advance(struct solver *solver, struct guard_slots across, struct guard_slots after,
                      orch_error *error);

status scalar_initialise(struct solver *solver, struct guard_slots guard, orch_error *error);
status scalar_sum_state(struct solver *solver, struct guard_entry entry, orch_error *error);
status scalar_jitter(struct solver *solver, const struct jitter_arguments *noise,
                     orch_error *error);

/* These fill or read the last components of a view that has `components` for each cell. */
status scalar_export(struct solver *solver, enum solver_view view, const orch_region *region,
                     void *buffer, int components, orch_error *error);
status scalar_import(struct solver *solver, const orch_region *region, const void *buffer,
                     int components, struct guard_slots guard, orch_error *error);

/* What a sample holds of the scalar, less its reference, in cells and steps. The extremes are
 * shifted, so that they are magnitudes: shift + most, and shift - least. Then, for each of the six
 * faces and each body, what enters the fluid by diffusion and by advection, and the volume that
 * enters. */
enum { SCALAR_SUM, SCALAR_SQUARES, SCALAR_ABOVE, SCALAR_BELOW, SCALAR_FLUXES };
enum { FLUX_DIFFUSED, FLUX_CARRIED, FLUX_VOLUME, FLUX_KINDS };

static inline int scalar_figures(int bodies)
{
    return SCALAR_FLUXES + FLUX_KINDS * (6 + bodies);
}

static inline double scalar_shift(const struct problem *problem)
{
    return 4 * scalar_scale(problem);
}

/* Each figure is the sum or the largest magnitude of some of the tier's values on the device. */
struct figure_terms {
    const void *values;
    int count; /* may be 0 */
    bool largest;
};

/* After the solver's ready_carrier. The terms last until the next call. */
status scalar_measure(struct solver *solver, orch_error *error);
struct figure_terms scalar_terms(const struct solver *solver, int figure);

#endif
