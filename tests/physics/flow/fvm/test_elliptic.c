/* The elliptic solver against the equation itself, on the device named by the first argument. */
#include <stdlib.h>

#include "devices/gemm/gemm.h"
#include "devices/registry/discovery.h"
#include "physics/flow/fvm/elliptic.h"
#include "support/common.h"
#include "tests/testing.h"

enum { MOST_POINTS = 40 * 40 * 8, MARGIN = 8 };

struct bench {
    struct device *device;
    struct stream *stream;
};

static const enum line_end end_pairs[][2] = {
    {END_PERIODIC, END_PERIODIC},       {END_NEUMANN, END_NEUMANN},
    {END_DIRICHLET, END_DIRICHLET},     {END_NEUMANN, END_DIRICHLET},
    {END_DIRICHLET, END_NEUMANN},       {END_DIRICHLET_POINT, END_DIRICHLET_POINT},
    {END_DIRICHLET_POINT, END_NEUMANN}, {END_NEUMANN, END_DIRICHLET_POINT},
};

/* Axis a gets the pair of ends `first + a * step`. */
static struct elliptic_setup setup_of(const struct bench *bench, const int size[3], int first,
                                      int step)
{
    struct elliptic_setup setup = {.device = bench->device,
                                   .stream = bench->stream,
                                   .tier = TIER_F64,
                                   .weights = {1, 0.3, 0.7},
                                   .row_stride = (size[0] + 9) / 8 * 8};
    setup.plane_stride = setup.row_stride * (size[1] + 2);
    for (int axis = 0; axis < 3; axis++) {
        const enum line_end *ends = end_pairs[(first + axis * step) % COUNT_OF(end_pairs)];
        setup.lines[axis] = (struct line){size[axis], {ends[0], ends[1]}};
    }
    if (size[2] == 0)
        setup.lines[2] = (struct line){.size = 1};
    return setup;
}

static int point_count(const struct elliptic_setup *setup)
{
    return setup->lines[0].size * setup->lines[1].size * setup->lines[2].size;
}

/* The left-hand side of the equation, at point `index` of a compact array. */
static double apply(const struct elliptic_setup *setup, double shift, const double *x, int index)
{
    double sum = shift * x[index];
    for (int axis = 0, stride = 1; axis < 3; stride *= setup->lines[axis++].size) {
        const struct line *line = &setup->lines[axis];
        for (int side = 0; side < 2; side++) {
            const int step = side ? stride : -stride;
            const double beyond[] = {[END_NEUMANN] = x[index], [END_DIRICHLET] = -x[index], 0};
            double neighbour = beyond[line->ends[side]];
            if (index / stride % line->size != side * (line->size - 1))
                neighbour = x[index + step];
            else if (line->ends[side] == END_PERIODIC)
                neighbour = x[index - (line->size - 1) * step];
            sum -= setup->weights[axis] * (neighbour - x[index]);
        }
    }
    return sum;
}

static size_t padded_index(const struct elliptic_setup *setup, int index)
{
    const int x = setup->lines[0].size, y = setup->lines[1].size;
    return (size_t)(MARGIN + index % x + (index / x % y + 1) * setup->row_stride +
                    (index / x / y + 1) * setup->plane_stride);
}

/* Replaces the compact source by the solution. The padding is NaN, and must not be read. */
static enum fvm_transform solve(const struct elliptic_setup *setup, double shift, double *values)
{
    orch_error error;
    struct device *device = setup->device;
    const size_t bytes = tier_bytes(setup->tier) *
                         (size_t)(MARGIN + setup->plane_stride * (setup->lines[2].size + 2));
    char *host = malloc(bytes);
    assert_non_null(host);
    memset(host, 0xff, bytes);
    for (int index = 0; index < point_count(setup); index++)
        tier_set(setup->tier, host, padded_index(setup, index), values[index]);

    struct elliptic *elliptic = NULL;
    void *array = NULL;
    assert_ok(elliptic_create(setup, &elliptic, &error));
    assert_ok(device->ops->allocate(device, bytes, &array, &error));
    assert_ok(device_upload(device, setup->stream, array, host, bytes, &error));
    assert_ok(elliptic_solve(
        elliptic, shift, (char *)array + padded_index(setup, 0) * tier_bytes(setup->tier), &error));
    assert_ok(device_download(device, setup->stream, host, array, bytes, &error));
    for (int index = 0; index < point_count(setup); index++)
        values[index] = tier_get(setup->tier, host, padded_index(setup, index));

    const enum fvm_transform used = elliptic_transform(elliptic);
    elliptic_destroy(elliptic);
    device->ops->release(device, array);
    free(host);
    return used;
}

static bool is_singular(const struct elliptic_setup *setup, double shift)
{
    for (int axis = 0; axis < 3; axis++)
        shift += basis_eigenvalue(&setup->lines[axis], 0);
    return shift == 0;
}

/* The largest error in recovering random values of about 1, whose mean is zero. */
static double solution_error(const struct elliptic_setup *setup, double shift,
                             enum fvm_transform expected)
{
    static double exact[MOST_POINTS], found[MOST_POINTS];
    const int count = point_count(setup);
    unsigned short seed[3] = {1, 2, 3};
    double mean = 0, largest = 0;
    for (int index = 0; index < count; index++) {
        exact[index] = 2 * erand48(seed);
        mean += exact[index] / count;
    }
    for (int index = 0; index < count; index++)
        exact[index] -= mean;
    for (int index = 0; index < count; index++)
        found[index] = apply(setup, shift, exact, index);
    assert_int_equal(solve(setup, shift, found), expected);

    const double offset =
        setup->tier == TIER_DF64 && is_singular(setup, shift) ? found[0] - exact[0] : 0;
    assert_near(offset, 0, 1e-6);
    for (int index = 0; index < count; index++) {
        assert_true(isfinite(found[index]));
        largest = MAX(largest, fabs(found[index] - offset - exact[index]));
    }
    return largest;
}

static void check_every_transform(struct elliptic_setup setup, double shift, double tolerance)
{
    for (setup.transform = FVM_FFT; setup.transform <= FVM_PORTABLE; setup.transform++)
        assert_near(solution_error(&setup, shift, setup.transform), 0, tolerance);
}

static void solves_for_every_kind_of_end_and_size(void **state)
{
    static const int sizes[][3] = {{17, 7, 5}, {16, 6, 4}, {37, 19, 0}, {1, 2, 3}, {3, 1, 0}};
    for (int size = 0; size < COUNT_OF(sizes); size++)
        for (int first = 0; first < COUNT_OF(end_pairs); first++)
            for (int step = 0; step < 2; step++)
                check_every_transform(setup_of(*state, sizes[size], first, 3 * step), 0.25 * step,
                                      1e-12);
}

static void each_tier_reaches_its_own_accuracy(void **state)
{
    const double tolerances[ARITHMETIC_TIERS] = {2e-5, 1e-12, 1e-13, 1e-13};
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++)
        for (int first = 0; first < COUNT_OF(end_pairs); first++) {
            struct elliptic_setup setup = setup_of(*state, (int[]){13, 9, 5}, first, first > 1);
            setup.tier = tier;
            check_every_transform(setup, first % 3 == 2 ? 0.1 : 0, tolerances[tier]);
        }
}

static void tf32_costs_digits(void **state)
{
    struct elliptic_setup setup = setup_of(*state, (int[]){16, 16, 8}, 1, 0);
    setup.tier = TIER_F32;
    setup.transform = FVM_DENSE;
    const double full = solution_error(&setup, 0, FVM_DENSE);
    setup.tf32 = true;
    assert_true(solution_error(&setup, 0, FVM_DENSE) > 100 * full);
}

static status refuse_fft(struct device *device, struct stream *stream,
                         const struct fft_shape *shape, void *workspace, struct fft **fft,
                         orch_error *error)
{
    (void)device, (void)stream, (void)shape, (void)workspace, (void)fft;
    return FAIL(error, STATUS_SYSTEM_FAILED, "no such library");
}

static status refuse_gemm(struct device *device, struct stream *stream, struct gemm **gemm,
                          orch_error *error)
{
    (void)device, (void)stream, (void)gemm;
    return FAIL(error, STATUS_SYSTEM_FAILED, "no such library");
}

static void falls_back_to_portable_and_says_why(void **state)
{
    const struct bench *bench = *state;
    const struct device_ops *whole = bench->device->ops;
    struct device_ops lacking = *whole;
    lacking.fft = &(const struct fft_ops){.open = refuse_fft};
    lacking.gemm = &(const struct gemm_ops){.open = refuse_gemm};
    bench->device->ops = &lacking;
    for (enum fvm_transform transform = FVM_FFT; transform <= FVM_DENSE; transform++) {
        orch_warnings warnings = WARNINGS_INIT;
        struct elliptic_setup setup = setup_of(bench, (int[]){11, 6, 5}, 0, 0);
        setup.transform = transform;
        setup.warnings = &warnings;
        assert_near(solution_error(&setup, 0, FVM_PORTABLE), 0, 1e-13);
        assert_int_equal(warnings.count, 1);
        assert_contains(warnings_get(&warnings, 0), "portable transform: no such library");
        warnings_free(&warnings);
    }
    bench->device->ops = whole;
}

int main(int count, char **arguments)
{
    orch_error error;
    struct bench bench = {0};
    if (device_open(count > 1 ? arguments[1] : "cpu", &(struct device_options){.threads = 1},
                    &bench.device, &error) != STATUS_OK ||
        bench.device->ops->create_stream(bench.device, &bench.stream, &error) != STATUS_OK) {
        print_error("%s\n", error.message);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(solves_for_every_kind_of_end_and_size, &bench),
        cmocka_unit_test_prestate(each_tier_reaches_its_own_accuracy, &bench),
        cmocka_unit_test_prestate(tf32_costs_digits, &bench),
        cmocka_unit_test_prestate(falls_back_to_portable_and_says_why, &bench),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    bench.device->ops->destroy_stream(bench.device, bench.stream);
    device_close(bench.device);
    return failures;
}
