#include "physics/flow/record/balances.h"

#include <math.h>

#include "numerics/tier.h"
#include "physics/flow/solver/timing.h"
#include "support/common.h"

#define MARGIN 0.05           /* of the speed, or for the mass of its square */
#define DROP 1e3              /* the energy may fall by this factor, as when sound takes it up */
#define TIMES_THE_DAMPING 8.0 /* and besides at this multiple of the rate that was sampled */
#define RISE 4.0              /* with nothing to drive it */
#define ROUNDOFFS_A_STEP 4.0

/* Means over the cells, in the solver's units. */
enum { MOMENTUM, DENSITY = MOMENTUM + 3, ENERGY, SOUND_ENERGY, SPEED };

void balances_from_totals(const struct flow_totals *totals, const struct problem *problem,
                          orch_summary *summary)
{
    const double cells = (double)grid_cells(&problem->grid);
    const double compressibility = problem->discrete.density_per_pressure;
    const double pressure = totals->largest[FIELD_PRESSURE];
    double *balances = summary->balances;
    for (int axis = 0; axis < 3; axis++)
        balances[MOMENTUM + axis] = totals->sum[FIELD_UX + axis] / cells;
    balances[DENSITY] = compressibility * totals->sum[FIELD_PRESSURE] / cells;
    balances[ENERGY] = totals->sum[FIELD_ENERGY] / cells;
    balances[SOUND_ENERGY] = compressibility * pressure * pressure / 2; /* at most */
    balances[SPEED] = sqrt(2 * totals->largest[FIELD_ENERGY]);
}

static bool has_boundary(const struct problem *problem, enum boundary_type type)
{
    bool has = false;
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            has |= problem->boundaries[axis][side].type == type;
    return has;
}

bool conserves_momentum(const struct problem *problem, int axis)
{
    return problem->grid.periodic[axis] && !problem->geometry &&
           !has_boundary(problem, BOUNDARY_WALL) && !has_boundary(problem, BOUNDARY_INLET);
}

static bool is_zero(const struct field *field)
{
    return field_is_uniform(field) && field->constant[0] == 0 && field->constant[1] == 0 &&
           field->constant[2] == 0;
}

/* No opening, no moving wall, and no body, whose surface may move and leaks a little. */
static bool is_sealed(const struct problem *problem)
{
    bool sealed = !problem->geometry && !has_boundary(problem, BOUNDARY_INLET) &&
                  !has_boundary(problem, BOUNDARY_OUTLET);
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            sealed &= is_zero(&problem->boundaries[axis][side].velocity);
    return sealed;
}

struct interval {
    const struct problem *problem;
    const double *before, *after;
    double steps, damping;
    double speed;    /* the largest that there is any sign of */
    double rounding; /* the most that it can add up to, as a share of that */
};

static double mass_imbalance(const struct interval *span)
{
    if (!is_sealed(span->problem))
        return 0;
    const double size = span->speed + fabs(span->before[DENSITY]);
    return fabs(span->after[DENSITY] - span->before[DENSITY]) /
           (MARGIN * span->speed * span->speed + span->rounding * size);
}

static double momentum_imbalance(const struct interval *span)
{
    const struct problem *problem = span->problem;
    const double impulse = span->steps * problem->discrete.dt / problem->discrete.velocity_unit;
    double worst = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!conserves_momentum(problem, axis) || !field_is_uniform(&problem->force) ||
            is_coupled(problem) || has_boundary(problem, BOUNDARY_OUTLET))
            continue;
        const double gain = span->after[MOMENTUM + axis] - span->before[MOMENTUM + axis];
        worst = fmax(worst, fabs(gain - problem->force.constant[axis] * impulse) /
                                ((MARGIN + span->rounding) * span->speed));
    }
    return worst;
}

/* On a logarithmic scale. Energy that is all but rounding may do as it likes. */
static double energy_imbalance(const struct interval *span)
{
    const double noise = pow(MIN(span->rounding, 1e-4) * span->speed, 2);
    const double before = span->before[ENERGY] + noise, after = span->after[ENERGY] + noise;
    if (problem_varies(span->problem)) /* what drives it may bring it to rest */
        return 0;
    if (after < before)
        return log(before / after) /
               (log(DROP) + TIMES_THE_DAMPING * 2 * span->damping * span->steps);
    return is_sealed(span->problem) && !is_coupled(span->problem) && is_zero(&span->problem->force)
               ? log(after / (before + span->before[SOUND_ENERGY])) / log(RISE)
               : 0;
}

double balances_check(const struct problem *problem, const orch_summary *before,
                      const orch_summary *after, int64_t steps, orch_tier tier, const char **worst)
{
    const double *first = before->balances, *last = after->balances;
    const struct interval span = {
        problem,
        first,
        last,
        .steps = (double)steps,
        .damping = before->damping,
        .speed = MAX(MAX(first[SPEED], last[SPEED]), sqrt(2 * first[SOUND_ENERGY])) +
                 problem->discrete.force_step,
        .rounding = ROUNDOFFS_A_STEP * tier_traits(tier).roundoff * (double)steps,
    };
    const char *const names[] = {"the mass", "the momentum", "the energy"};
    const double imbalances[] = {mass_imbalance(&span), momentum_imbalance(&span),
                                 energy_imbalance(&span)};
    double largest = 0;
    for (int index = 0; index < COUNT_OF(names); index++)
        if (imbalances[index] > largest) {
            largest = imbalances[index];
            *worst = names[index];
        }
    return largest;
}
