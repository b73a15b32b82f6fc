/* The scalar's steps, and its part of the state. */
#include <math.h>
#include <stdlib.h>

#include "physics/flow/coupled/internal.h"
#include "support/common.h"

enum { MOST_PARTS = 1000 };

/* The scheme is stable while a part's Courant number, summed over the axes, and its diffusion
 * number take no more than these between them. */
static const double courant_limit = 0.55, diffusion_limit = 0.45;

static double smallest_cell(const struct grid *grid)
{
    double least = INFINITY;
    for (int axis = 0; axis < grid->dimensions; axis++)
        least = fmin(least, grid->spacing[axis]);
    return least;
}

double inverse_spacing_of(const struct grid *grid, int axis)
{
    return axis < grid->dimensions ? smallest_cell(grid) / grid->spacing[axis] : 0;
}

double diffusion_number(const struct problem *problem, int axis)
{
    const double spacing = problem->grid.spacing[axis];
    return axis < problem->grid.dimensions
               ? problem->scalar.diffusivity * problem->discrete.dt / (spacing * spacing)
               : 0;
}

/* There is room for a flow of twice the expected speed, along the worst direction. */
int scalar_parts(const struct problem *problem)
{
    if (!has_scalar(problem))
        return 0;
    const bool is_lattice = !isnan(problem->discrete.sound_speed);
    const double expected = problem->discrete.courant > 0 ? problem->discrete.courant
                            : is_lattice                  ? 0.1
                                                          : 1;
    double need = fmin(2 * sqrt(problem->grid.dimensions) * expected, sqrt(3)) / courant_limit;
    for (int axis = 0; axis < 3; axis++)
        need += diffusion_number(problem, axis) / diffusion_limit;
    return (int)fmin(ceil(need - 1e-9), MOST_PARTS + 1);
}

status scalar_check_parts(const struct problem *problem, const char **blame, orch_error *error)
{
    if (scalar_parts(problem) <= MOST_PARTS)
        return STATUS_OK;
    *blame = "scalar.diffusivity";
    return FAIL(error, STATUS_BAD_INPUT,
                "the scalar diffuses so fast that it needs over %d steps for each of the flow's. "
                "Check its units, or give a time.dt well under %.3g",
                MOST_PARTS, problem->discrete.dt);
}

status scalar_prepare(struct couplings *self, orch_error *error)
{
    void **arrays[] = {&self->scalar.value, &self->scalar.rate, &self->scalar.potential,
                       &self->next_value, &self->next_potential};
    const size_t bytes = tier_bytes(self->tier);
    TRY(edges_prepare(self, error));
    for (int index = 0; index < COUNT_OF(arrays); index++) {
        TRY(couplings_place(self, NULL, NULL, (size_t)self->length * bytes, arrays[index], error));
        *arrays[index] = value_in(self, *arrays[index], self->origin);
    }
    return couplings_place(self, NULL, NULL,
                           SCALAR_FLUXES * (size_t)region_rows(&self->box) * bytes,
                           &self->row_figures, error);
}

static status wrap(struct couplings *self, int axis, struct wrap_arguments arguments,
                   const int64_t stride[3], orch_error *error)
{
    const int first = axis == 0, second = axis == 2 ? 1 : 2;
    arguments.size = self->box.size[axis];
    memcpy(arguments.stride, (int64_t[]){stride[first], stride[second], stride[axis]},
           sizeof arguments.stride);
    const struct extent layers = {self->box.size[first], self->box.size[second],
                                  2 * arguments.layers};
    return self->wraps[axis] ? COUPLED_LAUNCH(self, WRAP_LAYERS, layers, &arguments, 4, error)
                             : STATUS_OK;
}

status scalar_wrap(struct couplings *self, orch_error *error)
{
    const struct wrap_arguments own = {{self->scalar.value, self->scalar.potential},
                                       .layers = SCALAR_LAYERS};
    for (int axis = 0; axis < 3 && self->scalar.value && !self->is_wrapped; axis++)
        TRY(wrap(self, axis, own, self->scalar.stride, error));
    self->is_wrapped = true;
    return STATUS_OK;
}

/* The first part of a run has no earlier rate. */
static struct transport_arguments part_of(const struct couplings *self, bool first)
{
    const struct problem *problem = self->problem;
    const struct carrier *carrier = &self->carrier;
    const double share = 1.0 / scalar_parts(problem);
    struct transport_arguments part = {.from = self->scalar,
                                       .next_value = self->next_value,
                                       .next_potential = self->next_potential,
                                       .by = {.cover = carrier->cover,
                                              .dimensions = problem->grid.dimensions,
                                              .staggered = carrier->staggered},
                                       .now = constant_of(first ? share : 1.5 * share),
                                       .before = constant_of(first ? 0 : -0.5 * share)};
    double squares = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double inverse = inverse_spacing_of(&problem->grid, axis);
        part.by.velocity[axis] = carrier->velocity[axis];
        part.by.stride[axis] = carrier->stride[axis];
        part.by.inverse_spacing[axis] = constant_of(inverse);
        part.diffusion[axis] = constant_of(share * diffusion_number(problem, axis));
        squares += inverse * inverse;
    }
    part.relaxation = constant_of(-0.4 / squares);
    return part;
}

static void exchange(void **first, void **second)
{
    void *kept = *first;
    *first = *second;
    *second = kept;
}

static struct extent cells_of(const orch_region *region)
{
    return (struct extent){region->size[0], region->size[1], region->size[2]};
}

status scalar_advance(struct solver *solver, struct guard_slots across, struct guard_slots after,
                      orch_error *error)
{
    struct couplings *self = solver->couplings;
    if (!self || !has_scalar(self->problem))
        return STATUS_OK;
    const struct carrier *carrier = &self->carrier;
    const int parts = scalar_parts(self->problem);
    for (int axis = 0; axis < 3 && !carrier->staggered; axis++)
        TRY(wrap(self, axis,
                 (struct wrap_arguments){{carrier->velocity[axis], carrier->cover}, .layers = 1},
                 carrier->stride, error));
    self->edges.share = constant_of(1.0 / parts);
    for (int part = 0; part < parts; part++) {
        struct transport_arguments *arguments = &self->edges.part;
        TRY(scalar_wrap(self, error));
        *arguments = part_of(self, solver->step == 0 && part == 0);
        arguments->guard = part == 0 ? across : after;
        TRY(COUPLED_LAUNCH(self, TRANSPORT, cells_of(&self->box), arguments, 8, error));
        self->edges.guard = after;
        edges_set_time(self, (double)solver->step + (part + 1.0) / parts);
        TRY(COUPLED_LAUNCH(self, CROSS_EDGES, ((struct extent){self->edges.count, 1, 1}),
                           &self->edges, 8, error));
        exchange(&self->scalar.value, &self->next_value);
        exchange(&self->scalar.potential, &self->next_potential);
        self->is_wrapped = false;
    }
    return STATUS_OK;
}

static status run_errand(struct solver *solver, const orch_region *region,
                         struct errand_arguments arguments, orch_error *error)
{
    struct couplings *self = solver->couplings;
    if (!self || !has_scalar(self->problem))
        return STATUS_OK;
    const int *lower = self->box.lower;
    const int64_t first = offset_in(self->scalar.stride, (int[]){region->lower[0] - lower[0],
                                                                 region->lower[1] - lower[1],
                                                                 region->lower[2] - lower[2]});
    arguments.scalar = self->scalar;
    arguments.scalar.cells += first;
    arguments.scalar.value = value_in(self, self->scalar.value, first);
    arguments.scalar.rate = value_in(self, self->scalar.rate, first);
    arguments.scalar.potential = value_in(self, self->scalar.potential, first);
    self->is_wrapped &= arguments.errand != IMPORT_SCALAR && arguments.errand != ADD_NOISE;
    return COUPLED_LAUNCH(self, SCALAR_ERRAND, cells_of(region), &arguments, 2, error);
}

static struct errand_arguments with_view(const struct solver *solver, const orch_region *region,
                                         const void *buffer, int components, int count)
{
    const int64_t width = region->size[0];
    return (struct errand_arguments){
        .count = count,
        .view =
            (char *)buffer + (components - count) * width * (int64_t)tier_bytes(solver->setup.tier),
        .component = width,
        .row = components * width,
        .plane = components * width * region->size[1]};
}

status scalar_export(struct solver *solver, enum solver_view view, const orch_region *region,
                     void *buffer, int components, orch_error *error)
{
    if ((view != SOLVER_STATE && view != SOLVER_SHOWN) || !has_scalar(solver->setup.problem))
        return STATUS_OK;
    return run_errand(
        solver, region,
        with_view(solver, region, buffer, components, view == SOLVER_STATE ? SCALAR_COMPONENTS : 1),
        error);
}

status scalar_import(struct solver *solver, const orch_region *region, const void *buffer,
                     int components, struct guard_slots guard, orch_error *error)
{
    if (!has_scalar(solver->setup.problem))
        return STATUS_OK;
    struct errand_arguments arguments =
        with_view(solver, region, buffer, components, SCALAR_COMPONENTS);
    arguments.errand = IMPORT_SCALAR;
    arguments.guard = guard;
    return run_errand(solver, region, arguments, error);
}

/* By way of the spare array: first zeros for every component, and then the values. */
status scalar_initialise(struct solver *solver, struct guard_slots guard, orch_error *error)
{
    struct couplings *self = solver->couplings;
    if (!self || !has_scalar(self->problem))
        return STATUS_OK;
    const struct scalar_problem *scalar = &self->problem->scalar;
    struct device *device = solver->setup.device;
    const size_t bytes = (size_t)self->length * tier_bytes(self->tier);
    void *spare = value_in(self, self->next_value, -self->origin);
    struct errand_arguments arguments = {.errand = IMPORT_SCALAR,
                                         .count = SCALAR_COMPONENTS,
                                         .view = self->next_value,
                                         .row = self->scalar.stride[1],
                                         .plane = self->scalar.stride[2],
                                         .guard = guard};
    TRY(device->ops->clear(device, solver->setup.stream, spare, bytes, error));
    TRY(run_errand(solver, &self->box, arguments, error));

    void *values = couplings_sample(
        self, &(struct field_sampling){&scalar->initial, NO_AXIS, NO_AXIS, scalar->reference, 1});
    const status result =
        values ? device_upload(device, solver->setup.stream, spare, values, bytes, error)
               : OUT_OF_MEMORY(error);
    free(values);
    TRY(result);
    arguments.count = 1;
    return run_errand(solver, &self->box, arguments, error);
}

status scalar_sum_state(struct solver *solver, struct guard_entry entry, orch_error *error)
{
    const struct errand_arguments arguments = {.errand =
                                                   entry.as_stored ? ADD_AS_STORED : ADD_AS_LOADED,
                                               .count = SCALAR_COMPONENTS,
                                               .guard = entry.slots};
    return run_errand(solver, &solver->setup.box.region, arguments, error);
}

status scalar_jitter(struct solver *solver, const struct jitter_arguments *noise, orch_error *error)
{
    const struct errand_arguments arguments = {.errand = ADD_NOISE,
                                               .count = 1,
                                               .view = (void *)noise->noise,
                                               .key = ~noise->key,
                                               .guard = noise->guard};
    return run_errand(solver, &solver->setup.box.region, arguments, error);
}

status scalar_measure(struct solver *solver, orch_error *error)
{
    struct couplings *self = solver->couplings;
    const int *size = self->box.size;
    const struct row_arguments rows = {self->scalar,      self->row_figures,
                                       size[0],           size[1],
                                       size[1] * size[2], constant_of(scalar_shift(self->problem))};
    TRY(COUPLED_LAUNCH(self, MEASURE_ROWS, ((struct extent){size[1], size[2], 1}), &rows,
                       4 * size[0], error));
    self->edges.part = part_of(self, false);
    edges_set_time(self, (double)solver->step);
    return COUPLED_LAUNCH(self, MEASURE_EDGES, ((struct extent){self->edges.count, 1, 1}),
                          &self->edges, 8, error);
}

struct figure_terms scalar_terms(const struct solver *solver, int figure)
{
    const struct couplings *self = solver->couplings;
    const int64_t rows = region_rows(&self->box);
    if (figure < SCALAR_FLUXES)
        return (struct figure_terms){value_in(self, self->row_figures, figure * rows), (int)rows,
                                     figure >= SCALAR_ABOVE};
    const int *first = &self->first_link[(figure - SCALAR_FLUXES) / FLUX_KINDS],
              count = first[1] - first[0];
    const int64_t slot =
        (int64_t)FLUX_KINDS * *first + (int64_t)((figure - SCALAR_FLUXES) % FLUX_KINDS) * count;
    return (struct figure_terms){value_in(self, self->edges.fluxes, slot), count};
}
