/* exp and log in DF64, for C and CUDA, on single values. Each is within 1e-13 of the true result,
 * relatively, unless that is below about 1e-30, where the low word starts to lose digits. */
#ifndef ORCH_DF64_MATH_H
#define ORCH_DF64_MATH_H

#include <math.h>

#include "df64.h"

/* An initialiser from a constant expression; the compiler does the double arithmetic. */
// clang-format off
#define ORCH_DF64_CONSTANT(value) {(float)(value), (float)((value) - (double)(float)(value))}
// clang-format on

ORCH_DF64_INLINE orch_df64 orch_df64_of_float(float a)
{
    const orch_df64 exact = {a, 0.0F};
    return exact;
}

/* a * 2^exponent. */
ORCH_DF64_INLINE orch_df64 orch_df64_scale(orch_df64 a, int exponent)
{
    const orch_df64 scaled = {ldexpf(a.high, exponent), ldexpf(a.low, exponent)};
    return scaled;
}

/* a + multiple * ln 2. The constant has three words, because most of the sum may cancel. */
ORCH_DF64_INLINE orch_df64 orch_df64_add_ln2(orch_df64 a, float multiple)
{
    a = orch_df64_add(a, orch_df64_two_product(multiple, 0.693147182F));
    a = orch_df64_add(a, orch_df64_two_product(multiple, -1.90465421e-9F));
    return orch_df64_add(a, orch_df64_two_product(multiple, -8.78318374e-17F));
}

/* The coefficients run from the highest power down. */
ORCH_DF64_INLINE orch_df64 orch_df64_polynomial(const orch_df64 *coefficients, int count,
                                                orch_df64 x)
{
    orch_df64 sum = coefficients[0];
    for (int i = 1; i < count; i++)
        sum = orch_df64_add(orch_df64_mul(sum, x), coefficients[i]);
    return sum;
}

/* exp a = 2^k exp r, with |r| <= ln(2) / 2, by Taylor's series. Overflow gives infinity. */
ORCH_DF64_INLINE orch_df64 orch_df64_exp(orch_df64 a)
{
    const orch_df64 inverse_factorials[] = {ORCH_DF64_CONSTANT(1.0 / 479001600),
                                            ORCH_DF64_CONSTANT(1.0 / 39916800),
                                            ORCH_DF64_CONSTANT(1.0 / 3628800),
                                            ORCH_DF64_CONSTANT(1.0 / 362880),
                                            ORCH_DF64_CONSTANT(1.0 / 40320),
                                            ORCH_DF64_CONSTANT(1.0 / 5040),
                                            ORCH_DF64_CONSTANT(1.0 / 720),
                                            ORCH_DF64_CONSTANT(1.0 / 120),
                                            ORCH_DF64_CONSTANT(1.0 / 24),
                                            ORCH_DF64_CONSTANT(1.0 / 6),
                                            ORCH_DF64_CONSTANT(1.0 / 2),
                                            ORCH_DF64_CONSTANT(1.0),
                                            ORCH_DF64_CONSTANT(1.0)};
    if (!(fabsf(a.high) < 110.0F)) /* out of a float's range, or NaN */
        return orch_df64_of_float(a.high < 0.0F ? 0.0F : a.high * INFINITY);
    const float k = rintf(a.high * 1.44269502F);
    const orch_df64 r = orch_df64_add_ln2(a, -k);
    const orch_df64 power =
        orch_df64_scale(orch_df64_polynomial(inverse_factorials, 13, r), (int)k);
    return power.high < INFINITY ? power : orch_df64_of_float(INFINITY);
}

/* log a = k ln 2 + 2 atanh s, with a = 2^k m, s = (m - 1) / (m + 1) and |s| < 0.172, by the series
 * of atanh. The logarithm of 0 is minus infinity, and that of a negative number NaN. */
ORCH_DF64_INLINE orch_df64 orch_df64_log(orch_df64 a)
{
    const orch_df64 twice_inverse_odds[] = {
        ORCH_DF64_CONSTANT(2.0 / 19), ORCH_DF64_CONSTANT(2.0 / 17), ORCH_DF64_CONSTANT(2.0 / 15),
        ORCH_DF64_CONSTANT(2.0 / 13), ORCH_DF64_CONSTANT(2.0 / 11), ORCH_DF64_CONSTANT(2.0 / 9),
        ORCH_DF64_CONSTANT(2.0 / 7),  ORCH_DF64_CONSTANT(2.0 / 5),  ORCH_DF64_CONSTANT(2.0 / 3),
        ORCH_DF64_CONSTANT(2.0)};
    if (!(a.high > 0.0F && a.high < INFINITY))
        return orch_df64_of_float(a.high == 0.0F ? -INFINITY : a.high < 0.0F ? NAN : a.high);
    int k = 0;
    if (frexpf(a.high, &k) < 0.707106769F)
        k--;
    const orch_df64 m = orch_df64_scale(a, -k), one = orch_df64_of_float(1.0F);
    const orch_df64 s = orch_df64_divide(orch_df64_sub(m, one), orch_df64_add(m, one));
    const orch_df64 series = orch_df64_polynomial(twice_inverse_odds, 10, orch_df64_mul(s, s));
    return orch_df64_add_ln2(orch_df64_mul(s, series), (float)k);
}

#endif
