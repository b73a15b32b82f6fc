/* A step: three Runge-Kutta stages, each a prediction of the velocity and its projection.
 *
 * A stage usually solves for the whole pressure. In three cases it solves only for the change,
 * because the whole would do harm:
 *
 * - with bodies, it would push fluid through them;
 * - with implicit diffusion, it would leave a slip along walls;
 * - with a force formula, or unlike outlets on several axes, its rounding would stir a fluid at
 * rest. */
#include "physics/flow/fvm/internal.h"
#include "support/common.h"

/* Wray's low-storage scheme. A stage takes `now` of its own rate and `before` of the last stage's,
 * and reaches the time `end`, in steps. Implicit diffusion takes `ahead` of its rate from the end
 * of the stage (Spalart, Moser and Rogers 1991): of second order, like an even split, but it halves
 * the stiffest waves in a step where that would leave them ringing. */
struct stage {
    double now, before, end, ahead;
};

enum { STAGES = 3 };
static const struct stage stages[STAGES] = {
    {8.0 / 15, 0, 8.0 / 15, 37.0 / 160},
    {5.0 / 12, -17.0 / 60, 2.0 / 3, 5.0 / 24},
    {3.0 / 4, -5.0 / 12, 1, 1.0 / 6},
};

static double span_of(const struct stage *stage)
{
    return stage->now + stage->before;
}

struct momentum fvm_momentum(const struct fvm *self, void *const velocity[3])
{
    struct momentum momentum = self->momentum;
    for (int axis = 0; axis < 3; axis++)
        momentum.velocity[axis] = velocity[axis];
    return momentum;
}

/* Explicit, with every weight times `scale`. */
static struct predict_arguments prediction(const struct fvm *self, const struct stage *stage,
                                           double scale, void *const from[3], void *const to[3])
{
    return (struct predict_arguments){
        .lattice = self->lattice,
        .momentum = fvm_momentum(self, from),
        .predicted = {to[0], to[1], to[2]},
        .history = {self->history[0], self->history[1], self->history[2]},
        .now = constant_of(scale * stage->now),
        .before = constant_of(scale * stage->before),
        .span = constant_of(scale * span_of(stage)),
        .reads_history = stage->before != 0,
        .writes_history = stage->end < 1,
        .guard = fvm_guard(self),
    };
}

static status predict(const struct fvm *self, const struct predict_arguments *arguments,
                      orch_error *error)
{
    return QUEUE_LAUNCH(&self->queue, self->kernels.predict, extent_of(self->scheme.faces.size),
                        arguments, GRID_COST, error);
}

/* The whole of some arrays that follow one another in memory. */
static struct value_span span_of_arrays(const struct fvm *self, const void *first, int arrays)
{
    return (struct value_span){queue_offset(&self->queue, first, -self->scheme.origin),
                               arrays * self->scheme.count};
}

status fvm_sum_state(struct solver *solver, struct guard_entry entry, orch_error *error)
{
    const struct fvm *self = fvm_of(solver);
    const int dimensions = self->scheme.dimensions;
    const struct value_span spans[] = {span_of_arrays(self, self->velocity[0], dimensions),
                                       span_of_arrays(self, self->predicted[0], dimensions),
                                       span_of_arrays(self, self->pressure, 1)};
    TRY(scalar_sum_state(solver, entry, error));
    return guard_add_spans(&solver->guard, entry, spans, COUNT_OF(spans), false, error);
}

/* A transform keeps no sums, so a velocity leaves the guard's while it is solved for. */
static status sum_velocity(const struct fvm *self, void *const velocity[3], bool as_stored,
                           orch_error *error)
{
    const struct value_span span = span_of_arrays(self, velocity[0], self->scheme.dimensions);
    return guard_add_spans(&self->base.guard, (struct guard_entry){fvm_guard(self), as_stored},
                           &span, 1, false, error);
}

/* Solves for the change in velocity, which is zero wherever the velocity is imposed:
 * (1 - ahead nu Laplacian) change = the explicit change. */
static status predict_implicitly(const struct fvm *self, const struct stage *stage,
                                 void *const from[3], void *const to[3], orch_error *error)
{
    const struct scheme *scheme = &self->scheme;
    const double shift = 1 / (stage->ahead * scheme->viscosity);
    struct predict_arguments change = prediction(self, stage, shift, from, to);
    change.implicit = true;
    TRY(predict(self, &change, error));

    TRY(sum_velocity(self, to, false, error));
    for (int axis = 0; axis < scheme->dimensions; axis++) {
        const orch_region unknowns = scheme_unknowns(scheme, axis);
        void *first = queue_offset(&self->queue, to[axis], scheme_index(scheme, unknowns.lower));
        if (self->elliptic[axis])
            TRY(elliptic_solve(self->elliptic[axis], shift, first, error));
    }
    TRY(sum_velocity(self, to, true, error));

    const struct accumulate_arguments sum = {
        self->lattice, {to[0], to[1], to[2]}, {from[0], from[1], from[2]}, fvm_guard(self)};
    return QUEUE_LAUNCH(&self->queue, self->kernels.accumulate, extent_of(scheme->faces.size), &sum,
                        GRID_COST, error);
}

static struct projection_arguments projection(const struct fvm *self, void *const from[3],
                                              void *const to[3])
{
    return (struct projection_arguments){self->lattice,
                                         {to[0], to[1], to[2]},
                                         {from[0], from[1], from[2]},
                                         self->potential,
                                         fvm_guard(self)};
}

/* The potential whose gradient has all the divergence of the velocity predicted for a time. */
static status solve_potential(const struct fvm *self, void *const predicted[3], double time,
                              orch_error *error)
{
    const struct projection_arguments arguments = projection(self, predicted, predicted);
    TRY(fvm_set_end_faces(self, predicted, time, error));
    TRY(QUEUE_LAUNCH(&self->queue, self->kernels.form_source, extent_of(self->scheme.cells.size),
                     &arguments, GRID_COST, error));
    TRY(elliptic_solve(self->elliptic[PRESSURE], 0, self->potential, error));
    return fvm_set_potential_ghosts(self, error);
}

static status project(const struct fvm *self, void *const predicted[3], void *const to[3],
                      double time, orch_error *error)
{
    const struct projection_arguments arguments = projection(self, predicted, to);
    TRY(solve_potential(self, predicted, time, error));
    return QUEUE_LAUNCH(&self->queue, self->kernels.correct, extent_of(self->scheme.faces.size),
                        &arguments, GRID_COST, error);
}

static status update_pressure(const struct fvm *self, const struct stage *stage, bool implicit,
                              orch_error *error)
{
    const struct pressure_arguments arguments = {
        .lattice = self->lattice,
        .pressure = self->pressure,
        .potential = self->potential,
        .inverse_span = constant_of(1 / span_of(stage)),
        .implicit_viscosity = constant_of(self->scheme.viscosity * stage->ahead / span_of(stage)),
        .adds = self->scheme.carries_pressure,
        .implicit = implicit,
        .guard = fvm_guard(self),
    };
    return QUEUE_LAUNCH(&self->queue, self->kernels.update_pressure,
                        extent_of(self->scheme.cells.size), &arguments, GRID_COST, error);
}

/* The velocity goes back and forth between two sets of arrays, and is corrected in place except
 * when it has to come home. */
static status take_stage(struct fvm *self, int number, orch_error *error)
{
    const struct stage *stage = &stages[number];
    const bool last = number == STAGES - 1, implicit = self->scheme.implicit;
    void *const *from = number % 2 ? self->predicted : self->velocity;
    void *const *to = number % 2 ? self->velocity : self->predicted;
    const double start = (double)self->base.step;

    const double begun = start + (number ? stages[number - 1].end : 0),
                 middle = begun + span_of(stage) / 2;

    TRY(fvm_set_ghosts(self, from, begun, middle, error));
    if (number == 0)
        TRY(scalar_advance(&self->base, fvm_guard(self), fvm_guard(self), error));
    if (number == 0 || self->scheme.problem->pulses.count > 0)
        TRY(couplings_set_force(&self->base, middle, error));
    if (implicit) {
        TRY(predict_implicitly(self, stage, from, to, error));
    } else {
        const struct predict_arguments arguments = prediction(self, stage, 1, from, to);
        TRY(predict(self, &arguments, error));
    }
    TRY(project(self, to, last ? self->velocity : to, start + stage->end, error));
    return last || self->scheme.carries_pressure ? update_pressure(self, stage, implicit, error)
                                                 : STATUS_OK;
}

/* A CPU matches its sums at every step; numerics/guard.h says why. */
static status match_sums(struct solver *solver, orch_error *error)
{
    if (!guard_is_open(&solver->guard) || !solver->setup.device->capabilities.is_host)
        return STATUS_OK;
    struct guard_entry entry;
    TRY(guard_begin_audit(&solver->guard, &entry, error));
    TRY(fvm_sum_state(solver, entry, error));
    guard_match_audit(&solver->guard, solver->step);
    return STATUS_OK;
}

static status take_step(struct solver *solver, orch_error *error)
{
    struct fvm *self = fvm_of(solver);
    self->ghosts_are_set = false;
    for (int number = 0; number < STAGES; number++)
        TRY(take_stage(self, number, error));
    solver->step++;
    return match_sums(solver, error);
}

/* cuBLAS takes its workspace in another way when it is recorded, and then promises no bits. */
status fvm_advance(struct solver *solver, int64_t steps, orch_error *error)
{
    static const struct stepping stepping = {take_step, .period = 1, .lengths = {1}};
    struct fvm *self = fvm_of(solver);
    self->ghosts_are_set &= steps <= 0;
    self->graphs.disabled |= elliptic_transform(self->elliptic[PRESSURE]) == FVM_DENSE;
    return graphs_advance(&self->graphs, &stepping, solver, steps, error);
}

/* A stage of no length. The first pass may have to turn the whole flow, so a second clears up its
 * rounding; bodies take more, since a projection does not know of them. */
static status project_initial_velocity(const struct fvm *self, orch_error *error)
{
    const int passes = self->lattice.kinds ? 8 : 2;
    const struct stage pause = {.end = 1};
    const struct predict_arguments copy =
        prediction(self, &pause, 1, self->velocity, self->predicted);
    for (int pass = 0; pass < passes; pass++) {
        TRY(predict(self, &copy, error));
        TRY(project(self, self->predicted, self->velocity, 0, error));
    }
    return STATUS_OK;
}

/* From a trial stage. It leaves out the bodies, so that a force that pressure can balance is
 * balanced at once. */
static status find_initial_pressure(const struct fvm *self, orch_error *error)
{
    struct fvm empty = *self;
    empty.lattice.kinds = NULL;
    const struct predict_arguments trial =
        prediction(&empty, stages, 1, self->velocity, self->predicted);
    TRY(fvm_set_ghosts(self, self->velocity, 0, 0, error));
    TRY(predict(self, &trial, error));
    TRY(solve_potential(&empty, self->predicted, stages->end, error));
    return update_pressure(self, stages, false, error);
}

status fvm_initialise(struct solver *solver, orch_error *error)
{
    struct fvm *self = fvm_of(solver);
    struct device *device = self->queue.device;
    solver->step = 0;
    self->ghosts_are_set = false;
    TRY(device->ops->clear(device, self->queue.stream,
                           queue_offset(&self->queue, self->pressure, -self->scheme.origin),
                           (size_t)self->scheme.count * tier_bytes(self->queue.tier), error));
    TRY(fvm_sample_initial_velocity(self, error));
    TRY(scalar_initialise(solver, fvm_guard(self), error));
    TRY(couplings_set_force(solver, 0, error));
    TRY(project_initial_velocity(self, error));
    TRY(find_initial_pressure(self, error));
    TRY(guard_forget_state(&solver->guard, error));
    return fvm_sum_state(solver, (struct guard_entry){fvm_guard(self), true}, error);
}
