/* No vendor library speaks df64, so that tier solves in f32 and refines. */
#include "physics/flow/fvm/elliptic.h"

#include <stdlib.h>

#include "physics/flow/fvm/direct.h"
#include "physics/flow/fvm/layers.h"
#include "physics/flow/fvm/modules.h"

/* Each pass gains five to seven digits. A fixed count needs no wait for the device, and gives the
 * same bits everywhere. */
enum { REFINEMENT_PASSES = 3 };

struct elliptic {
    struct elliptic_setup setup;
    struct queue queue;
    struct direct direct;

    /* For df64. */
    struct refine_arguments refinement;
    const struct kernel *form_residual, *add_correction;
    struct layer_kernels layers;
};

/* The workspace holds the direct solver's, then the correction, then a copy of the source. */
struct refinement_offsets {
    size_t correction, source, end;
};

static struct elliptic_setup direct_setup(const struct elliptic_setup *setup)
{
    struct elliptic_setup direct = *setup;
    if (setup->tier == TIER_DF64)
        direct.tier = TIER_F32;
    return direct;
}

static size_t aligned(size_t bytes)
{
    return (bytes + 255) / 256 * 256;
}

static struct refinement_offsets offsets_of(const struct elliptic_setup *setup,
                                            const struct capabilities *capabilities)
{
    const struct elliptic_setup direct = direct_setup(setup);
    const size_t count =
        setup->tier == TIER_DF64 ? (size_t)setup->plane_stride * (size_t)setup->lines[2].size : 0;
    const size_t correction = aligned(direct_workspace_bytes(&direct, capabilities));
    const size_t source = correction + aligned(count * sizeof(float));
    return (struct refinement_offsets){correction, source, source + count * tier_bytes(TIER_DF64)};
}

size_t elliptic_workspace_bytes(const struct elliptic_setup *setup,
                                const struct capabilities *capabilities)
{
    return offsets_of(setup, capabilities).end;
}

size_t elliptic_private_bytes(const struct elliptic_setup *setup)
{
    const struct elliptic_setup direct = direct_setup(setup);
    return direct_private_bytes(&direct);
}

static bool is_used(const struct line *line)
{
    return line->size > 1 || line->ends[0] != END_PERIODIC;
}

static status prepare_refinement(struct elliptic *self, orch_error *error)
{
    const struct elliptic_setup *setup = &self->setup;
    const struct refinement_offsets offsets = offsets_of(setup, &setup->device->capabilities);
    const int64_t strides[3] = {1, setup->row_stride, setup->plane_stride};
    self->refinement.correction = (float *)((char *)setup->workspace + offsets.correction);
    self->refinement.source = (char *)setup->workspace + offsets.source;
    for (int axis = 0; axis < 3; axis++) {
        self->refinement.stride[axis] = strides[axis];
        self->refinement.used[axis] = is_used(&setup->lines[axis]);
        self->refinement.weights[axis] = constant_of(setup->weights[axis]);
    }
    const struct queue *queue = &self->queue;
    TRY(queue_find(queue, &fvm_refine_module, "form_residual", &self->form_residual, error));
    TRY(queue_find(queue, &fvm_refine_module, "add_correction", &self->add_correction, error));
    return layers_find_kernels(queue, &self->layers, error);
}

static status prepare(struct elliptic *self, orch_error *error)
{
    struct elliptic_setup *setup = &self->setup;
    if (!setup->workspace)
        TRY(queue_allocate(&self->queue,
                           elliptic_workspace_bytes(setup, &setup->device->capabilities),
                           &setup->workspace, error));
    const struct elliptic_setup direct = direct_setup(setup);
    TRY(direct_open(&self->direct, &direct, error));
    return setup->tier == TIER_DF64 ? prepare_refinement(self, error) : STATUS_OK;
}

status elliptic_create(const struct elliptic_setup *setup, struct elliptic **elliptic,
                       orch_error *error)
{
    struct elliptic *self = malloc(sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self =
        (struct elliptic){.setup = *setup, .queue = {setup->device, setup->stream, setup->tier}};
    const status result = prepare(self, error);
    if (result == STATUS_OK)
        *elliptic = self;
    else
        elliptic_destroy(self);
    return result;
}

void elliptic_destroy(struct elliptic *elliptic)
{
    if (!elliptic)
        return;
    direct_close(&elliptic->direct);
    queue_release(&elliptic->queue);
    free(elliptic);
}

enum fvm_transform elliptic_transform(const struct elliptic *elliptic)
{
    return elliptic->direct.transform;
}

static status set_ghosts(const struct elliptic *self, const orch_region *points, void *values,
                         orch_error *error)
{
    struct layers layers[3];
    for (int axis = 0; axis < 3; axis++) {
        layers[axis] = layers_across(axis, self->refinement.stride, points);
        for (int side = 0; side < 2 && self->refinement.used[axis]; side++)
            layers_add_ghost(&layers[axis], values, &self->setup.lines[axis], side);
    }
    return layers_set_ends(layers, 3, &self->queue, &self->layers, error);
}

static status refine(const struct elliptic *self, double shift, void *values, orch_error *error)
{
    const struct line *lines = self->setup.lines;
    const orch_region points = {.size = {lines[0].size, lines[1].size, lines[2].size}};
    const struct extent extent = extent_of(points.size);
    struct refine_arguments arguments = self->refinement;
    arguments.solution = values;
    arguments.shift = constant_of(shift);
    for (int pass = 0; pass < REFINEMENT_PASSES; pass++) {
        arguments.first_pass = pass == 0;
        if (pass > 0)
            TRY(set_ghosts(self, &points, values, error));
        TRY(QUEUE_LAUNCH(&self->queue, self->form_residual, extent, &arguments, GRID_COST, error));
        TRY(direct_solve(&self->direct, shift, arguments.correction, error));
        TRY(QUEUE_LAUNCH(&self->queue, self->add_correction, extent, &arguments, GRID_COST, error));
    }
    return STATUS_OK;
}

status elliptic_solve(struct elliptic *elliptic, double shift, void *values, orch_error *error)
{
    if (elliptic->setup.tier == TIER_DF64)
        return refine(elliptic, shift, values, error);
    return direct_solve(&elliptic->direct, shift, values, error);
}
