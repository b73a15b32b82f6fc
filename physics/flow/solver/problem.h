/* The flow to be computed, as plain data in the case's units. Read-only once discretised. */
#ifndef PHYSICS_FLOW_SOLVER_PROBLEM_H
#define PHYSICS_FLOW_SOLVER_PROBLEM_H

#include "orchestrator/boxes/grid.h"

struct formula;    /* support/formula.h */
struct geometry;   /* physics/geometry/geometry.h */
struct mover;      /* physics/flow/solver/mover.h */
struct waveform;   /* support/waveform.h */
struct solver_ops; /* physics/flow/solver/solver.h */

/* A vector or scalar function of position. An entry is its formula, or else its constant. All
 * zeros is the zero field. A scalar uses the first entry. */
struct field {
    double constant[3];
    struct formula *formula[3];
};

enum { MAX_TERMS = 4 };

/* A function of position and time: the sum of some fields, each times a formula in t. */
struct varying {
    int count;
    struct term {
        struct field field;
        struct formula *factor; /* NULL for 1, which only the first may be */
        double peak;            /* of its magnitude; infinite if it grows without end */
    } terms[MAX_TERMS];
};

enum boundary_type {
    BOUNDARY_PERIODIC,
    BOUNDARY_WALL,
    BOUNDARY_SLIP,
    BOUNDARY_INLET,
    BOUNDARY_OUTLET,
};

enum flow_way { FLOW_IN, FLOW_OUT, FLOW_WAYS };

/* The part of an inlet or an outlet that no body covers; see physics/flow/solver/openings.h. */
struct open_part {
    double area;
    double flow[FLOW_WAYS]; /* volumes in unit time, of an inlet at its full velocity */
    bool covered;           /* in part at least */
    double gain[FLOW_WAYS]; /* LBM's factor on an inlet's velocity, where it points each way */
};

struct boundary {
    enum boundary_type type;
    struct field velocity; /* of a wall, along itself, or of an inlet */
    double ramp;           /* the time over which an inlet rises from rest; 0 for none */
    double pressure;       /* of an outlet; like every pressure, it includes the density */

    struct open_part opening;
    double excess; /* an outlet's pressure beyond the static one, the same all over its face */

    /* How it changes; see physics/flow/solver/timing.h. The first term's field and opening are
     * those above, as `pressure` is the one at the start. */
    struct varying motion;
    struct open_part later_openings[MAX_TERMS - 1];
    struct waveform *waveform;
    struct formula *pressure_formula;
    double given_pressure;

    double flow_rate;      /* if not 0, what `velocity` is to carry in */
    struct varying scalar; /* its fixed value, if it has any term */
};

/* A temperature or a concentration. The state holds it less `reference`. */
struct scalar_problem {
    double diffusivity; /* 0 if there is no scalar */
    struct field initial;
    double buoyancy[3];     /* follows the grid's mirror */
    double reference;       /* about its mean at the start */
    double least, most;     /* of the values that the case gives */
    struct varying *bodies; /* their fixed values; NULL without bodies */
};

/* The static pressure is level + centre + density * slope . (way from the domain's centre); see
 * physics/flow/solver/statics.h. Vectors are accelerations, and follow the grid's mirror. */
struct statics {
    double level; /* the lowest outlet's pressure, or else the fluid's mean. Forces leave it out */
    double centre, slope[3];
    double gravity[3]; /* the uniform force, on axes that are not periodic */

    /* What acts on the state: the uniform force less the slope. On an axis where a formula gives
     * the force, it is to be added to that. */
    double force[3];

    double initial_centre, initial_slope[3]; /* the static part of initial.pressure */
};

/* LBM_AUTO lasts only until LBM has discretised the problem. */
enum lbm_collision { LBM_TRT, LBM_BGK, LBM_REGULARIZED, LBM_CUMULANT, LBM_AUTO };
enum lbm_storage { LBM_STORAGE_AUTO, LBM_STORAGE_DENSE, LBM_STORAGE_SPARSE };
enum fvm_transform { FVM_FFT, FVM_DENSE, FVM_PORTABLE };

/* What the solver makes of the problem. A figure that the solver has no use for is NaN. */
struct discretisation {
    double dt;
    double tau, mach, courant; /* at the reference velocity */

    /* One unit of each exported field, in the case's units. Energy's is the velocity's squared. */
    double velocity_unit, pressure_unit, dissipation_unit;

    /* In the solver's units. */
    double sound_speed;          /* NaN for an incompressible solver */
    double density_per_pressure; /* relative density change for a unit of pressure; 0 likewise */
    double force_step;           /* the largest body acceleration times the time step */
};

/* A number that the case may leave out, and that has no default of its own, is then 0. */
struct problem {
    const struct solver_ops *solver;
    struct grid grid;
    double viscosity, density;
    struct field force;    /* an acceleration, with the reference scalar's buoyancy */
    struct varying pulses; /* the part of it that changes in time */
    struct scalar_problem scalar;
    bool first_defaults; /* as in support/case_settings.h */
    int mover_count;
    struct mover *movers;
    /* The fastest angular frequency of any drive, of the openings', and of the bodies' motions. */
    double pulse_rate, opening_rate, mover_rate;
    struct {
        struct field velocity, pressure;
        double noise;
        uint64_t seed;
    } initial;
    struct boundary boundaries[3][2];
    struct geometry *geometry; /* NULL without bodies */
    double solid_share;        /* of the cells, to within about 0.01 */
    struct {
        double velocity, length, area; /* as given */
        double fastest;                /* the largest boundary, surface or initial speed */
        double speed;                  /* `velocity`, or else that */
    } reference;
    double dt; /* as given */
    struct {
        enum lbm_collision collision;
        double magic, velocity, tau, smagorinsky;
        enum lbm_storage storage;
    } lbm;
    struct {
        double cfl;
        enum fvm_transform transform;
        bool tf32, implicit_diffusion;
    } fvm;
    struct statics statics;
    struct discretisation discrete;
};

static inline bool field_is_uniform(const struct field *field)
{
    return !field->formula[0] && !field->formula[1] && !field->formula[2];
}

static inline bool has_scalar(const struct problem *problem)
{
    return problem->scalar.diffusivity > 0;
}

/* The size of its differences, or failing that of its values. */
static inline double scalar_scale(const struct problem *problem)
{
    const double range = problem->scalar.most - problem->scalar.least;
    return range > 0 ? range : problem->scalar.most > 0 ? problem->scalar.most : 1;
}

/* Whether a step needs physics/flow/coupled. */
static inline bool is_coupled(const struct problem *problem)
{
    return has_scalar(problem) || problem->pulses.count > 0 || problem->mover_count > 0;
}

enum { FORMULA_COST = 20 }; /* of sampling a point, for orchestrator/boxes/parallel.h */

/* These three sample `count` points, from `start` in grid coordinates and one cell apart along x.
 * They wrap periodic axes, stop at other ends, and apply the grid's mirror, which a field's
 * `constant` does not reflect. Any thread may call them. */
void problem_sample_vector(const struct problem *problem, const struct field *field, int component,
                           const double start[3], int count, double *values);
void problem_sample_scalar(const struct problem *problem, const struct field *field,
                           const double start[3], int count, double *values);

/* The initial velocity with its seeded noise, which depends on the point and component alone. */
void problem_sample_initial_velocity(const struct problem *problem, int component,
                                     const double start[3], int count, double *values);

/* Evenly spaced points, in grid coordinates. */
struct point_set {
    double first[3], step;
    int count[3];
};

struct point_set grid_centres(const struct grid *grid);

struct field_range {
    double largest, largest_entry[3]; /* magnitudes */
    bool finite;
    int bad_entry; /* if not finite: which entry, and where in the case's units */
    double bad_position[3];
};

/* Of more points than this, not counting axes that a field is constant along, a scan visits an
 * even spread. So a case that is far too large for the machine is still read at once. */
enum { MAX_SCAN_POINTS = 1 << 21 };

struct field_range problem_field_range(const struct problem *problem, const struct field *field,
                                       const struct point_set *points);

/* The largest magnitude that a scan of the cell centres finds. */
double problem_largest(const struct problem *problem, const struct field *field);

/* The share of its full velocity that an inlet has at a time: smooth, from 0 to 1. */
double boundary_ramp(const struct boundary *boundary, double time);

/* The problem's mirror image along an axis. It borrows the formulas and the geometry, and its
 * boundaries on that axis have changed ends. */
struct problem problem_reflect(const struct problem *problem, int axis);

void field_free(struct field *field);
void varying_free(struct varying *varying);

/* Frees the formulas and the geometry. Not for a reflection. */
void problem_free(struct problem *problem);

#endif
