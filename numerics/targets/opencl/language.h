/* What OpenCL C lacks of C's headers and of CUDA's words. `embed` puts this before a kernel file,
 * which then takes the same paths as on a CUDA card.
 *
 * Pointers name no address space. Where the device has the generic one, that is theirs; on a CPU
 * and on NVIDIA's cards there is only one anyway. */
#ifndef NUMERICS_TARGETS_OPENCL_LANGUAGE_H
#define NUMERICS_TARGETS_OPENCL_LANGUAGE_H

#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;

#define NULL 0
#define INT64_C(number) number##L
#define UINT64_C(number) number##UL
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define static_assert _Static_assert
#define memcpy __builtin_memcpy

#define __CUDACC__ 1
#define __host__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __popc popcount
#define IN_GLOBAL_MEMORY(type, pointer) ((volatile __global type *)(ulong)(pointer))

#define fmaf fma
#define sqrtf sqrt
#define fabsf fabs
#define fminf fmin
#define fmaxf fmax
#define floorf floor
#define ceilf ceil
#define rintf rint
#define copysignf copysign
#define frexpf frexp
#define ldexpf ldexp
#define expf exp
#define logf log
#define sinf sin
#define cosf cos
#define powf pow

static __forceinline__ float float_of_half(ushort bits)
{
    return vload_half(0, (const __private half *)&bits);
}

static __forceinline__ ushort half_of_float(float value)
{
    ushort bits;
    vstore_half_rte(value, 0, (__private half *)&bits);
    return bits;
}

/* Names that are free in C, and that OpenCL C has taken. */
#define all own_all
#define any own_any
#define as_half own_as_half
#define barrier own_barrier
#define clamp own_clamp
#define constant own_constant
#define cross own_cross
#define degrees own_degrees
#define distance own_distance
#define dot own_dot
#define generic own_generic
#define global own_global
#define half own_half
#define kernel own_kernel
#define length own_length
#define local own_local
#define mad own_mad
#define mix own_mix
#define normalize own_normalize
#define pipe own_pipe
#define prefetch own_prefetch
#define private own_private
#define radians own_radians
#define rotate own_rotate
#define shuffle own_shuffle
#define sign own_sign
#define step own_step

#endif
