/* The solver's own struct, and what its files ask of each other. */
#ifndef PHYSICS_FLOW_FVM_INTERNAL_H
#define PHYSICS_FLOW_FVM_INTERNAL_H

#include "physics/flow/coupled/couplings.h"
#include "physics/flow/fvm/layers.h"
#include "physics/flow/fvm/scheme.h"
#include "physics/flow/sample/arguments.h"
#include "physics/flow/solver/graphs.h"
#include "physics/geometry/geometry.h"

/* A wall's or an inlet's velocity component, on the layer of points where it is imposed. */
struct imposed {
    double amount;
    const void *profile; /* times `amount`; NULL if the velocity is uniform */

    /* Where it has several terms, `profile` is made anew from theirs for each time. */
    const void *terms[MAX_TERMS];
    int points;
};

struct load_sites {
    int count;
    struct link_site *sites; /* on the host, until they are placed */
    const struct kernel *form_terms, *find_least_stable;
    struct fvm_load_arguments arguments;
};

struct fvm {
    struct solver base;
    struct scheme scheme;
    struct queue queue;
    struct lattice lattice;
    struct momentum momentum; /* without the velocity, which moves between two sets of arrays */

    /* Addressed from cell (0, 0, 0). The components of `velocity` follow one another in memory. */
    void *velocity[3], *predicted[3], *history[3], *pressure, *potential;
    bool ghosts_are_set; /* those of `velocity` and `pressure` */

    /* Among bodies and with no outlet, the state's pressure has an arbitrary level. Else NULL. */
    void *mean_pressure;
    bool mean_is_found; /* since the ghosts were set */
    int64_t fluid_cells;

    struct imposed imposed[3][2][3];       /* by axis, side and component */
    struct elliptic *elliptic[QUANTITIES]; /* NULL where a quantity needs none */
    struct load_sites loads;
    struct step_graphs graphs;

    struct {
        const struct kernel *predict, *accumulate, *form_source, *correct, *update_pressure;
        const struct kernel *blend_profiles, *measure_links, *sum_lines, *straighten_inflow,
            *copy_component, *view_fields;
        struct layer_kernels layers;
    } kernels;
};

static inline struct fvm *fvm_of(struct solver *solver)
{
    return (struct fvm *)solver;
}

/* For a kernel that stores to `velocity`, `predicted` or `pressure`. */
static inline struct guard_slots fvm_guard(const struct fvm *self)
{
    return guard_slots_for(&self->base.guard, 0, 0);
}

/* Steps `cell` through a region, x fastest, and returns false past its end. */
static inline bool next_cell(const orch_region *region, int cell[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if (++cell[axis] < region->lower[axis] + region->size[axis])
            return true;
        cell[axis] = region->lower[axis];
    }
    return false;
}

#define FOR_EACH_CELL(cell, region)                                                                \
    for (int(cell)[3] = {(region)->lower[0], (region)->lower[1], (region)->lower[2]},              \
        more_ = region_cells(region) > 0;                                                          \
         more_; more_ = next_cell((region), cell))

/* discretise.c */
status fvm_discretise(struct problem *problem, const char **blame, orch_warnings *warnings,
                      orch_error *error);
void fvm_advise(const struct problem *problem, char *advice, size_t capacity);

/* fields.c: the force's arrays, and the initial velocity as the case gives it. */
status fvm_keep_array(struct fvm *self, const double *values, const void **array,
                      orch_error *error);
status fvm_prepare_force(struct fvm *self, orch_error *error); /* and the couplings */
status fvm_sample_initial_velocity(struct fvm *self, orch_error *error);

/* boundaries.c. `time` counts steps. */
status fvm_prepare_boundaries(struct fvm *self, orch_error *error);
status fvm_set_ghosts(const struct fvm *self, void *const velocity[3], double time,
                      double pressure_time, orch_error *error);
status fvm_set_potential_ghosts(const struct fvm *self, orch_error *error);
status fvm_set_end_faces(const struct fvm *self, void *const velocity[3], double time,
                         orch_error *error);

/* immersed.c */
status fvm_prepare_bodies(struct fvm *self, orch_error *error);
double fvm_body_bytes(const struct scheme *scheme, orch_tier tier,
                      const struct capabilities *capabilities);

/* loads.c */
status fvm_place_loads(struct fvm *self, orch_error *error);
status fvm_export_loads(struct solver *solver, int first, int count, double *terms,
                        orch_error *error);

/* step.c */
struct momentum fvm_momentum(const struct fvm *self, void *const velocity[3]);
status fvm_initialise(struct solver *solver, orch_error *error);
status fvm_sum_state(struct solver *solver, struct guard_entry entry, orch_error *error);
status fvm_advance(struct solver *solver, int64_t steps, orch_error *error);

/* views.c */
void fvm_describe_state(const struct problem *problem, struct state_layout *layout);
status fvm_export_view(struct solver *solver, enum solver_view view, const orch_region *region,
                       void *buffer, orch_error *error);
status fvm_ready_state(struct fvm *self, bool with_mean, orch_error *error); /* to be measured */
status fvm_export_end(struct solver *solver, int axis, int side, const orch_region *region,
                      void *buffer, orch_error *error);
status fvm_find_least_stable(struct solver *solver, const struct search *search, int groups,
                             orch_error *error);
status fvm_import_state(struct solver *solver, const orch_region *region, const void *buffer,
                        orch_error *error);

#endif
