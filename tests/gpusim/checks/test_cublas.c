/* The cuBLAS stand-in's layout, formats and rules. */
#include <cublas_v2.h>
#include <stdlib.h>

#include "tests/gpusim/checks/harness.h"

static cublasHandle_t create_on(const struct gpu *gpu)
{
    cublasHandle_t handle = NULL;
    assert_works(cublasCreate(&handle));
    assert_works(cublasSetStream(handle, gpu->stream));
    return handle;
}

SIMULATED_TEST(matrices_are_column_major, "titanv", "")
{
    struct {
        double a[2][3], b[2][2][2], c[2][2][3]; /* a column a row; the 9s are in the gaps */
    } data = {{{1, 2, 9}, {3, 4, 9}},
              {{{5, 6}, {7, 8}}, {{1, 0}, {0, 1}}},
              {{{NAN, NAN, 9}, {NAN, NAN, 9}}, {{NAN, NAN, 9}, {NAN, NAN, 9}}}};
    const double expected[2][2][3] = {{{52, 76, 9}, {60, 88, 9}}, {{2, 4, 9}, {6, 8, 9}}};
    const double alpha = 2, beta = 0;
    const struct gpu gpu = open_gpu(0);
    upload(&gpu, &data, sizeof data);
    double *start = pointer_to(gpu.buffer);
    assert_works(cublasGemmStridedBatchedEx(create_on(&gpu), CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 2,
                                            &alpha, start, CUDA_R_64F, 3, 0, start + 6, CUDA_R_64F,
                                            2, 4, &beta, start + 14, CUDA_R_64F, 3, 6, 2,
                                            CUBLAS_COMPUTE_64F_PEDANTIC, CUBLAS_GEMM_DEFAULT));
    download(&gpu, &data, sizeof data);
    assert_memory_equal(data.c, expected, sizeof expected);
}

static cublasStatus_t multiply(const struct gpu *gpu, cublasHandle_t handle, int leading,
                               cublasComputeType_t compute)
{
    const float alpha = 1, beta = 0;
    float *start = pointer_to(gpu->buffer);
    return cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &alpha, start,
                                      CUDA_R_32F, leading, 0, start + 1, CUDA_R_32F, 1, 0, &beta,
                                      start + 2, CUDA_R_32F, 1, 0, 1, compute, CUBLAS_GEMM_DEFAULT);
}

static float times_one(const struct gpu *gpu, float value, cublasComputeType_t compute)
{
    float values[] = {value, 1, NAN};
    upload(gpu, values, sizeof values);
    assert_works(multiply(gpu, create_on(gpu), 1, compute));
    download(gpu, values, sizeof values);
    return values[2];
}

SIMULATED_TEST(reduced_formats_lose_bits_where_the_card_has_them, "rtx3090,titanv", "")
{
    const struct gpu ampere = open_gpu(0), volta = open_gpu(1);
    const float value = 1 + 0x1p-8F + 0x1p-11F + 0x1p-20F;
    assert_near(times_one(&ampere, value, CUBLAS_COMPUTE_32F_PEDANTIC), value, 0);
    assert_near(times_one(&ampere, value, CUBLAS_COMPUTE_32F_FAST_TF32), 1 + 0x1p-8, 0);
    assert_near(times_one(&ampere, value, CUBLAS_COMPUTE_32F_FAST_16F), 1 + 0x1p-8 + 0x1p-10, 0);
    assert_near(times_one(&ampere, value, CUBLAS_COMPUTE_32F_FAST_16BF), 1 + 0x1p-7, 0);
    assert_near(times_one(&ampere, 1e-8F, CUBLAS_COMPUTE_32F_FAST_16F), 0, 0);
    assert_true(isinf(times_one(&ampere, 7e4F, CUBLAS_COMPUTE_32F_FAST_16F)));
    assert_near(times_one(&volta, value, CUBLAS_COMPUTE_32F_FAST_TF32), value, 0);
    setenv("NVIDIA_TF32_OVERRIDE", "0", 1);
    assert_near(times_one(&ampere, value, CUBLAS_COMPUTE_32F_FAST_TF32), value, 0);
}

SIMULATED_TEST(bad_calls_are_refused, "rtx3090,titanv", "")
{
    const struct gpu gpu = open_gpu(0);
    cublasHandle_t handle = create_on(&gpu);
    assert_int_equal(multiply(&gpu, handle, 0, CUBLAS_COMPUTE_32F), CUBLAS_STATUS_INVALID_VALUE);
    assert_int_equal(multiply(&gpu, handle, 1, CUBLAS_COMPUTE_64F), CUBLAS_STATUS_NOT_SUPPORTED);
    open_gpu(1);
    assert_int_equal(multiply(&gpu, handle, 1, CUBLAS_COMPUTE_32F), CUBLAS_STATUS_NOT_INITIALIZED);
}

SIMULATED_TEST(it_takes_memory_and_is_captured, "h100", "")
{
    const struct gpu gpu = open_gpu(0);
    const size_t before = free_bytes();
    cublasHandle_t handle = create_on(&gpu);
    assert_int_equal(before - free_bytes(), 64 << 20);
    begin_capture(&gpu);
    assert_works(multiply(&gpu, handle, 1, CUBLAS_COMPUTE_32F));
    CUgraphExec graph = end_capture(&gpu);
    float values[] = {2, 3, 0};
    upload(&gpu, values, sizeof values);
    assert_works(cuGraphLaunch(graph, gpu.stream));
    download(&gpu, values, sizeof values);
    assert_near(values[2], 6, 0);
}

SIMULATED_TEST(it_can_load_and_then_fail, "h100,h100", "0:cublas-error,1:cublas-error:call=Gemm")
{
    cublasHandle_t handle = NULL;
    open_gpu(0);
    assert_int_equal(cublasCreate(&handle), CUBLAS_STATUS_NOT_INITIALIZED);
    const struct gpu gpu = open_gpu(1);
    assert_int_equal(multiply(&gpu, create_on(&gpu), 1, CUBLAS_COMPUTE_32F),
                     CUBLAS_STATUS_EXECUTION_FAILED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matrices_are_column_major),
        cmocka_unit_test(reduced_formats_lose_bits_where_the_card_has_them),
        cmocka_unit_test(bad_calls_are_refused),
        cmocka_unit_test(it_takes_memory_and_is_captured),
        cmocka_unit_test(it_can_load_and_then_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
