/* Translated kernels compute what their source says, in the time that the card's profile says. */
#include "tests/gpusim/checks/forms.h"
#include "tests/gpusim/checks/harness.h"

enum { ITEMS = 1024 };

static uint64_t random_bits(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ *seed >> 32;
}

static double random_number(uint64_t *seed)
{
    static const double special[] = {0.0, -0.0, NAN, INFINITY, -INFINITY, 1e-310, 1e-42, 2.5};
    const uint64_t bits = random_bits(seed);
    return bits % 4 == 0 ? special[bits / 4 % 8]
                         : ldexp((double)(int64_t)bits, (int)(bits % 41) - 80);
}

static struct form_input random_input(uint64_t *seed)
{
    struct form_input in = {0};
    in.a = random_bits(seed);
    in.b = random_bits(seed);
    in.x = random_number(seed);
    in.y = random_number(seed);
    in.s = (float)random_number(seed);
    in.t = (float)random_number(seed);
    const uint64_t bits = random_bits(seed);
    in.small = (int16_t)bits;
    in.tiny = (int8_t)(bits >> 16);
    in.flag = (uint8_t)(bits >> 24);
    in.i = (int32_t)(bits >> 32);
    return in;
}

SIMULATED_TEST(every_form_gives_the_hosts_bits, "rtx3090", "")
{
    static struct form_input inputs[ITEMS];
    static uint64_t expected[ITEMS * FORM_RESULTS], results[ITEMS * FORM_RESULTS];
    struct form_arguments arguments = {inputs, expected, {3, -1, 4, -1000, 5, 9, -2, 6}};
    uint64_t seed = 1;
    for (int item = 0; item < ITEMS; item++) {
        inputs[item] = random_input(&seed);
        evaluate_forms(&arguments, item);
    }

    struct gpu gpu = open_gpu(0);
    assert_works(cuMemAlloc(&gpu.buffer, sizeof inputs));
    upload(&gpu, inputs, sizeof inputs);
    arguments.inputs = pointer_to(gpu.buffer);
    assert_works(cuMemAlloc(&gpu.buffer, sizeof results));
    arguments.results = pointer_to(gpu.buffer);
    assert_works(launch(&gpu, find_function("forms"), ITEMS, &arguments));
    download(&gpu, results, sizeof results);
    for (int index = 0; index < ITEMS * FORM_RESULTS; index++)
        if (results[index] != expected[index])
            fail_msg("result %d of item %d differs", index % FORM_RESULTS, index / FORM_RESULTS);
}

SIMULATED_TEST(edge_cases_go_the_cards_way, "rtx3090", "")
{
    struct gpu gpu = open_gpu(0);
    float values[] = {3e9F, 0.0F, -0.0F, 2049, 1.5F};
    upload(&gpu, values, sizeof values);
    assert_works(launch(&gpu, find_function("edges"), 1, &gpu.buffer));
    download(&gpu, values, sizeof values);
    assert_int_equal(first_word(&gpu), INT32_MAX);
    assert_true(values[1] == 0 && signbit(values[1]));
    assert_near(values[2], exp(1.5), 1e-6);
    assert_near(values[3], 2048, 0);
    assert_near(values[4], log(1.5), 1e-7);
}

static double seconds_of(struct gpu *gpu, const char *kernel, unsigned threads)
{
    CUevent start = NULL, end = NULL;
    float milliseconds = 0;
    assert_works(cuEventCreate(&start, 0));
    assert_works(cuEventCreate(&end, 0));
    assert_works(cuEventRecord(start, gpu->stream));
    assert_works(launch(gpu, find_function(kernel), threads, &gpu->buffer));
    assert_works(cuEventRecord(end, gpu->stream));
    assert_int_equal(cuEventElapsedTime(&milliseconds, start, end), CUDA_ERROR_NOT_READY);
    assert_works(cuEventSynchronize(end));
    assert_works(cuEventElapsedTime(&milliseconds, start, end));
    return 1e-3 * milliseconds;
}

static double seconds_a_thread(struct gpu *gpu, const char *kernel)
{
    return (seconds_of(gpu, kernel, 512) - seconds_of(gpu, kernel, 128)) / 384;
}

SIMULATED_TEST(the_clock_follows_the_profile, "rtx3090,titanv", "")
{
    const double fma_rates[] = {17.79e12, 7.45e12}, throttles[] = {64, 2}, bytes[] = {936e9, 653e9};
    for (int ordinal = 0; ordinal < 2; ordinal++) {
        struct gpu gpu = open_gpu(ordinal);
        const double single = seconds_a_thread(&gpu, "chain_f32");
        assert_near(4096 / single / fma_rates[ordinal], 1, 0.01);
        assert_near(seconds_a_thread(&gpu, "chain_f64") / single / throttles[ordinal], 1, 0.01);
        assert_near(8 / seconds_a_thread(&gpu, "increment") / bytes[ordinal], 1, 0.01);
    }
}

SIMULATED_TEST(a_stream_that_lags_records_the_present, "rtx3090", "")
{
    struct gpu idle = open_gpu(0), busy = open_gpu(0);
    CUevent start = NULL, end = NULL;
    float milliseconds = 0;
    assert_works(cuEventCreate(&start, 0));
    assert_works(cuEventCreate(&end, 0));
    assert_works(cuEventRecord(start, idle.stream));
    const double seconds = seconds_of(&busy, "chain_f64", 128);
    assert_works(cuEventRecord(end, idle.stream));
    assert_works(cuEventSynchronize(end));
    assert_works(cuEventElapsedTime(&milliseconds, start, end));
    assert_near(1e-3 * milliseconds / seconds, 1, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_hosts_bits),
        cmocka_unit_test(edge_cases_go_the_cards_way),
        cmocka_unit_test(the_clock_follows_the_profile),
        cmocka_unit_test(a_stream_that_lags_records_the_present),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
