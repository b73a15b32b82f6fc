/* cuFFT: unnormalised, last axis fastest, half spectra, padded rows in place, and a C2R that
 * destroys its input. It computes in double precision and rounds the results. */
#include <cufft.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpusim/driver/execute.h"
#include "tests/gpusim/driver/graphs.h"
#include "tests/gpusim/driver/memory.h"
#include "tests/gpusim/libraries/dft.h"

enum { AXES = 4, LAST = AXES - 1 }; /* the batch, then three of space, of which some may be 1 */

/* The input or the output. */
struct array {
    uint64_t address;
    bool real;
    size_t size[AXES], stride[AXES]; /* strides in its own elements */
};

struct transform {
    size_t size[AXES];
    struct array input, output;
    size_t word_bytes;
    int sign;
    CUdeviceptr work_area;
    size_t work_bytes;
};

struct plan {
    struct handle handle;
    cufftHandle number;
    CUstream stream;
    cufftType type;   /* 0 until it is made */
    bool basic;       /* no layout was given, so it depends on whether a call is in place */
    bool brings_area; /* the caller does */
    struct transform transform;
    CUdeviceptr own_area;
};

#define EACH_INDEX(at, size)                                                                       \
    for (size_t at[AXES] = {0}; (at)[0] < (size)[0]; next_index(at, size)) /* NOLINT */

static void next_index(size_t at[AXES], const size_t size[AXES])
{
    int axis = LAST;
    while (++at[axis] == size[axis] && axis > 0)
        at[axis--] = 0;
}

static size_t volume(const size_t size[AXES])
{
    return size[0] * size[1] * size[2] * size[3];
}

static size_t dense_index(const size_t at[AXES], const size_t size[AXES])
{
    return ((at[0] * size[1] + at[1]) * size[2] + at[2]) * size[3] + at[3];
}

/* Of an element's first word. */
static size_t word_index(const struct array *array, const size_t at[AXES])
{
    size_t index = 0;
    for (int axis = 0; axis < AXES; axis++)
        index += at[axis] * array->stride[axis];
    return array->real ? index : 2 * index;
}

static size_t span_bytes(const struct array *array, size_t word_bytes)
{
    const size_t *size = array->size;
    const size_t last[AXES] = {size[0] - 1, size[1] - 1, size[2] - 1, size[3] - 1};
    return (word_index(array, last) + (array->real ? 1 : 2)) * word_bytes;
}

static double get_word(const void *words, size_t word_bytes, size_t index)
{
    return word_bytes == sizeof(float) ? ((const float *)words)[index]
                                       : ((const double *)words)[index];
}

static void set_word(void *words, size_t word_bytes, size_t index, double value)
{
    if (word_bytes == sizeof(float))
        ((float *)words)[index] = (float)value;
    else
        ((double *)words)[index] = value;
}

/* Completes a half spectrum by its symmetry. */
static void gather(const struct transform *transform, const void *words, double complex *values)
{
    const struct array *input = &transform->input;
    const size_t *size = transform->size, bytes = transform->word_bytes;
    EACH_INDEX(at, size)
    {
        const bool mirrored = at[LAST] >= input->size[LAST];
        size_t from[AXES] = {at[0]};
        for (int axis = 1; axis < AXES; axis++)
            from[axis] = mirrored && at[axis] > 0 ? size[axis] - at[axis] : at[axis];
        const size_t index = word_index(input, from);
        const double imaginary = input->real ? 0 : get_word(words, bytes, index + 1);
        *values++ = get_word(words, bytes, index) + (mirrored ? -imaginary : imaginary) * I;
    }
}

/* With no values, writes NaN. */
static CUresult scatter(const struct card *card, const struct transform *transform,
                        const struct array *array, const double complex *values)
{
    const size_t bytes = span_bytes(array, transform->word_bytes);
    REQUIRE(check_range(card, array->address, bytes));
    void *words = zeroed(bytes);
    read_device(card, words, array->address, bytes);
    EACH_INDEX(at, array->size)
    {
        const double complex value = values ? values[dense_index(at, transform->size)] : 0;
        const size_t index = word_index(array, at);
        set_word(words, transform->word_bytes, index, values ? creal(value) : NAN);
        if (!array->real)
            set_word(words, transform->word_bytes, index + 1, values ? cimag(value) : NAN);
    }
    write_device(card, array->address, words, bytes);
    free(words);
    return CUDA_SUCCESS;
}

static CUresult time_transform(struct card *card, const void *data, double *seconds)
{
    const struct transform *transform = data;
    const double points = (double)volume(transform->size);
    struct cost cost = {.bytes = 4 * points * (double)transform->word_bytes};
    *(transform->word_bytes == sizeof(float) ? &cost.fp32 : &cost.fp64) =
        2.5 * points * log2(points / (double)transform->size[0]);
    *seconds = kernel_seconds(&card->profile, cost);
    return CUDA_SUCCESS;
}

static CUresult run_transform(struct card *card, const void *data, double *seconds)
{
    const struct transform *transform = data;
    time_transform(card, transform, seconds);
    REQUIRE(fill_device(card, transform->work_area, 0xff, transform->work_bytes));
    const size_t bytes = span_bytes(&transform->input, transform->word_bytes);
    REQUIRE(check_range(card, transform->input.address, bytes));
    void *words = zeroed(bytes);
    double complex *values = zeroed(volume(transform->size) * sizeof *values);
    read_device(card, words, transform->input.address, bytes);
    gather(transform, words, values);
    transform_array(values, transform->size, transform->sign);
    if (transform->output.real)
        scatter(card, transform, &transform->input, NULL);
    const CUresult result = scatter(card, transform, &transform->output, values);
    free(words);
    free(values);
    return result;
}

/* A plan is one thread's at a time, so its members need no lock. */
static cufftResult find_plan(cufftHandle number, struct plan **plan)
{
    LOCKED;
    struct card *card = NULL;
    if (current_card(&card) != CUDA_SUCCESS)
        return CUFFT_EXEC_FAILED;
    struct handle *handle = machine.newest;
    while (handle && (handle->kind != HANDLE_CUFFT || ((struct plan *)handle)->number != number))
        handle = handle->older;
    *plan = (struct plan *)handle;
    return check_handle(handle, HANDLE_CUFFT, card) == CUDA_SUCCESS && handle ? CUFFT_SUCCESS
                                                                              : CUFFT_INVALID_PLAN;
}

#define WITH_PLAN(number, name)                                                                    \
    struct plan *name = NULL; /* NOLINT(bugprone-macro-parentheses) */                             \
    const cufftResult plan_result = find_plan((number), &(name));                                  \
    if (plan_result != CUFFT_SUCCESS)                                                              \
    return plan_result

cufftResult cufftCreate(cufftHandle *handle)
{
    static cufftHandle latest;
    LOCKED;
    struct card *card = NULL;
    if (current_card(&card) != CUDA_SUCCESS || !library_serves(card) ||
        fault_strikes(card, FAULT_CUFFT_ERROR, "cufftCreate"))
        return CUFFT_INTERNAL_ERROR;
    struct plan *plan = create_handle(HANDLE_CUFFT, card, sizeof *plan);
    *handle = plan->number = ++latest;
    return CUFFT_SUCCESS;
}

/* False if the layout has no room for the array. */
static bool lay_out(struct array *array, int rank, const long long *embed, long long stride,
                    long long distance)
{
    if (stride < 1 || distance < 1)
        return false;
    array->stride[0] = (size_t)distance;
    for (int axis = LAST; axis >= AXES - rank; axis--) {
        const long long room = embed[axis - (AXES - rank)];
        if (axis > AXES - rank && room < (long long)array->size[axis])
            return false;
        array->stride[axis] = (size_t)stride;
        stride *= room;
    }
    return true;
}

static void lay_out_densely(struct array *array, bool padded)
{
    array->stride[LAST] = 1;
    array->stride[LAST - 1] = padded ? 2 * (array->size[LAST] / 2 + 1) : array->size[LAST];
    for (int axis = LAST - 2; axis >= 0; axis--)
        array->stride[axis] = array->stride[axis + 1] * array->size[axis + 1];
}

static cufftResult shape(struct transform *transform, int rank, const long long *n, cufftType type,
                         long long batch)
{
    if (rank < 1 || rank > 3 || batch < 1)
        return MISUSE(CUFFT_INVALID_SIZE, "a plan has a rank of 1 to 3, and a batch");
    *transform = (struct transform){{(size_t)batch, 1, 1, 1}};
    for (int axis = 0; axis < rank; axis++) {
        if (n[axis] < 1)
            return MISUSE(CUFFT_INVALID_SIZE, "a transform's sizes are positive");
        transform->size[AXES - rank + axis] = (size_t)n[axis];
    }
    struct array *input = &transform->input, *output = &transform->output;
    const bool single = type == CUFFT_R2C || type == CUFFT_C2R || type == CUFFT_C2C;
    transform->word_bytes = single ? sizeof(float) : sizeof(double);
    input->real = type == CUFFT_R2C || type == CUFFT_D2Z;
    output->real = type == CUFFT_C2R || type == CUFFT_Z2D;
    memcpy(input->size, transform->size, sizeof input->size);
    memcpy(output->size, transform->size, sizeof output->size);
    if (input->real || output->real)
        (input->real ? output : input)->size[LAST] = transform->size[LAST] / 2 + 1;
    return CUFFT_SUCCESS;
}

/* The first plan loads the library's kernels. */
static cufftResult start_planning(struct card *card)
{
    LOCKED;
    if (forbid_unsafe_call("making a plan") != CUDA_SUCCESS ||
        fault_strikes(card, FAULT_CUFFT_ERROR, "cufftMakePlanMany64"))
        return CUFFT_INTERNAL_ERROR;
    if (card->overheads[OVERHEAD_CUFFT] == 0 && take_overhead(card, OVERHEAD_CUFFT) != CUDA_SUCCESS)
        return CUFFT_ALLOC_FAILED;
    return CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *n, long long *inembed,
                                long long istride, long long idist, long long *onembed,
                                long long ostride, long long odist, cufftType type, long long batch,
                                size_t *workSize)
{
    WITH_PLAN(plan, found);
    if (found->type)
        return MISUSE(CUFFT_INVALID_PLAN, "a plan is made only once");
    found->basic = !inembed || !onembed;
    struct transform *transform = &found->transform;
    cufftResult result = start_planning(found->handle.card);
    if (result == CUFFT_SUCCESS)
        result = shape(transform, rank, n, type, batch);
    if (result != CUFFT_SUCCESS)
        return result;
    if (!found->basic && (!lay_out(&transform->input, rank, inembed, istride, idist) ||
                          !lay_out(&transform->output, rank, onembed, ostride, odist)))
        return MISUSE(CUFFT_INVALID_VALUE, "a plan's layout has no room for its values");

    /* As large as the spectrum, which is usual for the real library. */
    const struct array *spectrum = transform->input.real ? &transform->output : &transform->input;
    *workSize = transform->work_bytes = 2 * volume(spectrum->size) * transform->word_bytes;
    if (!found->brings_area && cuMemAlloc(&found->own_area, *workSize) != CUDA_SUCCESS)
        return CUFFT_ALLOC_FAILED;
    transform->work_area = found->own_area;
    found->type = type;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int autoAllocate)
{
    WITH_PLAN(plan, found);
    found->brings_area = !autoAllocate;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle plan, void *workArea)
{
    WITH_PLAN(plan, found);
    found->transform.work_area = (uintptr_t)workArea;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream)
{
    WITH_PLAN(plan, found);
    found->stream = stream;
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan)
{
    WITH_PLAN(plan, found);
    cuMemFree(found->own_area);
    LOCKED;
    found->handle.kind = HANDLE_DESTROYED;
    return CUFFT_SUCCESS;
}

/* In place, each row of the input must begin where its row of the output does. */
static bool rows_coincide(const struct transform *transform)
{
    for (int axis = 0; axis < LAST; axis++) {
        size_t at[AXES] = {0};
        at[axis] = transform->size[axis] > 1;
        if (word_index(&transform->input, at) != word_index(&transform->output, at))
            return false;
    }
    return true;
}

static cufftResult execute(cufftHandle number, cufftType type, const void *from, const void *to,
                           int sign)
{
    WITH_PLAN(number, plan);
    if (plan->type != type)
        return MISUSE(CUFFT_INVALID_PLAN, "the plan is not made, or is for another type");
    struct transform transform = plan->transform;
    transform.input.address = (uintptr_t)from;
    transform.output.address = (uintptr_t)to;
    transform.sign = sign;
    if (plan->basic) {
        lay_out_densely(&transform.input, from == to && transform.input.real);
        lay_out_densely(&transform.output, from == to && transform.output.real);
    }
    if (abs(sign) != 1 || ((uintptr_t)from | (uintptr_t)to) % (2 * transform.word_bytes) != 0)
        return MISUSE(CUFFT_INVALID_VALUE, "a bad direction, or data not aligned like a complex");
    if (from == to && !rows_coincide(&transform))
        return MISUSE(CUFFT_INVALID_VALUE, "in place, real rows are padded to the complex ones");

    LOCKED;
    if (!locate(plan->handle.card, transform.work_area, transform.work_bytes))
        return MISUSE(CUFFT_NO_WORKSPACE, "the plan has no work area, or too small a one");
    CUstream stream = plan->stream;
    if (open_stream(plan->handle.card, &stream) != CUDA_SUCCESS ||
        fault_strikes(plan->handle.card, FAULT_CUFFT_ERROR, "cufftExec"))
        return CUFFT_EXEC_FAILED;
    submit_work(stream,
                (struct work){run_transform, &transform, sizeof transform,
                              .name = "cufft/transform", .items = (double)volume(transform.size),
                              .owner = &plan->handle, .estimate = time_transform});
    return CUFFT_SUCCESS;
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *idata, cufftComplex *odata, int direction)
{
    return execute(plan, CUFFT_C2C, idata, odata, direction);
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex *idata, cufftDoubleComplex *odata,
                         int direction)
{
    return execute(plan, CUFFT_Z2Z, idata, odata, direction);
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal *idata, cufftComplex *odata)
{
    return execute(plan, CUFFT_R2C, idata, odata, CUFFT_FORWARD);
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal *idata, cufftDoubleComplex *odata)
{
    return execute(plan, CUFFT_D2Z, idata, odata, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex *idata, cufftReal *odata)
{
    return execute(plan, CUFFT_C2R, idata, odata, CUFFT_INVERSE);
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex *idata, cufftDoubleReal *odata)
{
    return execute(plan, CUFFT_Z2D, idata, odata, CUFFT_INVERSE);
}
