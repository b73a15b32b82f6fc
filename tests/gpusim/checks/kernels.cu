/* Kernels for testing the simulator itself. */
#include "tests/gpusim/checks/forms.h"

static __device__ int item()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void forms(const __grid_constant__ form_arguments arguments)
{
    evaluate_forms(&arguments, item());
}

extern "C" __global__ void __launch_bounds__(128) increment(uint32_t *values)
{
    values[item()]++;
}

/* Where C leaves the result open and a card does not. */
extern "C" __global__ void edges(float *values)
{
    uint16_t half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(values[3]));
    asm("cvt.f32.f16 %0, %1;" : "=f"(values[3]) : "h"(half));
    values[0] = __int_as_float(__float2int_rz(values[0]));
    values[1] = fminf(values[1], values[2]);
    values[2] = expf(values[4]);
    values[4] = (float)log((double)values[4]);
}

template <typename Real>
static __device__ void chain(Real *values)
{
    Real value = 0;
#pragma unroll 16
    for (int turn = 0; turn < 4096; turn++)
        value = fma(value, (Real)0.5, (Real)item());
    values[item()] = value;
}

extern "C" __global__ void chain_f32(float *values)
{
    chain(values);
}

extern "C" __global__ void chain_f64(double *values)
{
    chain(values);
}
