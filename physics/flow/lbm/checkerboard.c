/* A population that moves along an axis, or bounces back, changes the sign of its part in the sum
 * of (-1)^x u_x over the fluid. No collision touches that sum. So unless an outlet takes it away,
 * whatever the start leaves in it stays for ever, as a velocity that alternates from cell to cell
 * and from step to step. */
#include <math.h>
#include <stdlib.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/flow/lbm/internal.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/timing.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"

enum { TRIAL_LAYERS = 7, LONGEST_RAMP = 1 << 16 };

/* Of the velocity along one axis, in lattice units. */
struct signed_sum {
    double alternating, magnitude, cells;
};

static bool is_rounding(const struct signed_sum *sum)
{
    return fabs(sum->alternating) <= 1e-12 * sum->magnitude;
}

static int sign_at(int coordinate)
{
    return coordinate % 2 ? -1 : 1;
}

/* Layers lie across y or z, and each has a sum of its own, so that threads do not change the bits.
 */
struct start_scan {
    const struct problem *problem;
    int axis, across, stride;
    struct signed_sum *sums;
};

static status sum_layer(const struct start_scan *scan, const orch_region *layer, uint8_t *solid,
                        double *values, struct signed_sum *sum, orch_error *error)
{
    const struct problem *problem = scan->problem;
    TRY(geometry_classify(problem->geometry, &problem->grid, layer, NO_AXIS, solid, error));
    for (int row = 0; row < region_rows(layer); row++, solid += layer->size[0]) {
        int at[3] = {0, layer->lower[1], layer->lower[2]};
        at[3 - scan->across] += row;
        problem_sample_initial_velocity(
            problem, scan->axis, (double[]){0.5, at[1] + 0.5, at[2] + 0.5}, layer->size[0], values);
        for (; at[0] < layer->size[0]; at[0]++) {
            const double u = solid[at[0]] ? 0 : values[at[0]] / problem->discrete.velocity_unit;
            sum->alternating += sign_at(at[scan->axis]) * u;
            sum->magnitude += fabs(u);
            sum->cells += !solid[at[0]];
        }
    }
    return STATUS_OK;
}

static status sum_layers(void *context, int64_t first, int64_t end, orch_error *error)
{
    const struct start_scan *scan = context;
    orch_region layer = grid_region(&scan->problem->grid);
    layer.size[scan->across] = 1;
    uint8_t *solid = malloc((size_t)region_cells(&layer));
    double *values = malloc((size_t)layer.size[0] * sizeof *values);
    status result = solid && values ? STATUS_OK : OUT_OF_MEMORY(error);
    for (int64_t index = first; index < end && result == STATUS_OK; index++) {
        layer.lower[scan->across] = (int)index * scan->stride + scan->stride / 2;
        result = sum_layer(scan, &layer, solid, values, &scan->sums[index], error);
    }
    free(solid);
    free(values);
    return result;
}

/* Over the domain, or for a trial over a few whole layers that contain the axis. */
static status sum_start(const struct problem *problem, int axis, bool trial, struct signed_sum *sum,
                        orch_error *error)
{
    const struct grid *grid = &problem->grid;
    struct start_scan scan = {problem, axis, axis == 2 || grid->dimensions == 2 ? 1 : 2};
    const int layers = grid->cells[scan.across];
    scan.stride = trial && scan.across != axis ? MAX(layers / TRIAL_LAYERS, 1) : 1;
    const int count = layers / scan.stride;
    if (!(scan.sums = calloc((size_t)count, sizeof *scan.sums)))
        return OUT_OF_MEMORY(error);
    const status result = parallel_for(count, FORMULA_COST * (double)grid_cells(grid) / layers,
                                       sum_layers, &scan, error);
    *sum = (struct signed_sum){0};
    for (int index = 0; index < count; index++) {
        sum->alternating += scan.sums[index].alternating;
        sum->magnitude += scan.sums[index].magnitude;
        sum->cells += scan.sums[index].cells;
    }
    free(scan.sums);
    return result;
}

/* The alternating sum of a ramp over all steps: the share of a push that the start must hold. */
static double share_at_start(const struct problem *problem, const struct boundary *boundary)
{
    const double steps = ceil(boundary->ramp / problem->discrete.dt);
    if (steps > LONGEST_RAMP)
        return 0;
    const double dt = problem->discrete.dt;
    double sum = 0.5 * sign_at((int)steps) * boundary_weight(boundary, 0, steps * dt);
    for (int step = 0; step < (int)steps; step++)
        sum += sign_at(step) * boundary_weight(boundary, 0, (step + 0.5) * dt);
    return sum;
}

struct push_scan {
    double shares[RAMP_NONE + 1];
    struct signed_sum sums[3];
};

static void add_push(void *context, const struct site *site, int direction, int axis)
{
    struct push_scan *scan = context;
    int at[3];
    for (int other = 0; other < 3; other++) {
        const int inward = lattice_velocity(direction, other);
        const struct boundary *end = &site->problem->boundaries[other][inward < 0];
        at[other] = site->layout.region.lower[other] + site->cell[other];
        const int from = at[other] - inward;
        if (other < axis && (from < 0 || from >= site->problem->grid.cells[other]) &&
            lbm_face_moves(end))
            return; /* counted with that face */
    }
    struct lbm_link link;
    if (!lbm_find_link(site, direction, &link))
        return;
    for (int along = 0; along < 3; along++) {
        const double momentum =
            scan->shares[link.ramp] * link.push * lattice_velocity(direction, along);
        scan->sums[along].alternating -= sign_at(at[along]) * momentum;
        scan->sums[along].magnitude += fabs(link.push);
    }
}

static status sum_pushes(const struct problem *problem, struct push_scan *scan, orch_error *error)
{
    scan->shares[RAMP_NONE] = 0.5;
    for (int face = 0; face < 6; face++)
        scan->shares[face] = share_at_start(problem, &problem->boundaries[face / 2][face % 2]);
    for (int face = 0; face < 6; face++)
        if (lbm_face_moves(&problem->boundaries[face / 2][face % 2]))
            TRY(lbm_visit_face(problem, face, add_push, scan, error));
    return STATUS_OK;
}

static status find_amplitude(const struct problem *problem, int axis,
                             const struct signed_sum *pushes, double *amplitude, orch_error *error)
{
    const struct field *velocity = &problem->initial.velocity;
    const bool smooth = problem->initial.noise == 0 && is_rounding(pushes);
    struct signed_sum sum;
    if (smooth && !velocity->formula[axis] && velocity->constant[axis] == 0)
        return STATUS_OK;
    if (smooth && !problem->geometry) {
        TRY(sum_start(problem, axis, true, &sum, error));
        if (is_rounding(&sum))
            return STATUS_OK;
    }
    TRY(sum_start(problem, axis, false, &sum, error));
    sum.alternating += pushes->alternating;
    sum.magnitude += pushes->magnitude;
    *amplitude = is_rounding(&sum) ? 0 : sum.alternating / sum.cells;
    return STATUS_OK;
}

status lbm_find_checkerboard(const struct problem *problem, double amplitudes[3], orch_error *error)
{
    const struct grid *grid = &problem->grid;
    struct push_scan pushes = {0};
    amplitudes[0] = amplitudes[1] = amplitudes[2] = 0;
    if (problem_has_open_outlet(problem))
        return STATUS_OK;
    TRY(sum_pushes(problem, &pushes, error));
    for (int axis = 0; axis < grid->dimensions; axis++)
        if (!grid->periodic[axis] || grid->cells[axis] % 2 == 0) /* an odd seam mixes the signs */
            TRY(find_amplitude(problem, axis, &pushes.sums[axis], &amplitudes[axis], error));
    return STATUS_OK;
}
