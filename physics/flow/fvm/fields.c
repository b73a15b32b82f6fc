/* Samples the case's fields on the faces of the cells. */
#include <sys/mman.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/flow/fvm/internal.h"

status fvm_keep_array(struct fvm *self, const double *values, const void **array, orch_error *error)
{
    void *memory = NULL;
    TRY(queue_keep_values(&self->queue, values, (size_t)self->scheme.count, &memory, error));
    *array = queue_offset(&self->queue, memory, self->scheme.origin);
    return STATUS_OK;
}

struct face_sampling {
    const struct scheme *scheme;
    const struct field *field;
    int component, width;
    double unit, less, *values;
};

static status sample_row(void *context, int64_t number, const int first[3], orch_error *error)
{
    (void)number, (void)error;
    const struct face_sampling job = *(const struct face_sampling *)context;
    const struct scheme *scheme = job.scheme;
    double start[3], *row = job.values + scheme->origin + scheme_index(scheme, first);
    face_point(first, job.component, start);
    if (job.field)
        problem_sample_vector(scheme->problem, job.field, job.component, start, job.width, row);
    else
        problem_sample_initial_velocity(scheme->problem, job.component, start, job.width, row);
    for (int x = 0; x < job.width; x++)
        row[x] = row[x] / job.unit - job.less;
    return STATUS_OK;
}

/* A whole array on the host, or NULL: (field - less * unit) / unit where a component is unknown,
 * and zero elsewhere. No field stands for the initial velocity. It is mapped, since the C library
 * would keep a freed array for the lane's thread all through the run. */
static double *sample(const struct scheme *scheme, const struct field *field, int component,
                      double unit, double less)
{
    const orch_region faces = scheme_unknowns(scheme, component);
    double *values = mmap(NULL, (size_t)scheme->count * sizeof *values, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (values == MAP_FAILED)
        return NULL;
    struct face_sampling job = {scheme, field, component, faces.size[0], unit, less, values};
    orch_error none;
    (void)parallel_rows(&faces, FORMULA_COST, sample_row, &job, &none);
    return values;
}

static void discard(const struct scheme *scheme, double *values)
{
    if (values)
        munmap(values, (size_t)scheme->count * sizeof *values);
}

static status open_couplings(struct fvm *self, orch_error *error)
{
    const struct scheme *scheme = &self->scheme;
    struct carrier carrier = {.staggered = true};
    for (int axis = 0; axis < 3; axis++) {
        carrier.stride[axis] = scheme->stride[axis];
        carrier.force_extent[axis] = scheme->faces.size[axis];
        carrier.uniform_force[axis] = scheme->uniform_force[axis];
        carrier.velocity[axis] = self->velocity[axis];
        if (!couplings_force_axis(scheme->problem, axis))
            continue;
        void *force = NULL;
        TRY(queue_allocate(&self->queue, (size_t)scheme->count * tier_bytes(self->queue.tier),
                           &force, error));
        self->momentum.force[axis] = carrier.force[axis] =
            queue_offset(&self->queue, force, scheme->origin);
    }
    return couplings_open(&self->base, &carrier, error);
}

status fvm_prepare_force(struct fvm *self, orch_error *error)
{
    const struct scheme *scheme = &self->scheme;
    const struct problem *problem = scheme->problem;
    const double unit = problem->discrete.velocity_unit / problem->discrete.dt;
    for (int axis = 0; axis < scheme->dimensions; axis++) {
        self->momentum.uniform_force[axis] = constant_of(scheme->uniform_force[axis]);
        if (!problem->force.formula[axis] || couplings_force_axis(problem, axis))
            continue;
        double *values = sample(scheme, &problem->force, axis, unit, -scheme->uniform_force[axis]);
        const status result = values
                                  ? fvm_keep_array(self, values, &self->momentum.force[axis], error)
                                  : OUT_OF_MEMORY(error);
        discard(scheme, values);
        TRY(result);
    }
    return open_couplings(self, error);
}

status fvm_sample_initial_velocity(struct fvm *self, orch_error *error)
{
    const struct scheme *scheme = &self->scheme;
    for (int axis = 0; axis < scheme->dimensions; axis++) {
        void *array = queue_offset(&self->queue, self->velocity[axis], -scheme->origin);
        double *values = sample(scheme, NULL, axis, scheme->problem->discrete.velocity_unit, 0);
        const status result =
            values ? queue_upload(&self->queue, array, values, (size_t)scheme->count, error)
                   : OUT_OF_MEMORY(error);
        discard(scheme, values);
        TRY(result);
    }
    return STATUS_OK;
}
