/* IEEE half precision, for one value, with the same bits from C and from CUDA. The tier f16s stores
 * a value times HALF_SCALE, which spends the half's range on magnitudes under 2. */
#ifndef NUMERICS_HALF_H
#define NUMERICS_HALF_H

#include <stdint.h>
#include <string.h>

typedef uint16_t half_bits;

#define HALF_SCALE 32768.0F

#if defined(DIALECT_TARGET_OPENCL)

/* targets/opencl/language.h has both conversions. */

#elif defined(__CUDACC__)

static __device__ __forceinline__ float float_of_half(half_bits bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

static __device__ __forceinline__ half_bits half_of_float(float value)
{
    half_bits bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

#elif defined(__F16C__)
#include <immintrin.h>

static inline float float_of_half(half_bits bits)
{
    return _cvtsh_ss(bits);
}

static inline half_bits half_of_float(float value)
{
    return (half_bits)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(value), _MM_FROUND_TO_NEAREST_INT));
}

#else

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_LEAST_NORMAL = 0x0400,
    HALF_LOST_BITS = 13,           /* of a float's fraction */
    HALF_REBIAS = (127 - 15) << 23 /* between the exponents, in a float's bits */
};

static inline float float_of_half(half_bits bits)
{
    const uint32_t size = bits & ~(uint32_t)HALF_SIGN;
    const uint32_t wide = (size << HALF_LOST_BITS) + (size < HALF_INFINITY ? 1U : 2U) * HALF_REBIAS;
    float value = (float)size * 0x1p-24F;
    if (size >= HALF_LEAST_NORMAL)
        memcpy(&value, &wide, sizeof value);
    return bits & HALF_SIGN ? -value : value;
}

/* To the nearest, and a tie to even. */
static inline half_bits half_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t sign = bits >> 16 & HALF_SIGN, wide = bits << 1 >> 1;
    const float size = sign ? -value : value;
    if (!(size < 0x1p16F))
        return (half_bits)(sign | (size >= 0x1p16F ? HALF_INFINITY : HALF_NAN));
    if (size < 0x1p-14F) /* adding a half rounds to a multiple of 2^-24, the least subnormal */
        return (half_bits)(sign | (uint32_t)((size + 0.5F - 0.5F) * 0x1p24F));
    const uint32_t nudge = (1U << (HALF_LOST_BITS - 1)) - 1 + (wide >> HALF_LOST_BITS & 1);
    return (half_bits)(sign | (wide - HALF_REBIAS + nudge) >> HALF_LOST_BITS);
}

#endif
#endif
