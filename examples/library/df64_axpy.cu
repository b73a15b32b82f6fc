/* y = a x + y to about 14 digits, on a card's FP32 units alone.
 *
 *     nvcc df64_axpy.cu $(pkg-config --cflags orchestrate) -o df64_axpy */
#include <orchestrate/df64_math.h>
#include <stdio.h>

__global__ void axpy(int count, orch_df64 a, const orch_df64 *x, orch_df64 *y)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = orch_df64_add(orch_df64_mul(a, x[i]), y[i]);
}

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

int main()
{
    const int count = 1024, block = 256;
    orch_df64 *x, *y;
    check(cudaMallocManaged(&x, count * sizeof *x));
    check(cudaMallocManaged(&y, count * sizeof *y));
    for (int i = 0; i < count; i++) {
        x[i] = orch_df64_of_float(i);
        y[i] = orch_df64_of_float(1.0F);
    }

    const orch_df64 third = ORCH_DF64_CONSTANT(1.0 / 3);
    axpy<<<(count + block - 1) / block, block>>>(count, third, x, y);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    printf("1000 / 3 + 1 = %.11f\n", (double)y[1000].high + y[1000].low);

    check(cudaFree(x));
    check(cudaFree(y));
    return 0;
}
