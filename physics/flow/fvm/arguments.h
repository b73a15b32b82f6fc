/* The arguments of the solver's kernels.
 *
 * Lengths are in units of the smallest cell size and times in steps. All arrays of the flow have
 * the same strides, are addressed from cell (0, 0, 0), and have ghost layers around the cells.
 * Velocity component c of a cell lies on its lower face across axis c. */
#ifndef PHYSICS_FLOW_FVM_ARGUMENTS_H
#define PHYSICS_FLOW_FVM_ARGUMENTS_H

#include <stdint.h>

#include "numerics/launch.h"
#include "physics/flow/sample/arguments.h"

/* Among bodies, a cell's kind. Pressure acts on the fluid from all but the dry ones. */
enum { CELL_FLUID, CELL_WET /* solid, but with a face in the fluid */, CELL_DRY };

/* A face's drag is the rate at which nearby surfaces draw it to their speed, or else one of
 * these. */
enum { FACE_EXPOSED = -1 /* solid, beside a fluid cell */, FACE_HIDDEN = -2 };

struct lattice {
    int dimensions;
    int64_t stride[3];
    struct constant inverse_spacing[3];

    /* NULL without bodies. `motion` is the speed to which a face is drawn; NULL if none spins. */
    const uint8_t *kinds;
    const void *drag[3], *motion[3];
};

/* What the rate of change of the velocity is made from. */
struct momentum {
    const void *velocity[3];
    const void *pressure; /* NULL: left to the projection alone */
    const void *force[3]; /* NULL: the uniform force */
    struct constant uniform_force[3];
    struct constant advection[3]; /* -1 / (4 spacing) */
    struct constant diffusion[3]; /* viscosity / spacing^2 */
};

/* predicted = velocity + now * rate + before * history + span * (force - pressure gradient), and
 * history = rate. With implicit diffusion, viscosity counts as a force and the velocity is left
 * out. The extent of this and the next two is the cells, and one more along an axis with an open
 * end. */
struct predict_arguments {
    struct lattice lattice;
    struct momentum momentum;
    void *predicted[3], *history[3];
    struct constant now, before, span;
    int reads_history, writes_history, implicit;
    struct guard_slots guard;
};

/* to += from */
struct accumulate_arguments {
    struct lattice lattice;
    void *to[3];
    const void *from[3];
    struct guard_slots guard;
};

/* `form_source` sets potential = -div from, over the cells; `correct` sets to = from - grad of
 * it. */
struct projection_arguments {
    struct lattice lattice;
    void *to[3], *from[3], *potential;
    struct guard_slots guard;
};

/* pressure (+)= inverse_span * potential - implicit_viscosity * its Laplacian, over the cells. */
struct pressure_arguments {
    struct lattice lattice;
    void *pressure;
    const void *potential;
    struct constant inverse_span, implicit_viscosity;
    int adds, implicit;
    struct guard_slots guard;
};

enum { PROFILE_TERMS = 4 };

/* to = the terms times their weights, up to a NULL. Extent: the points. */
struct profile_arguments {
    void *to;
    const void *terms[PROFILE_TERMS];
    struct constant weights[PROFILE_TERMS];
};

enum { MAX_LAYER_RULES = 8 };

/* array[target + i] = sign * array[source + i] + amount * profile[i] for each point i of a layer.
 * Without a profile, `amount` alone is added. */
struct layer_rule {
    void *array;
    const void *profile;
    int64_t target, source;
    struct constant amount;
    int sign;
};

/* Extent {width, height, 1}. */
struct layer_arguments {
    struct layer_rule rules[MAX_LAYER_RULES];
    int count, width;
    int64_t inner_stride, outer_stride;
    struct guard_slots guard;
};

/* The two ends of one axis. */
struct end_layers {
    struct layer_rule rules[2];
    int count, width, points;
    int64_t inner_stride, outer_stride;
};

/* Extent {the most points of a layer, axes, 1}. */
struct end_arguments {
    struct end_layers axes[3];
    struct guard_slots guard;
};

/* Resets the ghosts of a component along the two ends of an axis, where fluid enters. Extent {its
 * faces along its own axis, the cells along the third, 2}. */
struct intake_arguments {
    void *along;
    const void *across;
    int64_t stride[2];
    int first_cell, last_cell; /* along the component's axis, at which `across` may be read */
    struct {
        int64_t ghost, inner, face;
        int inward; /* 0 unless it is an outlet */
    } ends[2];
    struct constant viscous_speed; /* 4 viscosity / spacing */
    struct guard_slots guard;
};

/* For the line that starts at x * spread[0] + y * spread[1]: to[x + y * spread[1]] = factor * the
 * sum of its values, in fluid cells alone if there are `kinds`. */
struct line_sum_arguments {
    void *to;
    const void *from;
    const uint8_t *kinds;
    int64_t spread[2], stride;
    int count;
    struct constant factor;
};

enum { MEAN_COPIES = 16 }; /* so that a vector can load it */

/* From a face in the fluid to a solid one of the same component, one cell away. */
struct wall_link {
    int64_t index;
    int16_t component, axis, sign;
    bool imposed; /* the first face lies on a wall or an inlet */
};

/* The momentum that each link gives its body in a step, for a unit of volume. Extent: the links. */
struct fvm_load_arguments {
    struct lattice lattice;
    struct momentum momentum;
    const struct wall_link *links;
    const void *mean_pressure; /* to leave out, or NULL */
    const void *drags;         /* each link's part of its face's drag */
    void *fluxes;
};

/* What turns the flux of a struct wall_link into a term of its body's load. */
struct link_site {
    double arm[3];
    double known_flux; /* from the static pressure and the body's own motion */
    float weight;      /* a face on an outlet has half a control volume */
    int16_t body, component;
};

struct load_site {
    struct link_site site;
    int link;
};

/* Extent {sites, 1, 1}. */
struct term_arguments {
    const struct load_site *sites;
    const void *fluxes;
    int storage; /* enum storage */
    double unit;
    double *terms; /* [site][LOAD_VALUES] */
};

/* The extent of these two is a region; the arrays are addressed from its first cell. */
struct fvm_view_arguments {
    struct lattice lattice;
    void *velocity[3];
    const void *pressure;
    const void *mean_pressure;                /* to leave out: MEAN_COPIES of it, or NULL */
    struct constant viscosity, inverse_limit; /* of the Courant number */
    int end_axis, end_side;                   /* for `export_end`; otherwise the axis is -1 */
    void *view;
    int width, height, field_count;
};

struct fvm_search_arguments {
    struct fvm_view_arguments view; /* of the whole box, with nowhere to write */
    struct search search;
};

/* to = from, but on hidden faces `hidden`, or 0 without it. */
struct copy_arguments {
    void *to;
    const void *from, *drag, *hidden;
    int64_t to_stride[3], from_stride[3], lattice_stride[3];
    struct guard_slots guard;
};

#endif
