/* Transforms on a GPU, through cuFFT: its real transform where every axis is periodic, and
 * otherwise its complex DFT, axis by axis, with a mixing kernel before, between and after. */
#include <cufft.h>
#include <stdlib.h>

#include "devices/cuda/cuda_device.h"
#include "devices/cuda/library.h"
#include "devices/fft/fft.h"
#include "support/common.h"

extern const struct module fft_mix_module;

// clang-format off
#define CUFFT_FUNCTIONS(X)                                                                         \
    X(cufftCreate) X(cufftDestroy) X(cufftMakePlanMany64) X(cufftSetStream)                        \
    X(cufftSetAutoAllocation) X(cufftSetWorkArea)                                                  \
    X(cufftExecC2C) X(cufftExecR2C) X(cufftExecC2R) X(cufftExecZ2Z) X(cufftExecD2Z) X(cufftExecZ2D)
#define AS_MEMBER(name) __typeof__(name) *(name);
#define AS_SYMBOL(name) {#name, offsetof(struct cufft, name)},
// clang-format on

struct cufft {
    CUFFT_FUNCTIONS(AS_MEMBER)
};

struct cufft_plan {
    bool exists;
    cufftHandle handle;
    void *own_area; /* if the shared work area is too small */
};

struct cuda_fft {
    struct fft base;
    struct device *device;
    struct stream *stream;
    struct fft_shape shape;
    struct cufft cufft;
    struct cufft_plan plans[3]; /* by direction for the half spectrum, and otherwise by axis */

    int axes[3], axis_count; /* those of more than one point */
    char *workspace;
    void *mixings[3][2]; /* by axis and direction: those before the DFT, then those after */
    const struct kernel *mix_before, *mix_between, *mix_after;
};

static status check(cufftResult result, const char *action, orch_error *error)
{
    if (result == CUFFT_SUCCESS)
        return STATUS_OK;
    if (result == CUFFT_ALLOC_FAILED)
        return FAIL(error, STATUS_BAD_INPUT, "the card has too little memory for cuFFT to %s",
                    action);
    return FAIL(error, STATUS_SYSTEM_FAILED, "cuFFT failed to %s (result %d)", action, (int)result);
}

/* cuFFT has no word for a lost card, so the device is asked first. */
static status note_queued(struct cuda_fft *self, cufftResult result, orch_error *error)
{
    TRY(cuda_note_queued(self->device, self->stream, error));
    return check(result, "run a transform", error);
}

/* As cufftMakePlanMany64 takes it: the slowest axis first, and strides in each side's values. */
struct cufft_layout {
    int rank;
    long long sizes[3], input[3], output[3];
    long long stride, input_distance, output_distance, batch;
    cufftType type;
    void *work_area;
};

static status give_work_area(struct cuda_fft *self, struct cufft_plan *plan, void *area,
                             size_t bytes, orch_error *error)
{
    if (fft_staging_bytes(&self->shape) + bytes >
        fft_workspace_bytes(&self->shape, &self->device->capabilities)) {
        TRY(self->device->ops->allocate(self->device, bytes, &plan->own_area, error));
        area = plan->own_area;
    }
    TRY(cuda_enter(self->device, error));
    return check(self->cufft.cufftSetWorkArea(plan->handle, area), "take a work area", error);
}

static status make_plan(struct cuda_fft *self, struct cufft_layout *layout, struct cufft_plan *plan,
                        orch_error *error)
{
    size_t work_bytes = 0;
    TRY(cuda_enter(self->device, error));
    TRY(check(self->cufft.cufftCreate(&plan->handle), "start", error));
    plan->exists = true;
    TRY(check(self->cufft.cufftSetAutoAllocation(plan->handle, 0), "start", error));
    TRY(check(self->cufft.cufftMakePlanMany64(
                  plan->handle, layout->rank, layout->sizes, layout->input, layout->stride,
                  layout->input_distance, layout->output, layout->stride, layout->output_distance,
                  layout->type, layout->batch, &work_bytes),
              "make a plan", error));
    TRY(give_work_area(self, plan, layout->work_area, work_bytes, error));
    return check(self->cufft.cufftSetStream(plan->handle, cuda_stream_handle(self->stream)),
                 "take a stream", error);
}

static status plan_half_spectrum(struct cuda_fft *self, enum fft_direction direction,
                                 orch_error *error)
{
    const struct fft_shape *shape = &self->shape;
    const bool forward = direction == FFT_TO_WAVES;
    const cufftType types[2][2] = {{CUFFT_C2R, CUFFT_R2C}, {CUFFT_Z2D, CUFFT_D2Z}};
    const long long room[3] = {shape->row_stride, shape->plane_stride / shape->row_stride,
                               shape->lines[2].size};
    struct cufft_layout layout = {.rank = shape->lines[2].size > 1 ? 3 : 2,
                                  .stride = 1,
                                  .input_distance = 1,
                                  .output_distance = 1,
                                  .batch = 1,
                                  .type = types[shape->doubles][forward],
                                  .work_area = self->workspace};
    for (int axis = 0; axis < layout.rank; axis++) {
        const int slot = layout.rank - 1 - axis;
        layout.sizes[slot] = shape->lines[axis].size;
        layout.input[slot] = axis == 0 && !forward ? room[0] / 2 : room[axis];
        layout.output[slot] = axis == 0 && forward ? room[0] / 2 : room[axis];
        layout.input_distance *= layout.input[slot];
        layout.output_distance *= layout.output[slot];
    }
    return make_plan(self, &layout, &self->plans[direction], error);
}

/* The axes take turns: while one half of the workspace is staging, the other is cuFFT's. */
static void *workspace_half(const struct cuda_fft *self, int turn)
{
    return self->workspace + (size_t)(turn % 2) * fft_staging_bytes(&self->shape);
}

/* The staging array runs the same way as the values, so that both sides of a mixing coalesce. */
static struct mix_arguments staging_of(const struct cuda_fft *self, int turn)
{
    const int axis = self->axes[turn];
    const struct line_bundle lines = fft_shape_bundle(&self->shape, axis);
    const int pairs = (lines.count + 1) / 2;
    const bool along = axis == 0 || pairs == 1;
    return (struct mix_arguments){
        .staging = workspace_half(self, turn),
        .lines = lines,
        .pair_stride = along ? basis_dft_length(&self->shape.lines[axis]) : 1,
        .entry_stride = along ? 1 : pairs,
    };
}

static status upload_mixings(struct cuda_fft *self, int axis, enum fft_direction direction,
                             orch_error *error)
{
    const struct line *line = &self->shape.lines[axis];
    const int length = basis_dft_length(line);
    const size_t bytes = ((size_t)length + (size_t)line->size) * sizeof(struct mixing);
    void **on_device = &self->mixings[axis][direction];
    TRY(self->device->ops->allocate(self->device, bytes, on_device, error));

    struct mixing *mixings = malloc(bytes);
    if (!mixings)
        return OUT_OF_MEMORY(error);
    basis_mixings(line, direction, mixings, mixings + length);
    const status result =
        device_upload(self->device, self->stream, *on_device, mixings, bytes, error);
    free(mixings);
    return result;
}

static status plan_axis(struct cuda_fft *self, int axis, orch_error *error)
{
    const int turn = self->axis_count++;
    self->axes[turn] = axis;
    const struct mix_arguments staging = staging_of(self, turn);
    const int length = basis_dft_length(&self->shape.lines[axis]);
    struct cufft_layout layout = {.rank = 1,
                                  .sizes = {length},
                                  .input = {length},
                                  .output = {length},
                                  .stride = staging.entry_stride,
                                  .input_distance = staging.pair_stride,
                                  .output_distance = staging.pair_stride,
                                  .batch = (staging.lines.count + 1) / 2,
                                  .type = self->shape.doubles ? CUFFT_Z2Z : CUFFT_C2C,
                                  .work_area = workspace_half(self, turn + 1)};
    TRY(make_plan(self, &layout, &self->plans[axis], error));
    TRY(upload_mixings(self, axis, FFT_TO_WAVES, error));
    return upload_mixings(self, axis, FFT_TO_POINTS, error);
}

static status prepare(struct cuda_fft *self, orch_error *error)
{
    static const struct library_symbol symbols[] = {CUFFT_FUNCTIONS(AS_SYMBOL)};
    TRY(cuda_library_load(LIBRARY_CUFFT, symbols, COUNT_OF(symbols), &self->cufft, error));
    if (self->base.half_spectrum) {
        TRY(plan_half_spectrum(self, FFT_TO_WAVES, error));
        return plan_half_spectrum(self, FFT_TO_POINTS, error);
    }

    struct device *device = self->device;
    const orch_tier tier = self->shape.doubles ? TIER_F64 : TIER_F32;
    TRY(device->ops->find_kernel(device, &fft_mix_module, tier, "mix_before", &self->mix_before,
                                 error));
    TRY(device->ops->find_kernel(device, &fft_mix_module, tier, "mix_between", &self->mix_between,
                                 error));
    TRY(device->ops->find_kernel(device, &fft_mix_module, tier, "mix_after", &self->mix_after,
                                 error));
    for (int axis = 0; axis < 3; axis++)
        if (self->shape.lines[axis].size > 1)
            TRY(plan_axis(self, axis, error));
    return STATUS_OK;
}

static void cuda_fft_close(struct fft *fft)
{
    struct cuda_fft *self = (struct cuda_fft *)fft;
    if (!self)
        return;
    orch_error ignored;
    cuda_take_turn();
    const bool alive = cuda_settle(self->device, &ignored) == STATUS_OK &&
                       cuda_enter(self->device, &ignored) == STATUS_OK;
    for (int index = 0; index < 3; index++)
        if (alive && self->plans[index].exists)
            self->cufft.cufftDestroy(self->plans[index].handle);
    cuda_end_turn();
    for (int index = 0; index < 3; index++) {
        self->device->ops->release(self->device, self->plans[index].own_area);
        for (int direction = 0; direction < 2; direction++)
            self->device->ops->release(self->device, self->mixings[index][direction]);
    }
    free(self);
}

static status cuda_fft_open(struct device *device, struct stream *stream,
                            const struct fft_shape *shape, void *workspace, struct fft **fft,
                            orch_error *error)
{
    struct cuda_fft *self = malloc(sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self = (struct cuda_fft){.base.half_spectrum = fft_shape_suits_half_spectrum(shape),
                              .device = device,
                              .stream = stream,
                              .shape = *shape,
                              .workspace = workspace};
    cuda_take_turn();
    const status result = prepare(self, error);
    cuda_end_turn();
    if (result == STATUS_OK)
        *fft = &self->base;
    else
        cuda_fft_close(&self->base);
    return result;
}

static status transform_periodic(struct cuda_fft *self, enum fft_direction direction, void *values,
                                 orch_error *error)
{
    const struct cufft *cufft = &self->cufft;
    const cufftHandle plan = self->plans[direction].handle;
    cufftResult result;
    TRY(cuda_enter(self->device, error));
    cuda_take_turn();
    if (direction == FFT_TO_WAVES)
        result = self->shape.doubles ? cufft->cufftExecD2Z(plan, values, values)
                                     : cufft->cufftExecR2C(plan, values, values);
    else
        result = self->shape.doubles ? cufft->cufftExecZ2D(plan, values, values)
                                     : cufft->cufftExecC2R(plan, values, values);
    cuda_end_turn();
    return note_queued(self, result, error);
}

static struct extent mixing_extent(const struct mix_arguments *mixing, int outputs)
{
    const int pairs = (mixing->lines.count + 1) / 2;
    return mixing->entry_stride == 1 ? (struct extent){outputs, pairs, 1}
                                     : (struct extent){pairs, outputs, 1};
}

/* The later axis is y or z, so the inner axis of its lines is x. */
static struct remix_arguments remixing(const struct mix_arguments *last, int last_axis,
                                       const struct mix_arguments *next, int next_axis)
{
    int weights[3] = {0};
    weights[last_axis == 0 ? 1 : 0] = 1;
    weights[last_axis == 2 ? 1 : 2] = last->lines.inner_count;
    return (struct remix_arguments){
        .last = *last,
        .next = *next,
        .line_weights = {weights[0], weights[next_axis == 2 ? 1 : 2], weights[next_axis]},
        .last_is_inner = last_axis == 0,
    };
}

static status run_dft(struct cuda_fft *self, int axis, void *staging, orch_error *error)
{
    const cufftHandle plan = self->plans[axis].handle;
    TRY(cuda_enter(self->device, error));
    cuda_take_turn();
    const cufftResult result =
        self->shape.doubles ? self->cufft.cufftExecZ2Z(plan, staging, staging, CUFFT_FORWARD)
                            : self->cufft.cufftExecC2C(plan, staging, staging, CUFFT_FORWARD);
    cuda_end_turn();
    return note_queued(self, result, error);
}

static status transform_axes(struct cuda_fft *self, enum fft_direction direction, void *values,
                             orch_error *error)
{
    struct mix_arguments last = {0};
    for (int turn = 0; turn < self->axis_count; turn++) {
        const int axis = self->axes[turn], length = basis_dft_length(&self->shape.lines[axis]);
        struct mix_arguments next = staging_of(self, turn);
        next.values = values;
        next.mixings = self->mixings[axis][direction];
        const struct extent extent = mixing_extent(&next, length);
        if (turn == 0) {
            TRY(DEVICE_LAUNCH(self->device, self->stream, self->mix_before, extent, &next, 4,
                              error));
        } else {
            const struct remix_arguments both = remixing(&last, self->axes[turn - 1], &next, axis);
            TRY(DEVICE_LAUNCH(self->device, self->stream, self->mix_between, extent, &both, 8,
                              error));
        }
        TRY(run_dft(self, axis, next.staging, error));
        last = next;
        last.mixings += length;
    }
    const int points = self->shape.lines[self->axes[self->axis_count - 1]].size;
    return DEVICE_LAUNCH(self->device, self->stream, self->mix_after, mixing_extent(&last, points),
                         &last, 4, error);
}

static status cuda_fft_transform(struct fft *fft, enum fft_direction direction, void *values,
                                 orch_error *error)
{
    struct cuda_fft *self = (struct cuda_fft *)fft;
    if (fft->half_spectrum)
        return transform_periodic(self, direction, values, error);
    return self->axis_count ? transform_axes(self, direction, values, error) : STATUS_OK;
}

const struct fft_ops cuda_fft_ops = {
    .open = cuda_fft_open,
    .close = cuda_fft_close,
    .transform = cuda_fft_transform,
};
