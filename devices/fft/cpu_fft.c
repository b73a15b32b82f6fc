/* Transforms on a CPU: FFTW's complex DFT, tile by tile. Plans are made without timing and for one
 * thread, and the device's team shares out the tiles, so the bits owe nothing to the machine's load
 * or to the number of threads. */
#include <fftw3.h>
#include <stdlib.h>

#include "devices/fft/fft.h"
#include "devices/fft/planner.h"
#include "devices/fft/tile.h"
#include "support/common.h"

enum { PLANES_TO_BALANCE = 4 }; /* for each thread */

struct axis_plan {
    int length; /* of the DFT */
    void *plan; /* an fftw_plan or an fftwf_plan; NULL on an axis of one point */
    struct mixing *before[2], *after[2]; /* by direction */
};

struct cpu_fft {
    struct fft base;
    struct device *device;
    struct stream *stream;
    struct fft_shape shape;
    struct axis_plan axes[3];
    size_t tile_bytes;
    char *tiles; /* two for each thread */
};

/* Over one axis, or over x and then y of each plane while it is in the cache. */
struct pass {
    const struct cpu_fft *fft;
    enum fft_direction direction;
    int axis;
    bool by_planes;
    char *values;
};

static ptrdiff_t value_bytes(const struct cpu_fft *self)
{
    return self->shape.doubles ? sizeof(double) : sizeof(float);
}

static int tile_lines(const struct cpu_fft *self)
{
    return (int)(TILE_ENTRY_BYTES / value_bytes(self));
}

static void transform_tile(const struct pass *pass, const struct loose_lines *lines, char *tiles)
{
    const struct cpu_fft *self = pass->fft;
    const struct axis_plan *axis = &self->axes[pass->axis];
    const bool doubles = self->shape.doubles;
    const bool direct = lines->count == tile_lines(self) && lines->line_stride == value_bytes(self);
    const struct entries array = {lines->first, lines->point_stride};
    const struct entries input = {tiles, TILE_ENTRY_BYTES};
    const struct entries output = {tiles + self->tile_bytes, TILE_ENTRY_BYTES};

    if (!direct)
        tile_gather(doubles, lines, output.first);
    tile_mix(doubles, axis->before[pass->direction], axis->length, direct ? array : output, input);
    if (doubles)
        fftw_execute_dft(axis->plan, (fftw_complex *)input.first, (fftw_complex *)output.first);
    else
        fftwf_execute_dft(axis->plan, (fftwf_complex *)input.first, (fftwf_complex *)output.first);
    tile_mix(doubles, axis->after[pass->direction], lines->points, output, direct ? array : input);
    if (!direct)
        tile_scatter(doubles, lines, input.first);
}

/* Part `part` of `parts`, with the tiles in the order of memory. */
static void transform_part(const struct pass *pass, int part, int parts, char *tiles)
{
    const struct cpu_fft *self = pass->fft;
    const struct line_bundle bundle = fft_shape_bundle(&self->shape, pass->axis);
    const int width = tile_lines(self), across = (bundle.inner_count + width - 1) / width;
    const int64_t count = (int64_t)across * (bundle.count / bundle.inner_count);
    const ptrdiff_t bytes = value_bytes(self);
    if (!self->axes[pass->axis].plan)
        return;

    for (int64_t tile = count * part / parts; tile < count * (part + 1) / parts; tile++) {
        const int inner = (int)(tile % across) * width;
        const struct loose_lines lines = {
            .first = pass->values +
                     (inner * bundle.inner_stride + tile / across * bundle.outer_stride) * bytes,
            .line_stride = bundle.inner_stride * bytes,
            .point_stride = bundle.point_stride * bytes,
            .count = MIN(width, bundle.inner_count - inner),
            .points = self->shape.lines[pass->axis].size,
        };
        transform_tile(pass, &lines, tiles);
    }
}

/* Item y of the launch is one thread's share of the work. */
static void transform_shares(const void *arguments, const struct launch_window *window)
{
    struct pass pass = *(const struct pass *)arguments;
    const struct cpu_fft *self = pass.fft;
    const int shares = self->device->threads;
    const int64_t planes = self->shape.lines[2].size;
    char *tiles = self->tiles + 2 * self->tile_bytes * window->begin.y;
    if (!pass.by_planes) {
        for (int share = window->begin.y; share < window->end.y; share++)
            transform_part(&pass, share, shares, tiles);
        return;
    }
    for (int64_t plane = planes * window->begin.y / shares; plane < planes * window->end.y / shares;
         plane++)
        for (pass.axis = 0; pass.axis < 2; pass.axis++)
            transform_part(&pass, (int)plane, (int)planes, tiles);
}

static status cpu_fft_transform(struct fft *fft, enum fft_direction direction, void *values,
                                orch_error *error)
{
    static const struct cpu_kernel kernel = {"transform_shares", transform_shares};
    const struct cpu_fft *self = (const struct cpu_fft *)fft;
    const struct line *lines = self->shape.lines;
    const struct extent shares = {1, self->device->threads, 1};
    const double work = 2.0 * lines[0].size * lines[1].size * lines[2].size / shares.y;
    const bool by_planes = lines[2].size >= PLANES_TO_BALANCE * shares.y;
    for (int axis = by_planes; axis < 3; axis++) {
        const struct pass pass = {self, direction, axis, by_planes && axis == 1, values};
        if (pass.by_planes || self->axes[axis].plan)
            TRY(DEVICE_LAUNCH(self->device, self->stream, (const struct kernel *)&kernel, shares,
                              &pass, (int)MIN(work, 1e9), error));
    }
    return STATUS_OK;
}

static void cpu_fft_close(struct fft *fft)
{
    struct cpu_fft *self = (struct cpu_fft *)fft;
    if (!self)
        return;
    for (int axis = 0; axis < 3; axis++) {
        planner_destroy_plan(self->shape.doubles, self->axes[axis].plan);
        free(self->axes[axis].before[0]);
    }
    free(self->tiles);
    free(self);
}

static void *plan_tile(const struct cpu_fft *self, int length)
{
    const int pairs = tile_lines(self) / 2;
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    void *input = self->tiles, *output = self->tiles + self->tile_bytes, *plan;
    if (!planner_borrow(self->shape.doubles, 1))
        return NULL;
    if (self->shape.doubles)
        plan = fftw_plan_many_dft(1, &length, pairs, input, NULL, pairs, 1, output, NULL, pairs, 1,
                                  FFTW_FORWARD, flags);
    else
        plan = fftwf_plan_many_dft(1, &length, pairs, input, NULL, pairs, 1, output, NULL, pairs, 1,
                                   FFTW_FORWARD, flags);
    planner_give_back();
    return plan;
}

static bool plan_axis(const struct cpu_fft *self, const struct line *line, struct axis_plan *axis)
{
    const size_t each = (size_t)axis->length + (size_t)line->size;
    struct mixing *mixings = malloc(2 * each * sizeof *mixings);
    if (!mixings)
        return false;
    for (int direction = 0; direction < 2; direction++) {
        axis->before[direction] = mixings + direction * each;
        axis->after[direction] = axis->before[direction] + axis->length;
        basis_mixings(line, (enum fft_direction)direction, axis->before[direction],
                      axis->after[direction]);
    }
    axis->plan = plan_tile(self, axis->length);
    return axis->plan != NULL;
}

static bool plan_axes(struct cpu_fft *self)
{
    for (int axis = 0; axis < 3; axis++) {
        self->axes[axis].length = basis_dft_length(&self->shape.lines[axis]);
        self->tile_bytes =
            MAX(self->tile_bytes, (size_t)self->axes[axis].length * TILE_ENTRY_BYTES);
    }
    self->tiles = aligned_alloc(TILE_ENTRY_BYTES, 2 * self->tile_bytes * self->device->threads);
    if (!self->tiles)
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (self->shape.lines[axis].size > 1 &&
            !plan_axis(self, &self->shape.lines[axis], &self->axes[axis]))
            return false;
    return true;
}

static status cpu_fft_open(struct device *device, struct stream *stream,
                           const struct fft_shape *shape, void *workspace, struct fft **fft,
                           orch_error *error)
{
    (void)workspace;
    struct cpu_fft *self = malloc(sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self = (struct cpu_fft){.device = device, .stream = stream, .shape = *shape};
    if (!plan_axes(self)) {
        cpu_fft_close(&self->base);
        return OUT_OF_MEMORY(error);
    }
    *fft = &self->base;
    return STATUS_OK;
}

const struct fft_ops cpu_fft_ops = {
    .open = cpu_fft_open,
    .close = cpu_fft_close,
    .transform = cpu_fft_transform,
};
