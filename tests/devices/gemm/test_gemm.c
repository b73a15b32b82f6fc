/* What every device's matrix product must do. The argument names the device. */
#include <dirent.h>
#include <stdlib.h>

#include "devices/gemm/gemm.h"
#include "devices/registry/discovery.h"
#include "support/common.h"
#include "tests/testing.h"

struct bench {
    struct device *device;
    struct stream *stream;
    struct gemm *gemm;
};

static struct bench open_bench(const char *id, int threads)
{
    orch_error error;
    struct bench bench = {0};
    assert_ok(device_open(id, &(struct device_options){.threads = threads}, &bench.device, &error));
    assert_ok(bench.device->ops->create_stream(bench.device, &bench.stream, &error));
    assert_ok(bench.device->ops->gemm->open(bench.device, bench.stream, &bench.gemm, &error));
    return bench;
}

static void close_bench(struct bench *bench)
{
    bench->device->ops->gemm->close(bench->gemm);
    bench->device->ops->destroy_stream(bench->device, bench->stream);
    device_close(bench->device);
}

/* Makes a call whose matrices are on the host and hold `count` doubles each, whatever its
 * precision, and brings all three back. */
static void multiply(struct bench *bench, struct gemm_call call, size_t count)
{
    orch_error error;
    struct device *device = bench->device;
    struct gemm_matrix *matrices[] = {&call.a, &call.b, &call.c};
    double *host[] = {call.a.values, call.b.values, call.c.values};
    const size_t bytes = count * gemm_value_bytes(call.precision);
    const bool wide = call.precision == GEMM_FP64;
    float *floats = calloc(count, sizeof *floats);
    for (int m = 0; m < 3; m++) {
        for (size_t i = 0; i < count; i++)
            floats[i] = (float)host[m][i];
        assert_ok(device->ops->allocate(device, bytes, &matrices[m]->values, &error));
        assert_ok(device_upload(device, bench->stream, matrices[m]->values,
                                wide ? (void *)host[m] : floats, bytes, &error));
    }
    assert_ok(device->ops->gemm->multiply(bench->gemm, &call, &error));
    for (int m = 0; m < 3; m++) {
        assert_ok(device_download(device, bench->stream, wide ? (void *)host[m] : floats,
                                  matrices[m]->values, bytes, &error));
        for (size_t i = 0; i < count && !wide; i++)
            host[m][i] = floats[i];
        device->ops->release(device, matrices[m]->values);
    }
    free(floats);
}

static double *entry(const struct gemm_matrix *matrix, int member, int row, int column)
{
    return (double *)matrix->values + member * matrix->batch_stride +
           (matrix->transposed ? column * matrix->row_stride + row
                               : row * matrix->row_stride + column);
}

/* Small whole numbers are exact in every format, so any difference is a fault of layout. */
static void check_layout(struct bench *bench, struct gemm_call call)
{
    enum { UNTOUCHED = -77777 };
    const size_t count = (size_t)call.c.batch_stride * (size_t)call.batch;
    double *values = calloc(3 * count, sizeof *values);
    for (size_t i = 0; i < 3 * count; i++)
        values[i] = i < 2 * count ? (double)(i * 2654435761U % 4093 % 15) - 7 : UNTOUCHED;
    call.a.values = values;
    call.b.values = values + count;
    call.c.values = values + 2 * count;
    multiply(bench, call, count);

    for (int member = 0; member < call.batch; member++)
        for (int row = 0; row < call.rows; row++)
            for (int column = 0; column < call.columns; column++) {
                double sum = 0;
                for (int k = 0; k < call.depth; k++)
                    sum += *entry(&call.a, member, row, k) * *entry(&call.b, member, k, column);
                assert_near(*entry(&call.c, member, row, column), sum, 0);
                *entry(&call.c, member, row, column) = UNTOUCHED;
            }
    for (size_t i = 2 * count; i < 3 * count; i++)
        assert_near(values[i], UNTOUCHED, 0);
    free(values);
}

static void every_layout_and_precision_gives_the_product(void **id)
{
    struct bench bench = open_bench(*id, 1);
    for (int precision = 0; precision < GEMM_PRECISION_COUNT; precision++)
        for (int layout = 0; layout < 16; layout++)
            check_layout(&bench, (struct gemm_call){
                                     .precision = precision,
                                     .rows = 5,
                                     .columns = 7,
                                     .depth = 3,
                                     .batch = 3,
                                     .a = {NULL, 6, layout & 4 ? 0 : 40, layout & 1},
                                     .b = {NULL, 9, layout & 8 ? 0 : 70, layout & 2},
                                     .c = {NULL, 8, 80},
                                 });
    close_bench(&bench);
}

static void a_product_of_several_tiles_is_shared_by_a_team(void **id)
{
    struct bench bench = open_bench(*id, 3);
    for (int layout = 0; layout < 4; layout++)
        check_layout(&bench, (struct gemm_call){
                                 .precision = layout == 0 ? GEMM_TF32 : GEMM_FP64,
                                 .rows = 259,
                                 .columns = 261,
                                 .depth = 4,
                                 .batch = 1,
                                 .a = {NULL, 260, 0, layout & 1},
                                 .b = {NULL, 262, 0, layout & 2},
                                 .c = {NULL, 263, 263 * 263},
                             });
    close_bench(&bench);
}

/* What is left of a value that is multiplied by 1. The input must be left as it was. */
static double times_one(struct bench *bench, enum gemm_precision precision, double value)
{
    double a = value, b = 1, c = 0;
    multiply(bench, (struct gemm_call){precision, 1, 1, 1, 1, {&a, 1}, {&b, 1}, {&c, 1}}, 1);
    assert_true(a == value || isnan(value));
    return c;
}

static void full_precision_keeps_every_bit(void **id)
{
    struct bench bench = open_bench(*id, 1);
    assert_near(times_one(&bench, GEMM_FP32, 1 + 0x1p-23), 1 + 0x1p-23, 0);
    assert_near(times_one(&bench, GEMM_TF32, 1 + 0x1p-23), 1, 0);
    assert_near(times_one(&bench, GEMM_FP32, 1 + 0x1p-23), 1 + 0x1p-23, 0);
    assert_near(times_one(&bench, GEMM_FP64, 1 + 0x1p-52), 1 + 0x1p-52, 0);
    assert_false(bench.device->ops->gemm->is_emulated(bench.gemm, GEMM_FP32));
    close_bench(&bench);
}

static void emulation_shortens_as_each_format_does(void **id)
{
    static const struct {
        enum gemm_precision precision;
        double value, shortened;
    } cases[] = {
        {GEMM_TF32, 1 + 0x1.fp-10, 1 + 0x1p-10},
        {GEMM_TF32, -1 - 0x1.fp-11, -1},
        {GEMM_TF32, 0x1p-100, 0x1p-100},
        {GEMM_FP16, 1 + 0x1.8p-11, 1 + 0x1p-10},
        {GEMM_FP16, 1 + 0x1p-11, 1},
        {GEMM_FP16, 1 + 0x3p-11, 1 + 0x1p-9},
        {GEMM_FP16, 65519, 65504},
        {GEMM_FP16, -65520, -INFINITY},
        {GEMM_FP16, -0x1.8p-24, -0x1p-23},
        {GEMM_FP16, 0x1p-25, 0},
        {GEMM_BF16, 1 + 0x1p-8, 1},
        {GEMM_BF16, 2 - 0x1p-9, 2},
        {GEMM_BF16, 0x1p100, 0x1p100},
    };
    struct bench bench = open_bench(*id, 1);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        if (!bench.device->ops->gemm->is_emulated(bench.gemm, cases[i].precision))
            continue;
        const double shortened = times_one(&bench, cases[i].precision, cases[i].value);
        if (shortened != cases[i].shortened)
            fail_msg("%s makes %a of %a", gemm_precision_name(cases[i].precision), shortened,
                     cases[i].value);
        assert_true(isnan(times_one(&bench, cases[i].precision, NAN)));
    }
    close_bench(&bench);
}

static void impossible_calls_are_refused(void **id)
{
    orch_error error;
    struct bench bench = open_bench(*id, 1);
    const struct gemm_ops *ops = bench.device->ops->gemm;
    struct gemm_call call = {GEMM_FP32, 4, 4, 0, 1, {NULL, 4}, {NULL, 3}, {NULL, 4}};
    assert_int_equal(ops->multiply(bench.gemm, &call, &error), STATUS_BAD_INPUT);
    call.depth = 4;
    assert_int_equal(ops->multiply(bench.gemm, &call, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, "row stride of 3");
    close_bench(&bench);
}

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    assert_non_null(tasks);
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

/* First, while the library is not yet loaded. */
static void openblas_starts_no_threads_of_its_own(void **id)
{
    (void)id;
    const int before = count_threads();
    struct bench bench = open_bench("cpu", 1);
    assert_int_equal(count_threads(), before);
    close_bench(&bench);
}

int main(int argc, char **argv)
{
    char *id = argc > 1 ? argv[1] : "cpu";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(openblas_starts_no_threads_of_its_own),
        cmocka_unit_test_prestate(every_layout_and_precision_gives_the_product, id),
        cmocka_unit_test_prestate(a_product_of_several_tiles_is_shared_by_a_team, id),
        cmocka_unit_test_prestate(full_precision_keeps_every_bit, id),
        cmocka_unit_test_prestate(emulation_shortens_as_each_format_does, id),
        cmocka_unit_test_prestate(impossible_calls_are_refused, id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
