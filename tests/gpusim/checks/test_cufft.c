/* The cuFFT stand-in's results, layouts and rules. */
#include <complex.h>
#include <cufft.h>

#include "tests/gpusim/checks/harness.h"

enum { ROWS = 7, LENGTH = 12, HALF = LENGTH / 2 + 1 };

static cufftHandle create_on(const struct gpu *gpu)
{
    cufftHandle plan = 0;
    assert_works(cufftCreate(&plan));
    assert_works(cufftSetStream(plan, gpu->stream));
    return plan;
}

static cufftHandle plan_plane(const struct gpu *gpu, cufftType type)
{
    const cufftHandle plan = create_on(gpu);
    size_t work = 0;
    assert_works(cufftMakePlanMany64(plan, 2, (long long[]){ROWS, LENGTH}, NULL, 0, 0, NULL, 0, 0,
                                     type, 1, &work));
    return plan;
}

static double sample(int row, int place)
{
    return sin(1 + row * row + 0.37 * place * (place + row));
}

static double complex by_definition(int row_wave, int wave)
{
    double complex sum = 0;
    for (int row = 0; row < ROWS; row++)
        for (int place = 0; place < LENGTH; place++)
            sum += sample(row, place) *
                   cexp(-2 * M_PI * I *
                        ((double)row * row_wave / ROWS + (double)place * wave / LENGTH));
    return sum;
}

SIMULATED_TEST(real_rows_are_padded_and_nothing_is_normalised, "titanv", "")
{
    const struct gpu gpu = open_gpu(0);
    double values[ROWS][2 * HALF] = {{0}};
    double complex spectrum[ROWS][HALF];
    for (int index = 0; index < ROWS * LENGTH; index++)
        values[index / LENGTH][index % LENGTH] = sample(index / LENGTH, index % LENGTH);
    upload(&gpu, values, sizeof values);

    void *data = pointer_to(gpu.buffer);
    assert_works(cufftExecD2Z(plan_plane(&gpu, CUFFT_D2Z), data, data));
    download(&gpu, spectrum, sizeof spectrum);
    for (int row = 0; row < ROWS; row++)
        for (int wave = 0; wave < HALF; wave++)
            assert_near(cabs(spectrum[row][wave] - by_definition(row, wave)), 0, 1e-12);

    assert_works(cufftExecZ2D(plan_plane(&gpu, CUFFT_Z2D), data, data));
    download(&gpu, values, sizeof values);
    for (int row = 0; row < ROWS; row++)
        for (int place = 0; place < LENGTH; place++)
            assert_near(values[row][place], ROWS * LENGTH * sample(row, place), 1e-12);
}

SIMULATED_TEST(an_inverse_real_transform_destroys_its_input, "titanv", "")
{
    const struct gpu gpu = open_gpu(0);
    float words[BUFFER_WORDS] = {3};
    upload(&gpu, words, sizeof words);
    assert_works(cufftExecC2R(plan_plane(&gpu, CUFFT_C2R), pointer_to(gpu.buffer),
                              pointer_to(gpu.buffer + BUFFER_BYTES / 2)));
    download(&gpu, words, sizeof words);
    assert_true(isnan(words[0]));
    assert_near(words[BUFFER_WORDS / 2 + ROWS * LENGTH - 1], 3, 1e-6);
    assert_near(words[BUFFER_WORDS / 2 + ROWS * LENGTH], 0, 0);
}

SIMULATED_TEST(a_batch_may_be_interleaved, "titanv", "")
{
    const struct gpu gpu = open_gpu(0);
    float complex values[4][2] = {{1, 0}, {0, 1}};
    const float complex expected[4][2] = {{1, 1}, {1, -I}, {1, -1}, {1, I}};
    const cufftHandle plan = create_on(&gpu);
    long long length = 4;
    size_t work = 0;
    assert_works(
        cufftMakePlanMany64(plan, 1, &length, &length, 2, 1, &length, 2, 1, CUFFT_C2C, 2, &work));
    upload(&gpu, values, sizeof values);
    assert_works(cufftExecC2C(plan, pointer_to(gpu.buffer), pointer_to(gpu.buffer), CUFFT_FORWARD));
    download(&gpu, values, sizeof values);
    for (int index = 0; index < 8; index++)
        assert_near(cabsf(values[index / 2][index % 2] - expected[index / 2][index % 2]), 0, 1e-7);
}

SIMULATED_TEST(bad_calls_are_refused, "rtx3090,titanv", "")
{
    const struct gpu gpu = open_gpu(0);
    void *data = pointer_to(gpu.buffer);
    const cufftHandle plan = plan_plane(&gpu, CUFFT_R2C), unpadded = create_on(&gpu);
    long long size[] = {ROWS, LENGTH}, half[] = {ROWS, HALF};
    size_t work = 0;
    assert_works(
        cufftMakePlanMany64(unpadded, 2, size, size, 1, 1, half, 1, 1, CUFFT_R2C, 1, &work));
    assert_int_equal(cufftExecR2C(unpadded, data, data), CUFFT_INVALID_VALUE);
    assert_int_equal(cufftExecR2C(plan, pointer_to(gpu.buffer + 4), data), CUFFT_INVALID_VALUE);
    assert_int_equal(cufftExecD2Z(plan, data, data), CUFFT_INVALID_PLAN);
    open_gpu(1);
    assert_int_equal(cufftExecR2C(plan, data, data), CUFFT_INVALID_PLAN);
}

SIMULATED_TEST(a_callers_work_area_must_fit_and_is_overwritten, "titanv", "")
{
    const struct gpu gpu = open_gpu(0);
    const cufftHandle plan = create_on(&gpu);
    size_t work = 0;
    assert_works(cufftSetAutoAllocation(plan, 0));
    assert_works(cufftMakePlanMany64(plan, 1, &(long long){LENGTH}, NULL, 0, 0, NULL, 0, 0,
                                     CUFFT_R2C, 1, &work));
    void *data = pointer_to(gpu.buffer + BUFFER_BYTES / 2);
    assert_int_equal(cufftExecR2C(plan, data, data), CUFFT_NO_WORKSPACE);
    assert_works(cufftSetWorkArea(plan, pointer_to(gpu.buffer + BUFFER_BYTES - work + 8)));
    assert_int_equal(cufftExecR2C(plan, data, data), CUFFT_NO_WORKSPACE);
    assert_works(cufftSetWorkArea(plan, pointer_to(gpu.buffer)));
    upload(&gpu, &(uint32_t){7}, 4);
    assert_works(cufftExecR2C(plan, data, data));
    assert_int_equal(first_word(&gpu), UINT32_MAX);
    assert_works(cufftDestroy(plan));
    assert_int_equal(cufftExecR2C(plan, data, data), CUFFT_INVALID_PLAN);
}

SIMULATED_TEST(it_takes_memory_and_is_captured, "h100", "")
{
    const struct gpu gpu = open_gpu(0);
    const size_t before = free_bytes();
    const cufftHandle plan = plan_plane(&gpu, CUFFT_R2C);
    assert_in_range(before - free_bytes(), 64 << 20, 65 << 20);
    begin_capture(&gpu);
    assert_works(cufftExecR2C(plan, pointer_to(gpu.buffer), pointer_to(gpu.buffer)));
    CUgraphExec graph = end_capture(&gpu);
    float values[ROWS][2 * HALF] = {{1, 2}, {4}};
    upload(&gpu, values, sizeof values);
    assert_works(cuGraphLaunch(graph, gpu.stream));
    download(&gpu, values, sizeof values);
    assert_near(values[0][0], 7, 0);
    assert_works(cufftDestroy(plan));
    assert_int_equal(cuGraphLaunch(graph, gpu.stream), CUDA_ERROR_INVALID_HANDLE);
}

SIMULATED_TEST(it_can_load_and_then_fail, "h100,h100,h100",
               "0:cufft-error,1:cufft-error:call=MakePlan,2:cufft-error:call=Exec")
{
    cufftHandle plan = 0;
    size_t work = 0;
    open_gpu(0);
    assert_int_equal(cufftCreate(&plan), CUFFT_INTERNAL_ERROR);
    struct gpu gpu = open_gpu(1);
    assert_int_equal(cufftMakePlanMany64(create_on(&gpu), 1, &(long long){LENGTH}, NULL, 0, 0, NULL,
                                         0, 0, CUFFT_R2C, 1, &work),
                     CUFFT_INTERNAL_ERROR);
    gpu = open_gpu(2);
    void *data = pointer_to(gpu.buffer);
    assert_int_equal(cufftExecR2C(plan_plane(&gpu, CUFFT_R2C), data, data), CUFFT_EXEC_FAILED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_rows_are_padded_and_nothing_is_normalised),
        cmocka_unit_test(an_inverse_real_transform_destroys_its_input),
        cmocka_unit_test(a_batch_may_be_interleaved),
        cmocka_unit_test(bad_calls_are_refused),
        cmocka_unit_test(it_takes_memory_and_is_captured),
        cmocka_unit_test(it_can_load_and_then_fail),
        cmocka_unit_test(a_callers_work_area_must_fit_and_is_overwritten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
