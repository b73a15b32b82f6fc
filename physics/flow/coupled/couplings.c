/* Making and releasing the couplings, and their arrays. */
#include <stdio.h>
#include <stdlib.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/flow/coupled/internal.h"
#include "support/common.h"

extern const struct module coupled_cells_module, coupled_edges_module;

_Static_assert(FORCE_MODES == MAX_TERMS + 1 && (int)VALUE_TERMS == MAX_TERMS, "terms fit");

status couplings_place(struct couplings *self, const char *name, const void *contents, size_t bytes,
                       void **memory, orch_error *error)
{
    struct device *device = self->solver->setup.device;
    struct stream *stream = self->solver->setup.stream;
    TRY(device->ops->allocate(device, MAX(bytes, 1), memory, error));
    self->blocks[self->block_count++] = *memory;
    if (bytes == 0)
        return STATUS_OK;
    if (!name)
        return device->ops->clear(device, stream, *memory, bytes, error);
    TRY(device_upload(device, stream, *memory, contents, bytes, error));
    return guard_add_constant(&self->solver->guard, name, *memory, bytes, error);
}

struct row_sampling {
    const struct couplings *self;
    const struct field_sampling *sampling;
    int width;
    void *values;
};

static status sample_row(void *context, int64_t number, const int first[3], orch_error *error)
{
    enum { RUN = 256 };
    (void)number, (void)error;
    const struct row_sampling *job = context;
    const struct couplings *self = job->self;
    const struct field_sampling *sampling = job->sampling;
    const int64_t index = self->origin + offset_in(self->scalar.stride, first);
    for (int x = 0; x < job->width; x += RUN) {
        const int count = MIN(RUN, job->width - x);
        double start[3], values[RUN];
        for (int axis = 0; axis < 3; axis++)
            start[axis] =
                self->box.lower[axis] + first[axis] + (axis == sampling->stagger ? 0 : 0.5);
        start[0] += x;
        if (sampling->component == NO_AXIS)
            problem_sample_scalar(self->problem, sampling->field, start, count, values);
        else
            problem_sample_vector(self->problem, sampling->field, sampling->component, start, count,
                                  values);
        for (int i = 0; i < count; i++)
            tier_set(self->tier, job->values, (size_t)(index + x + i),
                     (values[i] - sampling->less) / sampling->unit);
    }
    return STATUS_OK;
}

void *couplings_sample(const struct couplings *self, const struct field_sampling *sampling)
{
    orch_region points = {.size = {self->box.size[0], self->box.size[1], self->box.size[2]}};
    if (sampling->stagger != NO_AXIS)
        points.size[sampling->stagger]++;
    struct row_sampling job = {self, sampling, points.size[0],
                               calloc((size_t)self->length, tier_bytes(self->tier))};
    if (job.values)
        (void)parallel_rows(&points, FORMULA_COST, sample_row, &job, &(orch_error){0});
    return job.values;
}

static status find_kernels(struct couplings *self, orch_error *error)
{
    static const char *const names[COUPLED_KERNELS] = {
        "set_force",   "transport",     "scalar_errand", "wrap_layers",
        "cross_edges", "measure_edges", "measure_rows"};
    struct device *device = self->solver->setup.device;
    for (int kernel = 0; kernel < COUPLED_KERNELS; kernel++)
        TRY(device->ops->find_kernel(
            device, kernel < WRAP_LAYERS ? &coupled_cells_module : &coupled_edges_module,
            self->tier, names[kernel], &self->kernels[kernel], error));
    return STATUS_OK;
}

static void lay_out(struct couplings *self)
{
    const int *size = self->box.size, dimensions = self->problem->grid.dimensions;
    int64_t *stride = self->scalar.stride;
    stride[0] = 1;
    stride[1] =
        ((int64_t)size[0] + 2 * SCALAR_LAYERS + WIDEST_VECTOR - 1) / WIDEST_VECTOR * WIDEST_VECTOR;
    stride[2] = stride[1] * (size[1] + 2 * SCALAR_LAYERS);
    self->origin = WIDEST_VECTOR + SCALAR_LAYERS * (stride[1] + (dimensions == 3 ? stride[2] : 0));
    self->length = self->origin * 2 + stride[2] * size[2];
}

status couplings_open(struct solver *solver, const struct carrier *carrier, orch_error *error)
{
    const struct solver_setup *setup = &solver->setup;
    if (!is_coupled(setup->problem))
        return STATUS_OK;
    struct couplings *self = solver->couplings = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self = (struct couplings){solver, setup->problem, setup->box.region,
                               tier_arithmetic(setup->tier), *carrier};
    for (int face = 0; face < 6; face++)
        if (setup->box.faces[face / 2][face % 2] == ORCH_FACE_NEIGHBOUR &&
            (has_scalar(self->problem) || self->problem->mover_count > 0))
            return FAIL(error, STATUS_BAD_INPUT,
                        "a flow with a scalar or a body that moves cannot be cut into slabs. Use "
                        "another policy than share");
    for (int axis = 0; axis < self->problem->grid.dimensions; axis++)
        self->wraps[axis] =
            self->problem->grid.periodic[axis] && setup->box.faces[axis][0] == ORCH_FACE_PHYSICAL;
    lay_out(self);
    TRY(find_kernels(self, error));
    TRY(force_prepare(self, error));
    return has_scalar(self->problem) ? scalar_prepare(self, error) : STATUS_OK;
}

void couplings_close(struct solver *solver)
{
    struct device *device = solver->setup.device;
    for (int block = 0; solver->couplings && block < solver->couplings->block_count; block++)
        device->ops->release(device, solver->couplings->blocks[block]);
    free(solver->couplings);
}

/* With the arrays that a lattice adds for them. */
double couplings_bytes(const struct problem *problem, const orch_box *box, orch_tier tier)
{
    struct couplings sized = {.problem = problem, .box = box->region};
    if (!is_coupled(problem))
        return 0;
    lay_out(&sized);
    const int dimensions = problem->grid.dimensions;
    int arrays = has_scalar(problem) ? 5 + dimensions + (problem->mover_count > 0) : 0;
    for (int axis = 0; axis < dimensions; axis++) {
        arrays += couplings_force_axis(problem, axis);
        for (int term = 0; term < problem->pulses.count; term++)
            arrays += problem->pulses.terms[term].field.formula[axis] != NULL;
    }
    return (double)sized.length * (arrays * (double)tier_bytes(tier) + has_scalar(problem));
}

void couplings_describe_state(const struct problem *problem, struct state_layout *layout)
{
    static const char *const names[SCALAR_COMPONENTS] = {"scalar", "scalar_rate", "scalar_flow"};
    for (int part = 0; has_scalar(problem) && part < SCALAR_COMPONENTS; part++) {
        const int index = layout->count++;
        layout->components[index] =
            (struct component){.stagger = NO_AXIS,
                               .upper_face = NO_COMPONENT,
                               .mirror = {{index, 1}, {index, 1}, {index, 1}}};
        snprintf(layout->components[index].name, sizeof layout->components->name, "%s",
                 names[part]);
    }
}
