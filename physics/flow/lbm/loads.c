/* Forces and torques on bodies, by the momentum that their links exchange. */
#include <math.h>

#include "physics/flow/lbm/internal.h"
#include "physics/flow/sample/load_order.h"

static const struct run_owner *owner_of(const struct link_lists *lists, int run)
{
    return (const struct run_owner *)lists->owners.items + run;
}

static int body_of(const void *lists, int run)
{
    return owner_of(lists, run)->body;
}

static void describe(const void *context, int run, void *item)
{
    const struct link_lists *lists = context;
    struct load_run *term = item;
    term->links = ((const struct link_run *)lists->runs.items)[run];
    memcpy(term->arm, owner_of(lists, run)->arm, sizeof term->arm);
    memcpy(term->at_rest, owner_of(lists, run)->at_rest, sizeof term->at_rest);
}

status lbm_place_loads(struct lbm *lbm, const struct link_lists *lists, orch_error *error)
{
    const struct load_source source = {lists, (int)lists->runs.count, sizeof(struct load_run),
                                       body_of, describe};
    return load_terms_place(&lbm->base, &source, error);
}

/* Before a solver's first step, walls count as resting and halfway: that is all the state tells. */
status lbm_export_loads(struct solver *solver, int first, int count, double *terms,
                        orch_error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    const struct solver_setup *setup = &solver->setup;
    const struct grid *grid = &setup->problem->grid;
    const struct load_arguments arguments = {
        .lattice = lbm->memory.lattice,
        .sparse = lbm_sparse_at(lbm, lbm_parity(lbm)),
        .storage = (int)tier_traits(setup->tier).storage,
        .halves = setup->tier == TIER_F16S,
        .collided = lbm->collided_step == solver->step,
        .rules = lbm_rules(lbm, lbm_parity(lbm)),
        .copies = lbm->memory.links[COPIES],
        .blends = lbm->memory.links[BLENDS],
        .runs = (const struct load_run *)solver->load_terms.items + first,
        .force_unit =
            setup->problem->discrete.pressure_unit * pow(grid->spacing[0], grid->dimensions - 1),
        .spacing = grid->spacing[0],
        .dimensions = grid->dimensions,
        .terms = terms,
    };
    return LBM_LAUNCH(lbm, LBM_SUM_LOADS, ((struct extent){count, 1, 1}), &arguments, 100, error);
}
