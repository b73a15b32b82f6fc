/* Copies a matrix of floats with the digits and the range of a shorter format. */
#define DIALECT_SCALAR
#include "devices/gemm/arguments.h"
#include "numerics/dialect.h"

union float_bits {
    float value;
    uint32_t bits;
};

enum { TF32_DROPPED_BITS = 13, FP16_DROPPED_BITS = 13, BF16_DROPPED_BITS = 16 };

INLINE float truncated(float value, int dropped)
{
    union float_bits number = {value};
    number.bits &= ~0U << dropped;
    return number.value;
}

/* To the nearest, and ties to even. A carry out of the fraction raises the exponent, as it
 * should. */
INLINE float rounded(float value, int dropped)
{
    union float_bits number = {value};
    number.bits += (1U << (dropped - 1)) - 1 + (number.bits >> dropped & 1);
    return truncated(number.value, dropped);
}

/* Below 2^-14 a half is a multiple of 2^-24, which is also the spacing of floats around 0.75. */
INLINE float as_half(float value)
{
    if (fabsf(value) < 0x1p-14F)
        return (value + 0.75F) - 0.75F;
    return fabsf(value) < 65520.0F ? rounded(value, FP16_DROPPED_BITS) : value * INFINITY;
}

KERNEL(shorten, struct shorten_arguments)
{
    const float value = args->from[at.z * args->batch_stride + at.y * args->row_stride + at.x];
    const float shortened = args->precision == GEMM_TF32   ? truncated(value, TF32_DROPPED_BITS)
                            : args->precision == GEMM_FP16 ? as_half(value)
                                                           : rounded(value, BF16_DROPPED_BITS);
    args->to[((int64_t)at.z * args->height + at.y) * args->width + at.x] =
        equal(value, value) ? shortened : value;
}

KERNEL_TABLE(KERNEL_ENTRY(shorten))
