#include "physics/stokes/refinement.h"

#include <stdlib.h>

#include "include/orchestrate/kernels.h"

extern const struct module stokes_residual_module;

static size_t count_values(const struct stokeslet_arguments *arrays)
{
    return (size_t)arrays->lines * (size_t)arrays->count;
}

void refinement_cost(const void *config, const orch_box *box, orch_tier tier, bool on_host,
                     orch_cost *cost)
{
    (void)box, (void)on_host;
    const struct stokes_case *stokes = config;
    const double count = stokes->count, lines = BODY_LINES * stokes->body_count;
    cost->bytes = count * ((POINT_LINES + (3 + SUM_PARTS) * lines) * (double)tier_bytes(tier) +
                           3 * PANEL_WIDTH * sizeof(float));
    /* All items read the same points, from the cache. The loose operations of df64 cost about half
     * of those that calibration times. */
    cost->values_moved = 2 * SUM_PARTS * lines;
    cost->operations = count * lines / ITEM_LINES * 56 * (tier == TIER_DF64 ? 0.5 : 1);
    cost->recorder_bytes =
        (double)cholesky_bytes(3 * stokes->count) + 4 * lines * count * sizeof(double);
}

static status add_constant(orch_instance *self, const char *name, const double *values,
                           size_t count, const void **array, orch_error *error)
{
    void *memory = NULL;
    TRY(orch_allocate(self, count, &memory, error));
    TRY(orch_upload(self, memory, values, count, error));
    *array = memory;
    return guard_add_constant(&((struct refinement *)self->content)->guard, name, memory,
                              count * tier_bytes(self->tier), error);
}

status refinement_create(orch_instance *self, orch_error *error)
{
    const struct stokes_case *stokes = self->config;
    struct device *device = self->device;
    struct refinement *own = self->content = calloc(1, sizeof *own);
    if (!own)
        return OUT_OF_MEMORY(error);
    self->bits_vary = true; /* LAPACK's depend on the host's processor */
    struct stokeslet_arguments *arrays = &own->arrays;
    *arrays = (struct stokeslet_arguments){.count = stokes->count,
                                           .lines = BODY_LINES * stokes->body_count};
    const size_t values = count_values(arrays);
    if (!(own->wanted = calloc(3 * values, sizeof(double))))
        return OUT_OF_MEMORY(error);
    own->forces = own->wanted + values;
    own->residual = own->forces + values;

    TRY(device->ops->find_kernel(device, &stokes_residual_module, self->tier, "induce_velocities",
                                 &own->induce, error));
    TRY(device->ops->find_kernel(device, &stokes_residual_module, self->tier, "subtract_induced",
                                 &own->subtract, error));
    TRY(device->ops->find_kernel(device, &stokes_residual_module, self->tier, "correct_forces",
                                 &own->correct, error));
    if (self->guarded)
        TRY(guard_open(&own->guard, device, self->stream, self->tier, stokes->count, error));
    arrays->guard = guard_slots_for(&own->guard, 0, 0);
    stokes_points(stokes, own->wanted);
    TRY(add_constant(self, "points", own->wanted, POINT_LINES * (size_t)stokes->count,
                     &arrays->points, error));
    stokes_wanted_velocities(stokes, own->wanted);
    TRY(add_constant(self, "velocities", own->wanted, values, &arrays->wanted, error));
    TRY(orch_allocate(self, values, &arrays->forces, error));
    TRY(orch_allocate(self, values, &arrays->change, error));
    return orch_allocate(self, SUM_PARTS * values, &arrays->induced, error);
}

/* Queued work may still use the guard. If the wait fails, none will ever run. */
void refinement_destroy(orch_instance *self)
{
    struct refinement *own = self->content;
    struct device *device = self->device;
    (void)device->ops->wait_stream(device, self->stream, &(orch_error){0});
    guard_close(&own->guard);
    free(own->wanted);
    free(own);
}

static status sum_forces(struct refinement *own, struct guard_entry entry, orch_error *error)
{
    const struct value_span span = {own->arrays.forces, (int64_t)count_values(&own->arrays)};
    return guard_add_spans(&own->guard, entry, &span, 1, false, error);
}

/* Before and after the forces are replaced, unless that stands for a fault. */
static status note_change(orch_instance *self, bool as_stored, orch_error *error)
{
    struct refinement *own = self->content;
    own->is_measured = false;
    return self->injecting
               ? STATUS_OK
               : sum_forces(own, (struct guard_entry){own->arrays.guard, as_stored}, error);
}

status refinement_guard(orch_instance *self, uint64_t *sums, orch_error *error)
{
    struct refinement *own = self->content;
    struct guard_entry entry;
    TRY(guard_begin_audit(&own->guard, &entry, error));
    TRY(sum_forces(own, entry, error));
    if (own->guard.device->capabilities.is_host)
        guard_match_audit(&own->guard, self->step);
    return guard_end_audit(&own->guard, sums, error);
}

bool refinement_constant(orch_instance *self, int index, orch_constant *constant)
{
    const struct guard_sums *guard = &((const struct refinement *)self->content)->guard;
    if (index < guard->constant_count)
        *constant = (orch_constant){guard->constants[index].name, guard->constants[index].memory,
                                    guard->constants[index].bytes};
    return index < guard->constant_count;
}

status refinement_initialise(orch_instance *self, orch_error *error)
{
    const struct stokeslet_arguments *arrays = &((const struct refinement *)self->content)->arrays;
    struct device *device = self->device;
    TRY(note_change(self, false, error));
    return device->ops->clear(device, self->stream, arrays->forces,
                              count_values(arrays) * tier_bytes(self->tier), error);
}

static status copy_forces(orch_instance *self, const orch_region *region, char *values,
                          bool exporting, orch_error *error)
{
    const struct stokeslet_arguments *arrays = &((const struct refinement *)self->content)->arrays;
    struct device *device = self->device;
    const size_t bytes = tier_bytes(self->tier), width = (size_t)region->size[0] * bytes;
    for (size_t line = 0; line < (size_t)arrays->lines; line++, values += width) {
        char *own = (char *)arrays->forces +
                    (line * (size_t)arrays->count + (size_t)region->lower[0]) * bytes;
        TRY(device->ops->copy(device, self->stream, COPY_ON_DEVICE, exporting ? values : own,
                              exporting ? own : values, width, error));
    }
    return STATUS_OK;
}

status refinement_export(orch_instance *self, const orch_region *region, void *values,
                         orch_error *error)
{
    return copy_forces(self, region, values, true, error);
}

status refinement_import(orch_instance *self, const orch_region *region, const void *values,
                         orch_error *error)
{
    TRY(note_change(self, false, error));
    TRY(copy_forces(self, region, (char *)values, false, error));
    return note_change(self, true, error);
}

status refinement_perturb(orch_instance *self, uint64_t seed, orch_error *error)
{
    const struct refinement *own = self->content;
    const size_t bytes = count_values(&own->arrays) * tier_bytes(self->tier);
    TRY(note_change(self, false, error));
    TRY(device_download(self->device, self->stream, own->forces, own->arrays.forces, bytes, error));
    orch_perturb_array(self, own->forces, seed);
    TRY(device_upload(self->device, self->stream, own->arrays.forces, own->forces, bytes, error));
    return note_change(self, true, error);
}

status refinement_measure(orch_instance *self, orch_error *error)
{
    struct refinement *own = self->content;
    const struct stokeslet_arguments *arrays = &own->arrays;
    struct device *device = self->device;
    if (own->is_measured)
        return STATUS_OK;
    const struct extent sums = {arrays->count, SUM_PARTS, arrays->lines / ITEM_LINES},
                        lines = {arrays->count, arrays->lines, 1};
    TRY(DEVICE_LAUNCH(device, self->stream, own->induce, sums, arrays, arrays->count, error));
    TRY(DEVICE_LAUNCH(device, self->stream, own->subtract, lines, arrays, SUM_PARTS, error));
    TRY(orch_download(self, arrays->forces, own->forces, count_values(arrays), error));
    TRY(orch_download(self, arrays->change, own->residual, count_values(arrays), error));
    own->is_measured = true;
    return STATUS_OK;
}

/* An instance that is only timed leaves the host's part out, which is the same for every device. */
status refinement_advance(orch_instance *self, int64_t steps, orch_error *error)
{
    struct refinement *own = self->content;
    const struct stokeslet_arguments *arrays = &own->arrays;
    struct device *device = self->device;
    const struct extent lines = {arrays->count, arrays->lines, 1};
    for (int64_t step = 0; step < steps; step++) {
        TRY(refinement_measure(self, error));
        own->is_measured = false;
        if (self->trial)
            continue;
        TRY(factor_solve(self, own->residual, error));
        TRY(orch_upload(self, arrays->change, own->residual, count_values(arrays), error));
        TRY(DEVICE_LAUNCH(device, self->stream, own->correct, lines, arrays, 2, error));
    }
    return STATUS_OK;
}
