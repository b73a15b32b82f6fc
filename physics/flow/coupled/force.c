/* The force that changes from step to step: the pulses, and buoyancy. */
#include <stdlib.h>

#include "physics/flow/coupled/internal.h"
#include "physics/flow/solver/timing.h"

bool couplings_force_axis(const struct problem *problem, int axis)
{
    bool changes = problem->mover_count > 0 || problem->scalar.buoyancy[axis] != 0;
    for (int term = 0; term < problem->pulses.count; term++) {
        const struct field *field = &problem->pulses.terms[term].field;
        changes |= field->formula[axis] || field->constant[axis] != 0;
    }
    return changes && axis < problem->grid.dimensions;
}

static double force_unit(const struct problem *problem)
{
    return problem->discrete.velocity_unit / problem->discrete.dt;
}

static status place_mode(struct couplings *self, const struct field *field, int axis,
                         const void **mode, orch_error *error)
{
    if (!field->formula[axis])
        return STATUS_OK;
    void *memory = NULL;
    void *values = couplings_sample(
        self, &(struct field_sampling){field, axis, self->carrier.staggered ? axis : NO_AXIS, 0,
                                       force_unit(self->problem)});
    const status result =
        values ? couplings_place(self, "force", values,
                                 (size_t)self->length * tier_bytes(self->tier), &memory, error)
               : OUT_OF_MEMORY(error);
    free(values);
    TRY(result);
    *mode = value_in(self, memory, self->origin);
    return STATUS_OK;
}

status force_prepare(struct couplings *self, orch_error *error)
{
    const struct problem *problem = self->problem;
    for (int axis = 0; axis < 3; axis++)
        for (int mode = 0; couplings_force_axis(problem, axis) && mode <= problem->pulses.count;
             mode++)
            TRY(place_mode(self, mode ? &problem->pulses.terms[mode - 1].field : &problem->force,
                           axis, &self->modes[axis][mode], error));
    return STATUS_OK;
}

/* Beside a formula, the reference scalar's buoyancy is not yet in the force. */
static status set_component(struct couplings *self, int axis, const double *weights,
                            orch_error *error)
{
    const struct problem *problem = self->problem;
    const struct carrier *carrier = &self->carrier;
    const double unit = force_unit(problem), buoyancy = problem->scalar.buoyancy[axis] / unit;
    const double sign = axis == problem->grid.mirror_axis ? -1 : 1;
    double uniform = carrier->uniform_force[axis] +
                     (problem->force.formula[axis] ? buoyancy * problem->scalar.reference : 0);
    struct force_arguments arguments = {.scalar = self->scalar,
                                        .force = carrier->force[axis],
                                        .behind =
                                            carrier->staggered ? self->scalar.stride[axis] : 0,
                                        .buoyancy = constant_of(buoyancy)};
    if (buoyancy == 0)
        arguments.scalar.value = NULL;
    for (int mode = 0; mode <= problem->pulses.count; mode++) {
        arguments.modes[mode] = self->modes[axis][mode];
        arguments.weights[mode] = constant_of(weights[mode]);
        if (mode > 0)
            uniform +=
                weights[mode] * sign * problem->pulses.terms[mode - 1].field.constant[axis] / unit;
    }
    arguments.uniform = constant_of(uniform);
    memcpy(arguments.stride, carrier->stride, sizeof arguments.stride);
    const int *size = carrier->force_extent;
    return COUPLED_LAUNCH(self, SET_FORCE, ((struct extent){size[0], size[1], size[2]}), &arguments,
                          2, error);
}

status couplings_set_force(struct solver *solver, double time, orch_error *error)
{
    struct couplings *self = solver->couplings;
    if (!self)
        return STATUS_OK;
    const struct problem *problem = self->problem;
    double weights[FORCE_MODES] = {1};
    for (int term = 0; term < problem->pulses.count; term++)
        weights[term + 1] = term_factor(&problem->pulses.terms[term], time * problem->discrete.dt);
    TRY(scalar_wrap(self, error));
    for (int axis = 0; axis < 3; axis++)
        if (couplings_force_axis(problem, axis))
            TRY(set_component(self, axis, weights, error));
    return STATUS_OK;
}
