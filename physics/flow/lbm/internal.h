/* What the files of the LBM solver share. Functions named after a member of struct solver_ops have
 * its contract. */
#ifndef PHYSICS_FLOW_LBM_INTERNAL_H
#define PHYSICS_FLOW_LBM_INTERNAL_H

#include "physics/flow/coupled/couplings.h"
#include "physics/flow/lbm/link_lists.h"
#include "physics/flow/lbm/sparse_arguments.h"
#include "physics/flow/sample/arguments.h"
#include "physics/flow/solver/graphs.h"
#include "physics/flow/solver/solver.h"

enum lbm_kernel {
    LBM_STEP,
    LBM_EXPORT_STATE,
    LBM_IMPORT_STATE,
    LBM_SUM_STATE,
    LBM_EXPORT_FIELDS,
    LBM_FIND_LEAST_STABLE,
    LBM_SUMMARISE_ROWS,
    LBM_APPLY_LINKS,
    LBM_ADD_STRETCHING,
    LBM_FEED_OUTLET,
    LBM_MOVE_HISTORY,
    LBM_SUM_LOADS,
    LBM_STAGE,
    LBM_JITTER_SLOTS,
    LBM_COVER,
    LBM_MEASURE_COVER,
    LBM_KERNELS,
};

/* Dense arrays on the device, for a copy of some cells of sparse storage. */
struct staging {
    void *populations, *flags;
    int64_t cells, length; /* the latter of one array, with its padding */
};

/* A face of the box that is an outlet. */
struct outlet {
    int axis, side;
    orch_region cells;
    void *history;          /* on the device */
    struct staging staging; /* for those cells and the ones behind them */
};

struct lbm {
    struct solver base;
    struct layout layout;
    int64_t collided_step; /* the step whose outgoing populations are still in the lattice */
    int64_t forced_step;   /* whose force the couplings have written, or -1 */
    int guarded_parity;    /* of the state that the guard's sums hold */
    int components;
    bool mostly_solid, sealed;
    struct collision collision; /* with force fields at index 0 */
    const struct kernel *kernels[LBM_KERNELS];
    struct outlet outlets[6];
    int outlet_count, straightened[3];
    struct step_graphs graphs;

    struct sparse_lattice sparse;
    struct staging staging; /* for views */

    struct row_start *rows; /* among the links that are applied */
    bool *linked;           /* for each plane, whether this step has applied its links */
    bool in_step;           /* some planes have collided */

    struct {
        void *lattice, *flags, *force[3]; /* sparse storage has one flag, of fluid */
        void *rules, *links[LINK_LISTS], *blend_values;
        void *map, *list, *unfolded_copies, *staged_force[3];
        void *later_pushes, *velocity[3], *cover, *shapes, *mover_loads;
    } memory; /* on the device */
};

/* A step, of which a part is to be done. */
struct lbm_step {
    int64_t number; /* of steps before it */

    /* For a kernel that changes the state before the step, that takes it across, or that changes
     * the state after it. */
    struct guard_slots before, across, after;
    bool alone; /* its launches stay on the calling thread */
};

#define LBM_LAUNCH(lbm, kernel, extent, arguments, cost, error)                                    \
    DEVICE_LAUNCH((lbm)->base.setup.device, (lbm)->base.setup.stream, (lbm)->kernels[kernel],      \
                  extent, arguments, cost, error)

#define STEP_LAUNCH(lbm, step, kernel, extent, arguments, cost, error)                             \
    LBM_LAUNCH(lbm, kernel, extent, arguments, (step)->alone ? 0 : (cost), error)

static inline struct extent extent_of(const orch_region *region)
{
    return (struct extent){region->size[0], region->size[1], region->size[2]};
}

/* It follows from the step, so that a resumed run has the raw state of an unbroken one. */
static inline int lbm_parity(const struct lbm *lbm)
{
    return (int)(lbm->base.step & 1);
}

/* Value `index` of a device array in the solver's tier. */
static inline void *lbm_value(const struct lbm *lbm, const void *array, int64_t index)
{
    return (char *)array + index * (int64_t)tier_bytes(lbm->base.setup.tier);
}

/* A place in the lattice, whose values are packed. */
static inline void *lbm_population(const struct lbm *lbm, int64_t place)
{
    return (char *)lbm->memory.lattice + place * (int64_t)tier_packed_bytes(lbm->base.setup.tier);
}

static inline const struct link_rule *lbm_rules(const struct lbm *lbm, int parity)
{
    return (const struct link_rule *)lbm->memory.rules + parity * MAX_RULES;
}

static inline struct lbm_step lbm_next_step(const struct lbm *lbm)
{
    const struct guard_sums *guard = &lbm->base.guard;
    const int64_t step = lbm->base.step;
    return (struct lbm_step){step, guard_slots_for(guard, step, step),
                             guard_slots_for(guard, step, step + 1),
                             guard_slots_for(guard, step + 1, step + 1)};
}

/* arrays.c. Release them after a failure too. */
status lbm_place_arrays(struct lbm *, orch_error *);
void lbm_release_arrays(struct lbm *);

/* coupling.c */
status lbm_open_couplings(struct lbm *, orch_error *);
status lbm_ready_force(struct lbm *, orch_error *); /* of the present step */
status lbm_ready_carrier(struct solver *, orch_error *);
status lbm_jitter_couplings(struct solver *, const struct jitter_arguments *, orch_error *);

/* movers.c. The second adds their force to the arrays. */
status lbm_place_movers(struct lbm *, orch_error *);
status lbm_cover(struct lbm *, orch_error *);
status lbm_measure_mover(struct solver *, int mover, const void **lines, orch_error *);
double lbm_mover_bytes(const struct problem *, orch_tier);

/* units.c */
status lbm_discretise(struct problem *, const char **blame, orch_warnings *, orch_error *);
struct collision lbm_collision(const struct problem *, orch_tier);
bool lbm_is_forced(const struct problem *);

/* The acceleration that the static pressure does not bear, along part of a row, in lattice
 * units. */
void lbm_sample_force(const struct problem *, int axis, const int first[3], int count,
                      double *values);

/* choice.c. The first settles LBM_AUTO once tau is known, and warns of a collision that is unsafe.
 */
void lbm_choose_collision(struct problem *, orch_warnings *);
double lbm_limiter(const struct problem *); /* of struct collision */
void lbm_advise(const struct problem *, char *advice, size_t capacity);

/* memory.c */
double lbm_memory_bytes(const struct problem *, const orch_box *, orch_tier,
                        const struct capabilities *);

/* state.c */
void lbm_describe_state(const struct problem *, struct state_layout *);
status lbm_export_view(struct solver *, enum solver_view, const orch_region *, void *,
                       orch_error *);
status lbm_import_state(struct solver *, const orch_region *, const void *, orch_error *);
status lbm_sum_state(struct solver *, struct guard_entry, orch_error *);
status lbm_summarise_rows(struct solver *, const orch_region *, double *lines, orch_error *);
status lbm_find_least_stable(struct solver *, const struct search *, int groups, orch_error *);

/* The components of an axis that has an outlet: how many, and the first or NO_COMPONENT. */
int lbm_history_values(const struct problem *);
int lbm_history_component(const struct problem *, int axis);

/* In dense storage, the kernels' arguments for a block that begins at this cell. */
struct cells lbm_cells_at(const struct lbm *, int parity, const int first[3]);

/* With any force fields from that index on. */
struct collision lbm_collision_at(const struct lbm *, void *const force[3], int64_t index);

/* staging.c. The first two size the staging of views. */
int64_t lbm_staged_row(const orch_region *);
int64_t lbm_staged_cells(const orch_region *box, bool on_host, int threads);
struct sparse_lattice lbm_sparse_at(const struct lbm *, int parity);
struct sparse_block lbm_sparse_block(const struct lbm *, int parity, const int first[3]);
struct cells lbm_staged_at(const struct lbm *, const struct staging *, int64_t row, int64_t plane,
                           int64_t index);
status lbm_jitter_sparse(struct solver *, const struct jitter_arguments *, orch_error *);

/* Copies what arrives in a block before the step, or else what leaves it in the step. */
enum { STAGE_ARRIVING = 0, STAGE_LEAVING = 1, STAGE_RETURNING = 2, STAGE_FORCE = 4 };
status lbm_stage(const struct lbm *, const struct lbm_step *, const orch_region *block,
                 const struct cells *staged, unsigned how, orch_error *);

/* migration.c */
int lbm_revision(const struct problem *);
status lbm_migrate(const struct problem *, int components, orch_tier, const orch_region *,
                   const void *saved, void *values, orch_error *);

/* initial.c */
status lbm_initialise(struct solver *, orch_error *);

/* outlet.c. The first finds the box's outlets and returns their count; the others do their part of
 * a step of some cells, before they collide and after, and of an export or import. */
int lbm_find_outlets(const struct problem *, const orch_box *, struct outlet outlets[6]);
status lbm_watch_outlets(const struct lbm *, const struct lbm_step *, const orch_region *,
                         orch_error *);
status lbm_feed_outlets(const struct lbm *, const struct lbm_step *, const orch_region *,
                        orch_error *);
status lbm_move_history(struct lbm *, const orch_region *, void *view, bool importing,
                        orch_error *);

/* As problem_sample_scalar: the pressure that falls evenly from one outlet to the other, if the
 * only two face each other, or else 0. */
void lbm_sample_drop(const struct problem *, const double start[3], int count, double *values);

/* faces.c */
bool lbm_face_moves(const struct boundary *);

/* Calls `visit` for each population that enters a fluid cell through face 2 * axis + side
 * of the domain, always in one order. */
typedef void face_visitor(void *context, const struct site *, int direction, int axis);
status lbm_visit_face(const struct problem *, int face, face_visitor *visit, void *context,
                      orch_error *);

/* Sets each inlet's gain, so that its links carry the flow that the case asks for. */
status lbm_fit_inlets(struct problem *, orch_error *);

/* checkerboard.c. For each axis, the amplitude in lattice units of the velocity along it which the
 * start would leave alternating from cell to cell for ever. It is positive in even cells. */
status lbm_find_checkerboard(const struct problem *, double amplitudes[3], orch_error *);

/* step.c. The first two take a block of whole rows. For the second, it and the rows around it must
 * have collided. */
status lbm_collide(const struct lbm *, const struct lbm_step *, const orch_region *, orch_error *);
status lbm_apply_links(const struct lbm *, const struct lbm_step *, const orch_region *,
                       orch_error *);
status lbm_advance(struct solver *, int64_t steps, orch_error *);
status lbm_step_planes(struct solver *, int first, int count, orch_error *);
status lbm_finish_step(struct solver *, orch_error *);

/* passes.c. Takes as many of the steps up to `end` as it can take faster, which may be none. */
void lbm_take_passes(struct lbm *, int64_t end);

/* halo.c */
size_t lbm_halo_bytes(const struct solver *);
status lbm_pack_halo(struct solver *, int side, void *buffer, orch_error *);
status lbm_unpack_halo(struct solver *, int side, const void *buffer, orch_error *);

/* loads.c */
status lbm_place_loads(struct lbm *, const struct link_lists *, orch_error *);
status lbm_export_loads(struct solver *, int first, int count, double *terms, orch_error *);

#endif
