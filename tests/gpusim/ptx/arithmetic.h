/* The PTX operations that C has no operator for. Only translated kernels include this. */
#ifndef TESTS_GPUSIM_PTX_ARITHMETIC_H
#define TESTS_GPUSIM_PTX_ARITHMETIC_H

#include <fenv.h>
#include <math.h>

#include "tests/gpusim/ptx/program.h"

#define SAME_BITS(from_type, to_type, value)                                                       \
    ((union {                                                                                      \
         from_type from;                                                                           \
         to_type to;                                                                               \
     }){value}                                                                                     \
         .to)

#define f32_of_bits(bits) SAME_BITS(uint32_t, float, bits)
#define f64_of_bits(bits) SAME_BITS(uint64_t, double, bits)
#define bits_of_f32(value) SAME_BITS(float, uint32_t, value)
#define bits_of_f64(value) SAME_BITS(double, uint64_t, value)
#define FLOAT_OF_HALF(bits) ((float)SAME_BITS(uint16_t, _Float16, bits))
#define HALF_OF(value) SAME_BITS(_Float16, uint16_t, value)

/* A card puts -0 below +0, and takes a number before a NaN. */
static inline double ordered_min(double a, double b)
{
    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

static inline double ordered_max(double a, double b)
{
    return -ordered_min(-a, -b);
}

/* A whole number as an integer of that width. A card clamps, where C leaves the result open. */
static inline uint64_t saturate(double value, int bits, bool is_signed)
{
    const uint64_t largest = UINT64_MAX >> (64 - bits + is_signed);
    if (isnan(value))
        return bits == 64 ? UINT64_C(1) << 63 : 0;
    if (value >= (double)largest)
        return largest;
    if (value >= 0)
        return (uint64_t)value;
    if (!is_signed)
        return 0;
    return value <= -(double)largest - 1 ? ~largest : (uint64_t)(int64_t)value;
}

/* The mode is the letter after PTX's ".r". The volatiles keep the operation between the calls. */
#define DEFINE_DIRECTED(function, type)                                                            \
    static inline type directed_##function(char mode, volatile type a, type b, type c)             \
    {                                                                                              \
        fesetround(mode == 'z' ? FE_TOWARDZERO : mode == 'm' ? FE_DOWNWARD : FE_UPWARD);           \
        const volatile type result = function(a, b, c);                                            \
        fesetround(FE_TONEAREST);                                                                  \
        return result;                                                                             \
    }

DEFINE_DIRECTED(fmaf, float)
DEFINE_DIRECTED(fma, double)

static inline uint64_t low_bits(uint32_t count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline uint64_t extract_field(uint64_t value, uint8_t first, uint8_t count, int bits,
                                     bool is_signed)
{
    const int last = first + count < bits ? first + count - 1 : bits - 1;
    const bool negative = is_signed && count > 0 && (value >> last & 1);
    const uint64_t kept = first <= last ? low_bits(last - first + 1) : 0;
    return (kept ? value >> first & kept : 0) | (negative ? ~kept : 0);
}

static inline uint64_t insert_field(uint64_t field, uint64_t base, uint8_t first, uint8_t count)
{
    if (first >= 64)
        return base;
    return (base & ~(low_bits(count) << first)) | (field & low_bits(count)) << first;
}

/* Each nibble of the selector picks a byte of b:a, or with its top bit that byte's sign. */
static inline uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selector)
{
    uint32_t result = 0;
    for (int byte = 0; byte < 4; byte++, selector >>= 4) {
        const uint32_t picked = (uint8_t)(((uint64_t)b << 32 | a) >> 8 * (selector & 7));
        result |= (selector & 8 ? 0xff * (picked >> 7) : picked) << 8 * byte;
    }
    return result;
}

static inline uint64_t reverse_bits(uint64_t value)
{
    uint64_t reversed = 0;
    for (int bit = 0; bit < 64; bit++)
        reversed = reversed << 1 | (value >> bit & 1);
    return reversed;
}

#endif
