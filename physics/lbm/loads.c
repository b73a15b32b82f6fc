/* Forces and torques on bodies, by the momentum that their links exchange. */
#include <math.h>

#include "physics/lbm/internal.h"

/* A link's momentum acts along the link, so the arm to its cell serves as well as that to the
 * wall. */
static void add_run(const struct problem *problem, const struct run_owner *owner,
                    const double sums[RUN_SUMS], double force_unit, struct body_load *load)
{
    double force[3], moment[3];
    for (int axis = 0; axis < 3; axis++) {
        force[axis] = force_unit * sums[RUN_MOMENTUM + axis];
        moment[axis] = force_unit * sums[RUN_MOMENT + axis] * problem->grid.spacing[0];
    }
    const double along_row[3] = {0, -moment[2], moment[1]};
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3, last = (axis + 2) % 3;
        load->force[axis] += force[axis];
        if (axis == 2 || problem->grid.dimensions == 3)
            load->torque[axis] +=
                owner->arm[next] * force[last] - owner->arm[last] * force[next] + along_row[axis];
    }
}

/* Before a solver's first step, walls count as resting and halfway: that is all the state tells. */
status lbm_add_loads(struct solver *solver, struct body_load *loads, struct error *error)
{
    struct lbm *lbm = (struct lbm *)solver;
    const struct solver_setup *setup = &solver->setup;
    if (lbm->run_count == 0)
        return setup->device->ops->wait_stream(setup->device, setup->stream, error);

    const struct load_arguments arguments = {.lattice = lbm->memory.lattice,
                                             .storage = (int)tier_traits(setup->tier).storage,
                                             .halves = setup->tier == TIER_F16S,
                                             .collided = lbm->collided_step == solver->step,
                                             .rules = lbm_rules(lbm, lbm_parity(lbm)),
                                             .copies = lbm->memory.links[COPIES],
                                             .blends = lbm->memory.links[BLENDS],
                                             .runs = lbm->memory.runs,
                                             .sums = lbm->memory.sums};
    const struct extent runs = {lbm->run_count, 1, 1};
    TRY(LBM_LAUNCH(lbm, LBM_SUM_LOADS, runs, &arguments, 100, error));
    TRY(device_download(setup->device, setup->stream, lbm->sums, lbm->memory.sums,
                        (size_t)lbm->run_count * sizeof(double[RUN_SUMS]), error));

    const struct problem *problem = setup->problem;
    const double force_unit = problem->discrete.pressure_unit *
                              pow(problem->grid.spacing[0], problem->grid.dimensions - 1);
    for (int run = 0; run < lbm->run_count; run++)
        add_run(problem, &lbm->owners[run], lbm->sums + (size_t)run * RUN_SUMS, force_unit,
                &loads[lbm->owners[run].body]);
    return STATUS_OK;
}
