/* The same flow on a coarser grid: the case is read again, with other cells and another step. */
#include <string.h>

#include "physics/flow/case/reader.h"
#include "physics/flow/solver/timing.h"
#include "support/common.h"
#include "support/formula.h"

/* LBM's cells are cubes, so a grid that they do not divide needs a slightly longer domain. */
static const double most_stretch = 0.02, unremarked_stretch = 1e-3;
static const double fastest_lattice_velocity = 0.25;

/* What it costs to be off by a share along an axis, against a ratio that is off by that share. */
enum { COST_OF_UNEQUAL_RATIO = 2, COST_OF_MOVED_OUTLET = 50, COST_OF_MOVED_FACE = 400 };

struct candidate {
    double ratio, cost;
    int cells[3];
    double stretch[3]; /* the share by which the domain grows */
};

static bool is_lattice(const struct problem *problem)
{
    return !isnan(problem->discrete.sound_speed);
}

static bool varies_along(const struct field *field, int axis)
{
    for (int entry = 0; entry < 3; entry++)
        if (field->formula[entry] && formula_uses(field->formula[entry], axis))
            return true;
    return false;
}

/* Whether nothing in the case depends on the domain's length along the axis. */
static bool is_uniform_along(const struct problem *problem, int axis)
{
    bool uniform = problem->grid.periodic[axis] && !problem->geometry && !is_coupled(problem) &&
                   problem_terms(problem) == 1 && problem->initial.noise == 0 &&
                   !varies_along(&problem->force, axis) &&
                   !varies_along(&problem->initial.velocity, axis) &&
                   !varies_along(&problem->initial.pressure, axis);
    for (int across = 0; across < 3; across++)
        for (int side = 0; side < 2; side++) {
            const struct boundary *end = &problem->boundaries[across][side];
            uniform = uniform && end->type < BOUNDARY_INLET && !varies_along(&end->velocity, axis);
        }
    return uniform;
}

static bool is_outlet(const struct problem *problem, int axis, int side)
{
    return problem->boundaries[axis][side].type == BOUNDARY_OUTLET;
}

/* The domain never shrinks, so that it keeps its probes. */
static struct candidate candidate_at(const struct problem *problem, double ratio, double asked)
{
    struct candidate candidate = {ratio, fabs(log(ratio / asked)), {1, 1, 1}};
    const bool cubes = is_lattice(problem);
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        const double exact = problem->grid.cells[axis] / ratio;
        candidate.cells[axis] = (int)fmax(cubes ? ceil(exact - 1e-9) : round(exact), 1);
        const double excess = fabs(candidate.cells[axis] / exact - 1);
        candidate.stretch[axis] = cubes && excess > 1e-9 ? excess : 0;
        if (is_uniform_along(problem, axis))
            continue;
        const bool open = is_outlet(problem, axis, 0) != is_outlet(problem, axis, 1);
        const int cost = !cubes ? COST_OF_UNEQUAL_RATIO
                         : open ? COST_OF_MOVED_OUTLET
                                : COST_OF_MOVED_FACE;
        candidate.cost += candidate.stretch[axis] > most_stretch ? INFINITY : cost * excess;
    }
    return candidate;
}

/* Tries each ratio near the one asked for that some axis has exactly. */
static struct candidate best_candidate(const struct problem *problem, double asked)
{
    struct candidate best = {.cost = INFINITY};
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        const double cells = problem->grid.cells[axis];
        for (int count = (int)ceil(cells / (1.2 * asked)); count <= 1.15 * cells / asked; count++) {
            const struct candidate candidate = candidate_at(problem, cells / count, asked);
            if (candidate.cost < best.cost)
                best = candidate;
        }
    }
    return best;
}

/* A lattice keeps its tau, so that the error of compressibility goes as the grid's own does. */
static double coarse_step(const struct problem *problem, const struct candidate *chosen,
                          double duration)
{
    double factor = chosen->ratio;
    if (is_lattice(problem))
        factor *= fmax(fmin(factor, fastest_lattice_velocity / problem->discrete.courant), 1);
    for (int axis = 0; !is_lattice(problem) && axis < problem->grid.dimensions; axis++)
        factor = fmin(factor, (double)problem->grid.cells[axis] / chosen->cells[axis]);
    return duration / ceil(duration / (factor * problem->discrete.dt) * (1 - 1e-12));
}

static status put_domain(const struct problem *problem, const struct candidate *chosen,
                         struct config *given, orch_warnings *warnings, orch_error *error)
{
    const struct grid *grid = &problem->grid;
    double cells[3], size[3], origin[3];
    for (int axis = 0; axis < grid->dimensions; axis++) {
        const double length = grid->cells[axis] * grid->spacing[axis];
        const double added = length * chosen->stretch[axis];
        const bool downwards = is_outlet(problem, axis, 0) && !is_outlet(problem, axis, 1);
        cells[axis] = chosen->cells[axis];
        size[axis] = length + added;
        origin[axis] = grid->origin[axis] - (downwards ? added : 0);
        if (chosen->stretch[axis] > unremarked_stretch && !is_uniform_along(problem, axis))
            orch_warn(warnings,
                      "the grid study's domain of %d cells along %s is %.1f%% too long, which adds "
                      "to the error that it finds. Cell counts that 6 divides avoid that",
                      chosen->cells[axis], axis_names[axis], 100 * chosen->stretch[axis]);
    }
    TRY(config_put_numbers(given, "domain.cells", cells, grid->dimensions, error));
    TRY(config_put_numbers(given, "domain.size", size, grid->dimensions, error));
    return config_put_numbers(given, "domain.origin", origin, grid->dimensions, error);
}

static status put_scheme(orch_settings *settings, double dt, orch_error *error)
{
    static const char *const replaced[] = {"lbm.tau", "lbm.velocity", "fvm.cfl"};
    for (int index = 0; index < COUNT_OF(replaced); index++) {
        config_remove(settings->given, replaced[index]);
        config_remove(settings->resolved, replaced[index]);
    }
    /* What was chosen for the case's own grid holds for all. */
    const struct setting *collision =
        setting_find(config_root(settings->resolved), "lbm.collision");
    TRY(config_put_setting(settings->given, "lbm.collision", collision, error));
    TRY(config_put_integer(settings->given, "output.fields", 0, error));
    return config_put_numbers(settings->given, "time.dt", &dt, 0, error);
}

status flow_case_coarsen(const void *config, orch_settings *settings, double duration,
                         double *ratio, orch_warnings *warnings, void **coarse, orch_error *error)
{
    const struct problem *problem = &((const struct flow_case *)config)->problem;
    const struct candidate chosen = best_candidate(problem, *ratio);
    if (isinf(chosen.cost))
        return FAIL(error, STATUS_BAD_INPUT,
                    "no coarser cells fit the domain. Give domain.cells counts that 6 divides");
    *ratio = chosen.ratio;
    TRY(put_domain(problem, &chosen, settings->given, warnings, error));
    TRY(put_scheme(settings, coarse_step(problem, &chosen, duration), error));
    return flow_case_read_resampled(settings, problem->grid.cells, NULL, coarse, error);
}
