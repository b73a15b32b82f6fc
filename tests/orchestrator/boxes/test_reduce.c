/* The one order of reductions. An argument names the device; the CPU is tried with and without its
 * vectors. */
#include "devices/registry/discovery.h"
#include "orchestrator/boxes/mix.h"
#include "orchestrator/boxes/reduce.h"
#include "support/common.h"
#include "tests/testing.h"

enum { LINES = 3, LONGEST = 133, VALUES = LINES * LONGEST };

struct bench {
    const char *id;
    bool scalar;
    struct device *device;
    struct stream *stream;
    struct reducer reducer;
    void *memory[2];
};

static int set_up(void **state)
{
    struct bench *bench = *state;
    orch_error error;
    const struct device_options options = {.threads = 1, .scalar = bench->scalar};
    assert_ok(device_open(bench->id, &options, &bench->device, &error));
    struct device *device = bench->device;
    assert_ok(device->ops->create_stream(device, &bench->stream, &error));
    assert_ok(reducer_open(&bench->reducer, device, bench->stream, LINES, &error));
    for (int side = 0; side < 2; side++)
        assert_ok(
            device->ops->allocate(device, VALUES * sizeof(double), &bench->memory[side], &error));
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    reducer_close(&bench->reducer);
    for (int side = 0; side < 2; side++)
        bench->device->ops->release(bench->device, bench->memory[side]);
    bench->device->ops->destroy_stream(bench->device, bench->stream);
    device_close(bench->device);
    return 0;
}

/* Rounds the values to the tier as it puts them on the device. */
static struct values upload(const struct bench *bench, int side, orch_tier tier, double *values)
{
    orch_error error;
    union {
        float floats[2 * VALUES];
        double doubles[VALUES];
    } stored;
    for (size_t index = 0; index < VALUES; index++) {
        tier_set(tier, &stored, index, values[index]);
        values[index] = tier_get(tier, &stored, index);
    }
    assert_ok(device_upload(bench->device, bench->stream, bench->memory[side], &stored,
                            VALUES * tier_bytes(tier), &error));
    return (struct values){bench->memory[side], tier};
}

/* Of magnitudes so far apart that any other order of sums would round differently. */
static void scatter(double *values, uint64_t seed)
{
    for (uint64_t index = 0; index < VALUES; index++) {
        const uint64_t bits = mix_bits(seed * VALUES + index);
        values[index] = ldexp((double)(bits >> 11) * 0x1p-53 - 0.5, (int)(bits % 41) - 20);
    }
}

/* Of the values, or of their squares. */
static double ordered_sum(const double *line, int length, bool squares)
{
    double lanes[REDUCTION_LANES] = {0}, sum = 0;
    for (int x = 0; x < length; x++)
        lanes[x % REDUCTION_LANES] =
            fma(line[x], squares ? line[x] : 1, lanes[x % REDUCTION_LANES]);
    for (int lane = 0; lane < REDUCTION_LANES; lane++)
        sum += lanes[lane];
    return sum;
}

static void assert_figures(const double *line, int length, double sum, double largest)
{
    double expected = 0;
    for (int x = 0; x < length; x++)
        expected = fmax(expected, fabs(line[x]));
    assert_near(sum, ordered_sum(line, length, false), 0);
    assert_near(largest, expected, 0);
}

static void check_length(struct bench *bench, orch_tier tier, int length)
{
    orch_error error;
    double a[VALUES], b[VALUES], gaps[VALUES];
    scatter(a, (uint64_t)length);
    scatter(b, (uint64_t)length + LONGEST);
    const struct values first = upload(bench, 0, tier, a), second = upload(bench, 1, TIER_F64, b);
    for (int index = 0; index < VALUES; index++)
        gaps[index] = a[index] - b[index];

    assert_ok(reducer_summarise(&bench->reducer, first, LINES, length, &error));
    for (ptrdiff_t line = 0; line < LINES; line++) {
        const double *found = bench->reducer.figures + line * SUMMARY_FIGURES;
        assert_figures(a + line * length, length, found[LINE_SUM], found[LINE_LARGEST]);
    }
    assert_ok(reducer_compare(&bench->reducer, first, second, LINES, length, &error));
    for (ptrdiff_t line = 0; line < LINES; line++) {
        const double *found = bench->reducer.figures + line * COMPARISON_FIGURES;
        const double *gap = gaps + line * length, *reference = b + line * length;
        assert_figures(gap, length, found[LINE_SUM], found[LINE_LARGEST]);
        assert_figures(reference, length, found[LINE_REFERENCE_SUM], found[LINE_REFERENCE_LARGEST]);
        assert_near(found[LINE_SQUARES], ordered_sum(gap, length, true), 0);
        assert_near(found[LINE_REFERENCE_SQUARES], ordered_sum(reference, length, true), 0);
    }
}

static void figures_have_the_bits_of_the_stated_order(void **state)
{
    static const int lengths[] = {1, 3, 15, 16, 17, 37, 64, LONGEST};
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++)
        for (int index = 0; index < COUNT_OF(lengths); index++)
            check_length(*state, (orch_tier)tier, lengths[index]);
}

static void a_nan_is_the_largest_of_its_line_alone(void **state)
{
    struct bench *bench = *state;
    orch_error error;
    for (int x = 0; x < LONGEST; x += 11) {
        double a[VALUES], b[VALUES] = {0};
        scatter(a, 0);
        a[LONGEST + x] = NAN;
        assert_ok(reducer_compare(&bench->reducer, upload(bench, 0, TIER_F32, a),
                                  upload(bench, 1, TIER_F64, b), LINES, LONGEST, &error));
        for (int line = 0; line < LINES; line++) {
            const double largest = bench->reducer.figures[line * COMPARISON_FIGURES + LINE_LARGEST];
            assert_true(line == 1 ? largest == INFINITY : isfinite(largest));
        }
    }
}

int main(int count, char **words)
{
    struct bench benches[] = {{count > 1 ? words[1] : "cpu"}, {"cpu", .scalar = true}};
    int failed = 0;
    for (int index = 0; index < COUNT_OF(benches); index++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate_setup_teardown(figures_have_the_bits_of_the_stated_order,
                                                     set_up, tear_down, &benches[index]),
            cmocka_unit_test_prestate_setup_teardown(a_nan_is_the_largest_of_its_line_alone, set_up,
                                                     tear_down, &benches[index]),
        };
        failed += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failed;
}
