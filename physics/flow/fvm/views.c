/* The canonical state and the views of the flow.
 *
 * The state is the velocity's components, then the upper faces of each axis with an open end, then
 * the pressure beyond the static one. Among bodies it is zero wherever the fluid has no part in a
 * value: the pressure of a dry cell, and a solid face between two solid cells. */
#include <stdio.h>

#include "physics/flow/fvm/internal.h"

/* `direction` is that of a velocity, or NO_AXIS. */
static struct component *add_component(struct state_layout *layout, int direction, const char *name)
{
    const int index = layout->count++;
    struct component *component = &layout->components[index];
    *component = (struct component){
        .compared = direction != NO_AXIS, .stagger = NO_AXIS, .upper_face = NO_COMPONENT};
    (void)snprintf(component->name, sizeof component->name, "%s", name);
    for (int axis = 0; axis < 3; axis++) {
        component->mirror[axis].partner = index;
        component->mirror[axis].sign = axis == direction ? -1 : 1;
    }
    return component;
}

void fvm_describe_state(const struct problem *problem, struct state_layout *layout)
{
    static const char *const lower[3] = {"ux", "uy", "uz"};
    static const char *const upper[3] = {"ux_upper", "uy_upper", "uz_upper"};
    const int dimensions = problem->grid.dimensions == 2 ? 2 : 3;
    *layout = (struct state_layout){0};
    for (int axis = 0; axis < dimensions; axis++)
        add_component(layout, axis, lower[axis])->stagger = axis;
    for (int axis = 0; axis < dimensions; axis++)
        if (has_open_end(problem, axis)) {
            layout->components[axis].upper_face = layout->count;
            add_component(layout, axis, upper[axis]);
        }
    add_component(layout, NO_AXIS, "p");
    couplings_describe_state(problem, layout);
}

/* Axis by axis, in the potential's array, which is free between steps. */
static status find_mean_pressure(const struct fvm *self, orch_error *error)
{
    const int *cells = self->scheme.cells.size;
    const int64_t *stride = self->scheme.stride;
    const struct constant one = constant_of(1), share = constant_of(1 / (double)self->fluid_cells);
    const struct line_sum_arguments sums[3] = {
        {self->potential,
         self->pressure,
         self->lattice.kinds,
         {1, stride[2]},
         stride[1],
         cells[1],
         one},
        {self->potential, self->potential, NULL, {1}, stride[2], cells[2], one},
        {self->mean_pressure, self->potential, NULL, {0}, 1, cells[0], share},
    };
    const struct extent lines[3] = {{cells[0], cells[2], 1}, {cells[0], 1, 1}, {MEAN_COPIES, 1, 1}};
    for (int pass = 0; pass < 3; pass += cells[2] == 1 ? 2 : 1)
        TRY(QUEUE_LAUNCH(&self->queue, self->kernels.sum_lines, lines[pass], &sums[pass],
                         sums[pass].count, error));
    return STATUS_OK;
}

status fvm_ready_state(struct fvm *self, bool with_mean, orch_error *error)
{
    if (!self->ghosts_are_set) {
        self->mean_is_found = false;
        const double time = (double)self->base.step;
        TRY(fvm_set_ghosts(self, self->velocity, time, time, error));
        TRY(couplings_set_force(&self->base, time, error));
        self->ghosts_are_set = true;
    }
    if (with_mean && !self->mean_is_found) {
        TRY(find_mean_pressure(self, error));
        self->mean_is_found = true;
    }
    return STATUS_OK;
}

static struct fvm_view_arguments view_of(const struct fvm *self, const orch_region *region)
{
    const struct queue *queue = &self->queue;
    const int64_t first = scheme_index(&self->scheme, region->lower);
    struct fvm_view_arguments arguments = {.lattice = self->lattice,
                                           .mean_pressure = self->mean_pressure,
                                           .end_axis = NO_AXIS,
                                           .viscosity = constant_of(self->scheme.viscosity),
                                           .inverse_limit = constant_of(1 / COURANT_LIMIT)};
    if (arguments.lattice.kinds)
        arguments.lattice.kinds += first;
    for (int axis = 0; axis < 3; axis++) {
        arguments.velocity[axis] = queue_offset(queue, self->velocity[axis], first);
        arguments.lattice.drag[axis] = queue_offset(queue, self->lattice.drag[axis], first);
    }
    arguments.pressure = queue_offset(queue, self->pressure, first);
    return arguments;
}

status fvm_find_least_stable(struct solver *solver, const struct search *search, int groups,
                             orch_error *error)
{
    struct fvm *self = fvm_of(solver);
    const struct fvm_search_arguments arguments = {view_of(self, &solver->setup.box.region),
                                                   *search};
    TRY(fvm_ready_state(self, false, error));
    return QUEUE_LAUNCH(&self->queue, self->loads.find_least_stable,
                        ((struct extent){SEARCH_LANES, groups, 1}), &arguments, 0, error);
}

static status export_fields(struct fvm *self, struct fvm_view_arguments arguments, int field_count,
                            const orch_region *region, void *buffer, orch_error *error)
{
    const struct queue *queue = &self->queue;
    arguments.view = buffer;
    arguments.width = region->size[0];
    arguments.height = region->size[1];
    arguments.field_count = field_count;
    TRY(fvm_ready_state(self, self->mean_pressure != NULL, error));
    return QUEUE_LAUNCH(queue, self->kernels.view_fields, extent_of(region->size), &arguments,
                        4 * field_count, error);
}

/* Between the solver's arrays and a region of the state in a buffer. */
struct transfer {
    bool exporting;
    const orch_region *region;
    const void *buffer;
    int64_t stride[3]; /* of the buffer */
};

/* Moves the points of a quantity in `part`, whose first is value `offset` of the buffer. */
static status move(const struct fvm *self, const struct transfer *transfer, int quantity,
                   const orch_region *part, int64_t offset, orch_error *error)
{
    const struct queue *queue = &self->queue;
    const bool exporting = transfer->exporting, is_velocity = quantity != PRESSURE;
    const int64_t first = scheme_index(&self->scheme, part->lower);
    void *own = queue_offset(queue, is_velocity ? self->velocity[quantity] : self->pressure, first);
    void *other = queue_offset(queue, transfer->buffer, offset);
    struct copy_arguments arguments = {.to = exporting ? other : own,
                                       .from = exporting ? own : other};
    if (!exporting)
        arguments.guard = fvm_guard(self);
    if (is_velocity) {
        arguments.drag = queue_offset(queue, self->lattice.drag[quantity], first);
        arguments.hidden =
            exporting ? NULL : queue_offset(queue, self->lattice.motion[quantity], first);
    }
    for (int axis = 0; axis < 3; axis++) {
        const int64_t stride = self->scheme.stride[axis];
        arguments.lattice_stride[axis] = stride;
        arguments.to_stride[axis] = exporting ? transfer->stride[axis] : stride;
        arguments.from_stride[axis] = exporting ? stride : transfer->stride[axis];
    }
    return QUEUE_LAUNCH(queue, self->kernels.copy_component, extent_of(part->size), &arguments, 2,
                        error);
}

/* They belong to the last cells along their axis, if the region has those. */
static status move_upper_faces(const struct fvm *self, const struct transfer *transfer, int axis,
                               int component, orch_error *error)
{
    orch_region faces = *transfer->region;
    if (faces.lower[axis] + faces.size[axis] < self->scheme.cells.size[axis])
        return STATUS_OK;
    const int64_t offset =
        (int64_t)component * faces.size[0] + (faces.size[axis] - 1) * transfer->stride[axis];
    faces.lower[axis] = self->scheme.cells.size[axis];
    faces.size[axis] = 1;
    return move(self, transfer, axis, &faces, offset, error);
}

static status move_state(struct fvm *self, struct transfer transfer, orch_error *error)
{
    const orch_region *region = transfer.region;
    const int64_t width = region->size[0];
    struct state_layout layout;
    fvm_describe_state(self->scheme.problem, &layout);
    transfer.stride[0] = 1;
    transfer.stride[1] = layout.count * width;
    transfer.stride[2] = transfer.stride[1] * region->size[1];
    if (region_cells(region) == 0)
        return STATUS_OK;

    struct device *device = self->queue.device;
    if (transfer.exporting && layout.count > self->scheme.dimensions + 1)
        TRY(device->ops->clear(
            device, self->queue.stream, queue_offset(&self->queue, transfer.buffer, 0),
            (size_t)(region_cells(region) * layout.count) * tier_bytes(self->queue.tier), error));
    for (int axis = 0; axis < self->scheme.dimensions; axis++) {
        const int upper_face = layout.components[axis].upper_face;
        TRY(move(self, &transfer, axis, region, axis * width, error));
        if (upper_face != NO_COMPONENT)
            TRY(move_upper_faces(self, &transfer, axis, upper_face, error));
    }
    const int pressure = layout.count - 1 - SCALAR_COMPONENTS * has_scalar(self->scheme.problem);
    TRY(move(self, &transfer, PRESSURE, region, pressure * width, error));
    return transfer.exporting ? scalar_export(&self->base, SOLVER_STATE, region,
                                              (void *)transfer.buffer, layout.count, error)
                              : scalar_import(&self->base, region, transfer.buffer, layout.count,
                                              fvm_guard(self), error);
}

status fvm_export_view(struct solver *solver, enum solver_view view, const orch_region *region,
                       void *buffer, orch_error *error)
{
    struct fvm *self = fvm_of(solver);
    if (view == SOLVER_STATE)
        return move_state(self, (struct transfer){true, region, buffer}, error);
    const int fields = fields_in_view(solver->setup.problem, view);
    TRY(export_fields(self, view_of(self, region), fields, region, buffer, error));
    return scalar_export(solver, view, region, buffer, fields, error);
}

status fvm_export_end(struct solver *solver, int axis, int side, const orch_region *region,
                      void *buffer, orch_error *error)
{
    struct fvm_view_arguments arguments = view_of(fvm_of(solver), region);
    arguments.end_axis = axis;
    arguments.end_side = side;
    return export_fields(fvm_of(solver), arguments, FLOW_FIELD_COUNT, region, buffer, error);
}

status fvm_import_state(struct solver *solver, const orch_region *region, const void *buffer,
                        orch_error *error)
{
    struct fvm *self = fvm_of(solver);
    self->ghosts_are_set = false;
    return move_state(self, (struct transfer){false, region, buffer}, error);
}
