/* A solver advances one box of cells on one device in one tier.
 *
 * Everything above this header sees a flow through two views, each of several values a cell, in the
 * solver's own units and the tier's storage. A view of a region lies in memory row by row, as
 * [z][y][component][x], so that any run of rows is contiguous. Solid cells are zero, except that
 * the state of a staggered solver keeps what lies on the faces of fluid cells and just behind them.
 *
 * The canonical state is all that the next step depends on, besides the step number: it is taken
 * after streaming and boundaries, owes nothing to parity, padding or device, has DF64 normalised,
 * and holds boundary history as further components that are zero away from their boundary.
 * Exporting it and importing it into any solver of the same tier continues the run bit for bit. */
#ifndef PHYSICS_FLOW_SOLVER_SOLVER_H
#define PHYSICS_FLOW_SOLVER_SOLVER_H

#include "devices/device.h"
#include "orchestrator/boxes/guard_sums.h"
#include "physics/flow/solver/fields.h"
#include "physics/flow/solver/jitter_arguments.h"
#include "physics/flow/solver/problem.h"
#include "support/warnings.h"

struct couplings; /* physics/flow/coupled/couplings.h */
struct search;    /* physics/flow/sample/arguments.h */

enum solver_view {
    SOLVER_STATE,       /* the components of struct state_layout */
    SOLVER_FIELDS,      /* the fields up to FLOW_FIELD_COUNT */
    SOLVER_DIAGNOSTICS, /* all the fields */
    SOLVER_SHOWN,       /* SOLVER_FIELDS, and room for any scalar after them */
};

enum {
    FIELD_SCALAR = FLOW_FIELD_COUNT,
    MOST_SHOWN_FIELDS
}; /* in SOLVER_SHOWN, less its reference */

static inline int shown_fields(const struct problem *problem)
{
    return FLOW_FIELD_COUNT + has_scalar(problem);
}

/* The values of a cell, in a view other than the state. */
static inline int fields_in_view(const struct problem *problem, enum solver_view view)
{
    return view == SOLVER_FIELDS  ? FLOW_FIELD_COUNT
           : view == SOLVER_SHOWN ? shown_fields(problem)
                                  : FIELD_COUNT;
}

enum { MAX_COMPONENTS = 48, NO_COMPONENT = -1, REACH_EVERYWHERE = 0 };

struct component {
    char name[16];
    bool compared; /* false for a derived value, whose errors show in the others */
    int stagger;   /* NO_AXIS at the centre, or the axis on whose lower face it lies */

    /* For a staggered component whose axis has an open end: the component that holds, in the last
     * cells, its values on the domain's upper face. Otherwise NO_COMPONENT. */
    int upper_face;

    /* In the mirror image along each axis, this value times `sign` becomes `partner`. A problem
     * and its reflection have the same layout. */
    struct {
        int partner, sign;
    } mirror[3];
};

struct state_layout {
    int revision; /* as in orch_description */
    int count;
    struct component components[MAX_COMPONENTS];
};

/* By the fluid on a body, in the case's units; the torque is about the body's centre. */
struct body_load {
    double force[3], torque[3];
};

/* A body's load is a sum of terms. Each body's are together, row by row in global order, so slabs
 * that add theirs in turn give the bits of the whole domain. Both arrays are on the device. */
struct load_terms {
    int count;
    void *starts; /* int: where each body's begin, and where the last one's end */
    void *items;  /* the solver's own */
};

/* What a step costs for each cell, roughly. For planning where timing cannot serve. */
struct step_work {
    double values_moved; /* to and from device memory */
    double operations;   /* of the tier; a multiply-add counts once */
};

struct vendor_libraries {
    bool fft, gemm;
};

struct solver_setup {
    const struct problem *problem; /* outlives the solver */
    orch_box box;
    struct device *device;
    struct stream *stream;
    orch_tier tier;
    bool first_lane; /* only there may the case lower the precision of matrix products */
    orch_warnings *warnings;
    bool guarded;
};

/* Each solver's own struct begins with this. */
struct solver {
    const struct solver_ops *ops;
    struct solver_setup setup;
    int64_t step; /* steps completed. Set it, then import the whole box, to go to another time */

    /* Whether the tier gives the same bits on any device: false with a vendor FFT or GEMM. */
    bool portable_bits;

    /* NULL, or what adds an ensemble's noise in place of the kernel that takes `raw_state`. */
    status (*jitter)(struct solver *, const struct jitter_arguments *, orch_error *);

    struct couplings *couplings; /* NULL unless the problem is coupled */
    struct load_terms load_terms;
    struct guard_sums guard; /* open if the setup is guarded */
};

/* Functions of a solver queue their work on its stream and wait only where they say so. They fail
 * as devices do. Regions lie within the box and are numbered as it is; buffers are device
 * memory. */
struct solver_ops {
    const char *name;
    bool has_halves; /* the tier f16s; every solver has the others */

    /* Fills problem->discrete. Refuses, with STATUS_BAD_INPUT and the case key at fault in `blame`,
     * what it cannot compute, and warns of what it would compute badly. */
    status (*discretise)(struct problem *, const char **blame, orch_warnings *, orch_error *);

    void (*describe_state)(const struct problem *, struct state_layout *);

    /* As in orch_model, from revision 0. NULL if there is no other. */
    status (*migrate)(const struct problem *, int components, orch_tier, const orch_region *,
                      const void *saved, void *values, orch_error *);

    /* How many cells information crosses in a step, or REACH_EVERYWHERE: then a box is the
     * domain. */
    int (*reach)(const struct problem *);

    /* The device memory that `create` takes, to within a few percent. */
    double (*memory_bytes)(const struct problem *, const orch_box *, orch_tier,
                           const struct capabilities *);

    /* Those that `create` may load, which take device memory of their own. NULL for none. */
    struct vendor_libraries (*libraries)(const struct problem *);

    /* Optional: whether memory and work go only to the fluid cells. */
    bool (*is_sparse)(const struct problem *);

    struct step_work (*step_work)(const struct problem *, orch_tier);

    /* What to change in the case when the flow has gone unstable, as a sentence. */
    void (*advise)(const struct problem *, char *advice, size_t capacity);

    /* A new solver has no state: initialise it, or import one. Creating one for a small box is
     * cheap, however large the domain. */
    status (*create)(const struct solver_setup *, struct solver **, orch_error *);
    void (*destroy)(struct solver *);
    status (*initialise)(struct solver *, orch_error *);

    /* Takes steps in a box that has no neighbours. The bits do not depend on how a run is cut into
     * calls, but a long call lets a device replay what it has recorded. */
    status (*advance)(struct solver *, int64_t steps, orch_error *);

    status (*export_view)(struct solver *, enum solver_view, const orch_region *, void *buffer,
                          orch_error *);
    status (*import_state)(struct solver *, const orch_region *, const void *buffer, orch_error *);

    /* Terms of the loads of the step just taken, each as a struct body_load. Ask for all of them,
     * in runs from the first on. */
    status (*export_loads)(struct solver *, int first, int count, double *terms, orch_error *);

    /* Optional, and only on the host, for whole rows of the box: what reducer_summarise would make
     * of SOLVER_DIAGNOSTICS, in one pass. */
    status (*summarise_rows)(struct solver *, const orch_region *, double *lines, orch_error *);

    /* Optional, for a staggered solver: SOLVER_FIELDS of cells at one end of the domain, but with
     * the velocity across it as it is on the domain's face. */
    status (*export_end)(struct solver *, int axis, int side, const orch_region *, void *buffer,
                         orch_error *);

    /* Optional. Queues the load on a body that moves, in the solver's units, as LOAD_VALUES lines
     * of the tier's values. Each has one for every row of the box, and is to be summed. Ask for
     * all of them in turn. */
    status (*measure_mover)(struct solver *, int mover, const void **lines, orch_error *);

    /* With a scalar only. Brings the velocity that carries it up to date. */
    status (*ready_carrier)(struct solver *, orch_error *);

    /* With bodies only. */
    status (*find_least_stable)(struct solver *, const struct search *, int groups, orch_error *);

    /* For adding noise. */
    void (*raw_state)(struct solver *, struct raw_state *);
    status (*jitter_couplings)(struct solver *, const struct jitter_arguments *, orch_error *);

    /* Sums all that the guard holds between two steps. */
    status (*sum_state)(struct solver *, struct guard_entry, orch_error *);

    /* Optional: a step in parts, for a slab whose faces across the plane axis are neighbours'.
     * Step every plane once, in any order. Pack a side (0 lower, 1 upper) once its outermost plane
     * has been stepped. Unpack what each neighbour packed, after stepping all planes; then
     * finish. */
    status (*step_planes)(struct solver *, int first, int count, orch_error *);
    size_t (*halo_bytes)(const struct solver *);
    status (*pack_halo)(struct solver *, int side, void *buffer, orch_error *);
    status (*unpack_halo)(struct solver *, int side, const void *buffer, orch_error *);
    status (*finish_step)(struct solver *, orch_error *);
};

static inline bool solver_has_tier(const struct solver_ops *solver, orch_tier tier)
{
    return tier != TIER_F16S || solver->has_halves;
}

/* For `create`, before it makes any array. */
static inline status solver_open_guard(struct solver *solver, orch_error *error)
{
    const struct solver_setup *setup = &solver->setup;
    return setup->guarded ? guard_open(&solver->guard, setup->device, setup->stream, setup->tier,
                                       region_cells(&setup->box.region), error)
                          : STATUS_OK;
}

/* Of a guarded solver. `residues` are as in guard_end_audit. */
static inline status solver_audit(struct solver *solver, uint64_t *residues, orch_error *error)
{
    struct guard_entry entry;
    TRY(guard_begin_audit(&solver->guard, &entry, error));
    TRY(solver->ops->sum_state(solver, entry, error));
    return guard_end_audit(&solver->guard, residues, error);
}

/* The solver table, ending with NULL. */
extern const struct solver_ops *const solvers[];

#endif
