#include "physics/flow/solver/openings.h"

#include <math.h>
#include <stdlib.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/flow/solver/timing.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"

/* Of a larger face, an even spread of the lines of cells stands for all. */
enum { MOST_FACE_CELLS = 1 << 20 };

/* Points keep this share of a patch from its edges, where a surface or a jump is likely to lie. */
static const double inset = 1e-5;

/* A patch is halved while two rules differ by this share of the face's largest speed. */
static const double roughness = 2e-3;

/* Shares of the inflow: what inlets may fail to cancel by, and what a solver may miss it by. */
static const double balance_tolerance = 1e-3, sampling_tolerance = 1e-2;

/* Areas are in cells. */
struct face_sums {
    double open, covered, flow[FLOW_WAYS];
    double doubt; /* of the flows, from patches that the finest cut left rough */
};

struct face_scan {
    const struct problem *problem;
    int axis, side;
    int across[2]; /* the axis along a line of cells, and the one from line to line */
    int lines;     /* that are visited */
    double largest_speed;
    struct face_sums *sums; /* of each line */
};

struct patch {
    double corner[2], size;
    bool near_body;
};

static void add_sums(struct face_sums *to, const struct face_sums *from, double weight)
{
    to->open += weight * from->open;
    to->covered += weight * from->covered;
    to->doubt += weight * from->doubt;
    for (int way = 0; way < FLOW_WAYS; way++)
        to->flow[way] += weight * from->flow[way];
}

static struct face_sums sample_point(const struct face_scan *face, const struct patch *patch,
                                     const double share[2])
{
    const struct problem *problem = face->problem;
    double point[3], inside[3], velocity = 0;
    point[face->axis] = face->side * problem->grid.cells[face->axis];
    for (int i = 0; i < 2; i++)
        point[face->across[i]] = patch->corner[i] + share[i] * patch->size;
    for (int axis = 0; axis < 3; axis++)
        inside[axis] = point[axis] + (axis != face->axis ? 0 : face->side ? -inset : inset);
    if (patch->near_body && geometry_holds(problem->geometry, &problem->grid, inside))
        return (struct face_sums){.covered = 1};
    problem_sample_vector(problem, &problem->boundaries[face->axis][face->side].velocity,
                          face->axis, point, 1, &velocity);
    const double inward = face->side ? -velocity : velocity;
    return (struct face_sums){.open = 1, .flow = {fmax(inward, 0), fmax(-inward, 0)}};
}

/* The means over a patch by Simpson's rule; the doubt is how far the midpoint rule is from it. */
static struct face_sums patch_means(const struct face_scan *face, const struct patch *patch)
{
    static const double weights[3] = {1.0 / 6, 4.0 / 6, 1.0 / 6};
    const double shares[3] = {inset, 0.5, 1 - inset};
    const bool flat = face->problem->grid.dimensions == 2;
    struct face_sums means = {0}, middle = {0};
    for (int j = flat; j < 3 - flat; j++)
        for (int i = 0; i < 3; i++) {
            const struct face_sums point =
                sample_point(face, patch, (double[]){shares[i], shares[j]});
            add_sums(&means, &point, weights[i] * (flat ? 1 : weights[j]));
            middle = i == 1 && j == 1 ? point : middle;
        }
    for (int way = 0; way < FLOW_WAYS; way++)
        means.doubt += fabs(means.flow[way] - middle.flow[way]);
    return means;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as `finest` allows
static void add_patch(const struct face_scan *face, const struct patch *patch,
                      struct face_sums *sums)
{
    const bool flat = face->problem->grid.dimensions == 2;
    const double finest = flat ? 0x1p-20 : 0x1p-5, half = patch->size / 2;
    struct face_sums means = patch_means(face, patch);
    const bool rough =
        means.open * means.covered > 0 || means.doubt > roughness * face->largest_speed;
    if (!rough || patch->size <= finest) {
        means.doubt *= rough;
        add_sums(sums, &means, patch->size * (flat ? 1 : patch->size));
        return;
    }
    for (int part = 0; part < (flat ? 2 : 4); part++) {
        const struct patch smaller = {
            {patch->corner[0] + (part & 1) * half, patch->corner[1] + (part >> 1) * half},
            half,
            patch->near_body};
        add_patch(face, &smaller, sums);
    }
}

/* Of the 3 by 3 cells around one of the middle line of a strip. */
static int solids_around(const uint8_t *strip, int width, int cell)
{
    int count = 0;
    for (int line = 0; line < 3; line++)
        for (int next = cell; next < cell + 3; next++)
            count += strip[line * width + next] != 0;
    return count;
}

static status sum_line(const struct face_scan *face, int line, uint8_t *strip,
                       struct face_sums *sums, orch_error *error)
{
    const struct grid *grid = &face->problem->grid;
    const int length = grid->cells[face->across[0]];
    orch_region around = {{-1, -1, -1}, {1, 1, 1}};
    around.lower[face->axis] = face->side * (grid->cells[face->axis] - 1);
    around.lower[face->across[1]] += line;
    around.size[face->across[0]] = length + 2;
    around.size[face->across[1]] = 3;
    TRY(geometry_classify(face->problem->geometry, grid, &around, NO_AXIS, strip, error));
    for (int cell = 0; cell < length; cell++) {
        const int solids = solids_around(strip, length + 2, cell);
        if (solids == 9)
            sums->covered++;
        else
            add_patch(face, &(struct patch){{cell, line}, 1, solids > 0}, sums);
    }
    return STATUS_OK;
}

static status sum_lines(void *context, int64_t first, int64_t end, orch_error *error)
{
    const struct face_scan *face = context;
    const int *cells = face->problem->grid.cells;
    uint8_t *strip = malloc(3 * ((size_t)cells[face->across[0]] + 2));
    status result = strip ? STATUS_OK : OUT_OF_MEMORY(error);
    for (int64_t visit = first; visit < end && result == STATUS_OK; visit++) {
        const int line = (int)(((double)visit + 0.5) * cells[face->across[1]] / face->lines);
        result = sum_line(face, line, strip, &face->sums[visit], error);
    }
    free(strip);
    return result;
}

static double largest_normal_speed(const struct problem *problem, int axis, int side)
{
    struct point_set points = grid_centres(&problem->grid);
    points.first[axis] = side * problem->grid.cells[axis];
    points.count[axis] = 1;
    return problem_field_range(problem, &problem->boundaries[axis][side].velocity, &points)
        .largest_entry[axis];
}

/* The means over a whole face. */
static status face_means(const struct problem *problem, int axis, int side, struct face_sums *means,
                         orch_error *error)
{
    struct face_scan face = {problem, axis, side, {axis == 0, axis == 2 ? 1 : 2}};
    if (!problem->geometry && !problem->boundaries[axis][side].velocity.formula[axis]) {
        *means = sample_point(&face, &(struct patch){.size = 1}, (double[]){0.5, 0.5});
        return STATUS_OK;
    }
    const int length = problem->grid.cells[face.across[0]];
    face.lines = MIN(problem->grid.cells[face.across[1]], MAX(MOST_FACE_CELLS / length, 1));
    const double largest = largest_normal_speed(problem, axis, side);
    face.largest_speed = largest > 0 ? largest : problem->reference.speed;
    if (!(face.sums = calloc((size_t)face.lines, sizeof *face.sums)))
        return OUT_OF_MEMORY(error);
    const status result =
        parallel_for(face.lines, 18.0 * FORMULA_COST * length, sum_lines, &face, error);
    for (int line = 0; line < face.lines; line++)
        add_sums(means, &face.sums[line], 1 / ((double)face.lines * length));
    free(face.sums);
    return result;
}

static status measure_opening(struct problem *problem, int axis, int side, double *doubt,
                              orch_error *error)
{
    const struct grid *grid = &problem->grid;
    struct face_sums means = {0};
    TRY(face_means(problem, axis, side, &means, error));
    double area = 1;
    for (int other = 0; other < 3; other++)
        area *= other == axis ? 1 : grid->cells[other] * grid->spacing[other];
    problem->boundaries[axis][side].opening = (struct open_part){
        .area = area * (means.covered > 0 ? means.open : 1),
        .flow = {area * means.flow[FLOW_IN], area * means.flow[FLOW_OUT]},
        .covered = means.covered > 0,
    };
    *doubt += area * means.doubt;
    struct boundary *boundary = &problem->boundaries[axis][side];
    if (boundary->flow_rate != 0)
        boundary->opening.flow[boundary->flow_rate > 0 ? FLOW_IN : FLOW_OUT] =
            fabs(boundary->flow_rate);
    return STATUS_OK;
}

bool problem_has_open_outlet(const struct problem *problem)
{
    for (int face = 0; face < 6; face++)
        if (is_open_outlet(&problem->boundaries[face / 2][face % 2]))
            return true;
    return false;
}

/* Those that rise together must cancel among themselves. */
static status balance_inlets(struct problem *problem, double ramp, double doubt, orch_error *error)
{
    struct open_part *together[6];
    double in = 0, out = 0;
    int count = 0;
    for (int face = 0; face < 6; face++) {
        struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        if (boundary->type != BOUNDARY_INLET || boundary->ramp != ramp)
            continue;
        together[count++] = &boundary->opening;
        in += boundary->opening.flow[FLOW_IN];
        out += boundary->opening.flow[FLOW_OUT];
    }
    const double rounding = count ? 1e-12 * problem->reference.speed * together[0]->area : 0;
    if (fabs(in - out) > balance_tolerance * in + doubt + rounding)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the fluid is incompressible and has no open outlet, so the flows through the "
                    "inlets must add up to zero at all times. Those with ramp = %g bring in %.4g "
                    "and take out %.4g. Make one boundary an outlet",
                    ramp, in, out);
    for (int index = 0; index < count; index++) {
        together[index]->flow[FLOW_IN] *= out > 0;
        together[index]->flow[FLOW_OUT] *= out > 0 ? in / out : 0;
    }
    return STATUS_OK;
}

/* Whether their weights are the same at all times, apart from their ramps. */
static bool inlets_keep_time(const struct problem *problem)
{
    struct boundary first = {0};
    for (int face = 0; face < 6; face++) {
        struct boundary inlet = problem->boundaries[face / 2][face % 2];
        if (inlet.type != BOUNDARY_INLET)
            continue;
        inlet.ramp = 0;
        first = first.type == BOUNDARY_INLET ? first : inlet;
        for (int sample = 0; sample < 200 * MAX_TERMS; sample++) {
            const int term = sample % MAX_TERMS;
            const double time = pow(1.04, sample - 100 * MAX_TERMS);
            if (boundary_weight(&first, term, time) != boundary_weight(&inlet, term, time))
                return false;
        }
    }
    return true;
}

status problem_measure_openings(struct problem *problem, const char **blame, orch_error *error)
{
    double doubt = 0;
    *blame = "boundaries";
    for (int face = 0; face < 6; face++)
        if (is_opening(&problem->boundaries[face / 2][face % 2]))
            TRY(measure_opening(problem, face / 2, face % 2, &doubt, error));
    if (!problem_has_open_outlet(problem) && !inlets_keep_time(problem))
        return FAIL(error, STATUS_BAD_INPUT,
                    "the fluid is incompressible and has no open outlet, so its inlets must all "
                    "have the same waveform and the same formulas in t. Make one an outlet");
    for (int face = 0; face < 6 && !problem_has_open_outlet(problem); face++)
        TRY(balance_inlets(problem, problem->boundaries[face / 2][face % 2].ramp, doubt, error));
    return STATUS_OK;
}

bool is_forced_along(const struct problem *problem, int axis)
{
    bool forced = problem->statics.force[axis] != 0 || problem->force.formula[axis] ||
                  problem->scalar.buoyancy[axis] != 0 || problem->mover_count > 0;
    for (int term = 0; term < problem->pulses.count; term++) {
        const struct field *field = &problem->pulses.terms[term].field;
        forced |= field->formula[axis] || field->constant[axis] != 0;
    }
    return forced;
}

bool inflow_is_straightened(const struct problem *problem, int axis)
{
    int outlets = 0, along = 0;
    for (int face = 0; face < 6; face++) {
        const struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        if (boundary->type == BOUNDARY_INLET || boundary->velocity.formula[axis] ||
            boundary->velocity.constant[axis] != 0)
            return false;
        outlets += is_open_outlet(boundary);
        along = is_open_outlet(boundary) ? face / 2 : along;
    }
    const struct boundary *ends = problem->boundaries[along];
    return outlets == 2 && is_open_outlet(&ends[0]) && is_open_outlet(&ends[1]) &&
           (ends[0].excess != ends[1].excess || boundary_varies(&ends[0]) ||
            boundary_varies(&ends[1]) || is_forced_along(problem, along)) &&
           axis != along && !is_forced_along(problem, axis);
}

double inlet_correction(const struct problem *problem, const struct boundary *inlet,
                        enum flow_way way, double carried)
{
    const struct open_part *opening = &inlet->opening;
    const double missed = fabs(carried - opening->flow[way]);
    const double gross = opening->flow[FLOW_IN] + opening->flow[FLOW_OUT];
    const bool must_be_exact =
        opening->covered || inlet->flow_rate != 0 || !problem_has_open_outlet(problem);
    if (!(carried > 0) || missed <= (must_be_exact ? 1e-13 : sampling_tolerance) * gross)
        return 1;
    return opening->flow[way] / carried;
}
