/* The ends of the domain. A wall or an inlet fixes the faces that lie on it, and everything else is
 * done by ghost layers. These are set axis by axis, each over the ghosts of the others, which gets
 * the edges and corners right. */
#include <math.h>
#include <stdlib.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/flow/fvm/internal.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/timing.h"

_Static_assert((int)PROFILE_TERMS == MAX_TERMS, "each term has a profile");

static orch_region layer_of(const struct scheme *scheme, int axis, int side, int component)
{
    orch_region layer = component == axis ? scheme->cells : scheme_widen(scheme, &scheme->faces);
    layer.lower[axis] = side * scheme->cells.size[axis];
    layer.size[axis] = 1;
    return layer;
}

/* A formula need not be defined outside the domain, so ghosts take its value at the edge. */
static double sample_boundary(const struct problem *problem, int axis, int side, int component,
                              const int cell[3])
{
    double point[3], value = 0;
    face_point(cell, component, point);
    point[axis] = cell[axis];
    for (int other = 0; other < 3; other++)
        if (!problem->grid.periodic[other])
            point[other] = fmin(fmax(point[other], 0), problem->grid.cells[other]);
    problem_sample_vector(problem, &problem->boundaries[axis][side].velocity, component, point, 1,
                          &value);
    return value / problem->discrete.velocity_unit;
}

struct boundary_sampling {
    const struct problem *problem;
    int axis, side, component, width;
    const uint8_t *solid;
    double *values;
};

static status sample_profile_row(void *context, int64_t row, const int first[3], orch_error *error)
{
    (void)error;
    const struct boundary_sampling *job = context;
    for (int x = 0; x < job->width; x++) {
        const int cell[3] = {first[0] + x, first[1], first[2]};
        const int64_t index = row * job->width + x;
        job->values[index] = job->solid[index] ? 0
                                               : sample_boundary(job->problem, job->axis, job->side,
                                                                 job->component, cell);
    }
    return STATUS_OK;
}

/* Whole faces stand for an opening whose edge may run anywhere. */
static void correct_flow(const struct problem *problem, int axis, int side, int64_t count,
                         double *values)
{
    const double *spacing = problem->grid.spacing, inward = side ? -1 : 1;
    const double unit =
        problem->discrete.velocity_unit * spacing[0] * spacing[1] * spacing[2] / spacing[axis];
    double carried[FLOW_WAYS] = {0}, factors[FLOW_WAYS];
    for (int64_t i = 0; i < count; i++)
        carried[inward * values[i] > 0 ? FLOW_IN : FLOW_OUT] += unit * fabs(values[i]);
    for (enum flow_way way = 0; way < FLOW_WAYS; way++)
        factors[way] =
            inlet_correction(problem, &problem->boundaries[axis][side], way, carried[way]);
    for (int64_t i = 0; i < count; i++)
        values[i] *= factors[inward * values[i] > 0 ? FLOW_IN : FLOW_OUT];
}

/* Nothing flows in where a body covers an inlet. */
static status sample_profile(const struct scheme *scheme, int axis, int side, int component,
                             double *values, uint8_t *solid, orch_error *error)
{
    const struct problem *problem = scheme->problem;
    const orch_region layer = layer_of(scheme, axis, side, component);
    if (component == axis)
        TRY(geometry_classify(problem->geometry, &problem->grid, &layer, axis, solid, error));
    struct boundary_sampling job = {problem, axis, side, component, layer.size[0], solid, values};
    TRY(parallel_rows(&layer, 4 * FORMULA_COST, sample_profile_row, &job, error));
    if (component == axis)
        correct_flow(problem, axis, side, region_cells(&layer), values);
    return STATUS_OK;
}

static status keep_profile(struct fvm *self, int face, int component, int term, const void **kept,
                           orch_error *error)
{
    const struct problem own = problem_of_term(self->scheme.problem, term);
    const orch_region layer = layer_of(&self->scheme, face / 2, face % 2, component);
    const size_t count = (size_t)region_cells(&layer);
    struct scheme scheme = self->scheme;
    scheme.problem = &own;
    double *values = calloc(count, sizeof *values);
    uint8_t *solid = calloc(count, 1);
    void *profile = NULL;
    status result = values && solid ? STATUS_OK : OUT_OF_MEMORY(error);
    if (result == STATUS_OK)
        result = sample_profile(&scheme, face / 2, face % 2, component, values, solid, error);
    if (result == STATUS_OK)
        result = queue_keep_values(&self->queue, values, count, &profile, error);
    *kept = profile;
    free(values);
    free(solid);
    return result;
}

static status prepare_imposed(struct fvm *self, int axis, int side, int component,
                              orch_error *error)
{
    const struct problem *problem = self->scheme.problem;
    const orch_region layer = layer_of(&self->scheme, axis, side, component);
    struct imposed *imposed = &self->imposed[axis][side][component];
    const int terms = boundary_terms(&problem->boundaries[axis][side]);
    if (terms == 1 && !problem->boundaries[axis][side].velocity.formula[component] &&
        !(component == axis && problem->geometry)) {
        imposed->amount = sample_boundary(problem, axis, side, component, layer.lower);
        if (component == axis) {
            double total = imposed->amount * (double)region_cells(&layer), corrected = total;
            correct_flow(problem, axis, side, 1, &corrected);
            imposed->amount *= total != 0 ? corrected / total : 1;
        }
        return STATUS_OK;
    }

    imposed->amount = 1;
    if (terms == 1)
        return keep_profile(self, 2 * axis + side, component, 0, &imposed->profile, error);
    for (int term = 0; term < terms; term++)
        TRY(keep_profile(self, 2 * axis + side, component, term, &imposed->terms[term], error));
    void *blend = NULL;
    imposed->points = (int)region_cells(&layer);
    TRY(queue_allocate(&self->queue, (size_t)imposed->points * tier_bytes(self->queue.tier), &blend,
                       error));
    imposed->profile = blend;
    return STATUS_OK;
}

status fvm_prepare_boundaries(struct fvm *self, orch_error *error)
{
    const int dimensions = self->scheme.dimensions;
    for (int face = 0; face < 2 * dimensions; face++)
        for (int component = 0; component < dimensions; component++) {
            const int axis = face / 2, side = face % 2;
            const enum boundary_type type = self->scheme.problem->boundaries[axis][side].type;
            if (type == BOUNDARY_INLET || (type == BOUNDARY_WALL && component != axis))
                TRY(prepare_imposed(self, axis, side, component, error));
        }
    return STATUS_OK;
}

static status blend_profiles(const struct fvm *self, double time, orch_error *error)
{
    const struct problem *problem = self->scheme.problem;
    for (int index = 0; index < 6 * 3; index++) {
        const struct boundary *boundary = &problem->boundaries[index / 6][index / 3 % 2];
        const struct imposed *imposed = &self->imposed[index / 6][index / 3 % 2][index % 3];
        struct profile_arguments arguments = {(void *)imposed->profile};
        if (imposed->points == 0)
            continue;
        for (int term = 0; term < boundary_terms(boundary); term++) {
            arguments.terms[term] = imposed->terms[term];
            arguments.weights[term] =
                constant_of(boundary_weight(boundary, term, time * problem->discrete.dt));
        }
        TRY(QUEUE_LAUNCH(&self->queue, self->kernels.blend_profiles,
                         ((struct extent){imposed->points, 1, 1}), &arguments, 0, error));
    }
    return STATUS_OK;
}

static void impose(const struct fvm *self, int axis, int side, int component, double factor,
                   double time, struct layer_rule *rule)
{
    const struct problem *problem = self->scheme.problem;
    const struct boundary *boundary = &problem->boundaries[axis][side];
    const struct imposed *imposed = &self->imposed[axis][side][component];
    if (boundary->type != BOUNDARY_OUTLET && imposed->points == 0)
        factor *= boundary_weight(boundary, 0, time * problem->discrete.dt);
    rule->amount = constant_of(factor * imposed->amount);
    rule->profile = imposed->profile;
}

static void add_velocity_ghosts(const struct fvm *self, struct layers *layers, int axis,
                                int component, void *array, double time)
{
    const struct scheme *scheme = &self->scheme;
    const struct line line = scheme_line(scheme, component, axis);
    const int cells = scheme->cells.size[axis];
    for (int side = 0; side < 2; side++) {
        if (component != axis || line.ends[side] == END_PERIODIC)
            impose(self, axis, side, component, 2, time,
                   layers_add_ghost(layers, array, &line, side));
        else if (line.ends[side] == END_NEUMANN)
            layers_add(layers, array, side ? cells + 1 : -1, 1, side * cells);
    }
}

static status straighten_inflow(const struct fvm *self, void *const velocity[3], int axis,
                                int component, orch_error *error)
{
    const struct scheme *scheme = &self->scheme;
    const int *cells = scheme->cells.size, third = 3 - axis - component;
    const bool wraps = scheme->problem->grid.periodic[component];
    struct intake_arguments arguments = {
        .along = velocity[component],
        .across = velocity[axis],
        .stride = {scheme->stride[component], scheme->stride[third]},
        .first_cell = -wraps,
        .last_cell = cells[component] - !wraps,
        .viscous_speed = constant_of(4 * scheme->viscosity * scheme->inverse_spacing[axis]),
        .guard = fvm_guard(self),
    };
    for (int side = 0; side < 2; side++) {
        arguments.ends[side].ghost = (side ? cells[axis] : -1) * scheme->stride[axis];
        arguments.ends[side].inner = side * (cells[axis] - 1) * scheme->stride[axis];
        arguments.ends[side].face = side * cells[axis] * scheme->stride[axis];
        arguments.ends[side].inward = is_outlet(scheme->problem, axis, side) * (1 - 2 * side);
    }
    const struct extent points = {cells[component] + 1, cells[third], 2};
    return QUEUE_LAUNCH(&self->queue, self->kernels.straighten_inflow, points, &arguments, 8,
                        error);
}

static double outlet_pressure(const struct scheme *scheme, int axis, int side, double time)
{
    const struct problem *problem = scheme->problem;
    return scheme->outlet_pressure[axis][side] +
           outlet_change(&problem->boundaries[axis][side], time * problem->discrete.dt) /
               problem->discrete.pressure_unit;
}

status fvm_set_ghosts(const struct fvm *self, void *const velocity[3], double time,
                      double pressure_time, orch_error *error)
{
    const struct scheme *scheme = &self->scheme;
    const orch_region region = scheme_widen(scheme, &scheme->faces);
    TRY(blend_profiles(self, time, error));
    for (int axis = 0; axis < scheme->dimensions; axis++) {
        struct layers layers = layers_across(axis, scheme->stride, &region);
        layers.arguments.guard = fvm_guard(self);
        for (int component = 0; component < scheme->dimensions; component++)
            add_velocity_ghosts(self, &layers, axis, component, velocity[component], time);
        const struct line line = scheme_line(scheme, PRESSURE, axis);
        for (int side = 0; side < 2 && scheme->carries_pressure; side++)
            layers_add_ghost(&layers, self->pressure, &line, side)->amount =
                constant_of(2 * outlet_pressure(scheme, axis, side, pressure_time));
        TRY(layers_set(&layers, &self->queue, &self->kernels.layers, error));
    }
    for (int component = 0; component < scheme->dimensions; component++)
        for (int axis = 0; axis < scheme->dimensions && scheme->straightens[component]; axis++)
            if (axis != component && has_open_end(scheme->problem, axis))
                TRY(straighten_inflow(self, velocity, axis, component, error));
    return STATUS_OK;
}

status fvm_set_potential_ghosts(const struct fvm *self, orch_error *error)
{
    const struct scheme *scheme = &self->scheme;
    struct layers layers[3];
    for (int axis = 0; axis < scheme->dimensions; axis++) {
        const struct line line = scheme_line(scheme, PRESSURE, axis);
        layers[axis] = layers_across(axis, scheme->stride, &scheme->cells);
        for (int side = 0; side < 2; side++)
            layers_add_ghost(&layers[axis], self->potential, &line, side);
    }
    return layers_set_ends(layers, scheme->dimensions, &self->queue, &self->kernels.layers, error);
}

status fvm_set_end_faces(const struct fvm *self, void *const velocity[3], double time,
                         orch_error *error)
{
    const struct scheme *scheme = &self->scheme;
    TRY(blend_profiles(self, time, error));
    struct layers layers[3];
    for (int axis = 0; axis < scheme->dimensions; axis++) {
        const struct line line = scheme_line(scheme, axis, axis);
        const int cells = scheme->cells.size[axis];
        layers[axis] = layers_across(axis, scheme->stride, &scheme->cells);
        layers[axis].arguments.guard = fvm_guard(self);
        if (line.ends[1] == END_PERIODIC)
            layers_add_ghost(&layers[axis], velocity[axis], &line, 1);
        for (int side = 0; side < 2; side++)
            if (line.ends[side] == END_DIRICHLET_POINT)
                impose(self, axis, side, axis, 1, time,
                       layers_add(&layers[axis], velocity[axis], side * cells, 0, 0));
    }
    return layers_set_ends(layers, scheme->dimensions, &self->queue, &self->kernels.layers, error);
}
