/* Which collision a flow needs, and what to change if it has another or blows up.
 *
 * For the cell Reynolds number, U is the largest speed that the case names. The limit is 6 with
 * several outlets, 8 with any inlet or outlet, 10 with a body, 12 without walls, and otherwise 16.
 */
#include <math.h>
#include <stdio.h>

#include "physics/flow/lbm/internal.h"
#include "physics/flow/solver/openings.h"
#include "support/common.h"
#include "support/text.h"

#define USE_CUMULANT "lbm.collision = \"cumulant\""

static const double usual_speed = 0.1;

/* In cells a step. */
static double fastest_speed(const struct problem *problem)
{
    return MAX(problem->reference.speed, problem->reference.fastest) /
           problem->discrete.velocity_unit;
}

/* In a plain stream TRT lets waves grow above a cell Reynolds number of 19, and beside a body the
 * speed doubles. Where fluid enters, a false mode grows above 10, or above 7 at a given pressure.
 * Eddies with no wall to slow them get a stress that is far too large above 12. */
static double highest_cell_reynolds(const struct problem *problem)
{
    int openings = 0, outlets = 0, walls = 0;
    for (int face = 0; face < 6; face++) {
        const struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        openings += is_opening(boundary);
        walls += boundary->type == BOUNDARY_WALL;
        outlets += boundary->type == BOUNDARY_OUTLET;
    }
    return outlets > 1 ? 6 : openings > 0 ? 8 : problem->geometry ? 10 : walls == 0 ? 12 : 16;
}

/* The relaxation time below which a collision has been seen to blow up, or to let noise grow. An
 * eddy viscosity is no help, since a plain stream has none. */
static double lowest_safe_tau(const struct problem *problem, enum lbm_collision collision)
{
    if (collision == LBM_TRT)
        return MAX(0.512, 0.5 + 3 * fastest_speed(problem) / highest_cell_reynolds(problem));
    return collision == LBM_BGK ? 0.52 : collision == LBM_REGULARIZED ? 0.504 : 0.5;
}

/* The slack keeps rounding, and so the case's units, from deciding a case that is at the limit. */
static bool is_safe(const struct problem *problem, enum lbm_collision collision)
{
    return problem->discrete.tau >= lowest_safe_tau(problem, collision) - 1e-9;
}

void lbm_choose_collision(struct problem *problem, orch_warnings *warnings)
{
    if (problem->lbm.collision == LBM_AUTO)
        problem->lbm.collision =
            problem->first_defaults || is_safe(problem, LBM_TRT) ? LBM_TRT : LBM_CUMULANT;
    if (!is_safe(problem, problem->lbm.collision))
        orch_warn(warnings,
                  "tau is %.5g, and below %.4g this collision may blow up or let noise grow. Set "
                  "%s, or use more cells",
                  problem->discrete.tau, lowest_safe_tau(problem, problem->lbm.collision),
                  USE_CUMULANT);
}

/* It is enough for a cavity at Re 1e6, and moves one at Re 1000 by 0.2%. */
double lbm_limiter(const struct problem *problem)
{
    const double speed = fastest_speed(problem);
    return 50 / (speed > 0 ? MAX(speed, 0.02) : usual_speed);
}

/* The case's own key for the time step, with the value that gives this share of it. */
static struct short_text shorter_step(const struct problem *problem, double share)
{
    struct short_text setting;
    const struct discretisation *discrete = &problem->discrete;
    if (problem->dt != 0)
        snprintf(setting.text, sizeof setting.text, "time.dt = %.3g", share * discrete->dt);
    else if (problem->lbm.tau != 0)
        snprintf(setting.text, sizeof setting.text, "lbm.tau = %.*f",
                 2 - (int)floor(log10(share * (discrete->tau - 0.5))),
                 0.5 + share * (discrete->tau - 0.5));
    else
        snprintf(setting.text, sizeof setting.text, "lbm.velocity = %.3g",
                 share * discrete->courant);
    return setting;
}

void lbm_advise(const struct problem *problem, char *advice, size_t capacity)
{
    const double low_tau = 0.55, tau = problem->discrete.tau;
    const double speed = fastest_speed(problem);
    const bool fragile = problem->lbm.collision != LBM_CUMULANT;
    if (fragile && tau < low_tau && speed < 1.01 * usual_speed) {
        snprintf(advice, capacity, "Tau is %.5g, too near 1/2 for this collision: set %s.", tau,
                 USE_CUMULANT);
        return;
    }
    const double share = 0.5 * usual_speed / MAX(speed, usual_speed);
    snprintf(advice, capacity,
             "The flow became too fast for the time step: set %s%s. If it is still faster than "
             "0.1 cells a step, lower that further.",
             shorter_step(problem, share).text,
             fragile && 0.5 + share * (tau - 0.5) < low_tau ? " and " USE_CUMULANT : "");
}
