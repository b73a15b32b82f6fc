/* Functions made of the dialect's own operations, so that they too give the same bits everywhere.
 * Include it after the dialect. */
#ifndef NUMERICS_FUNCTIONS_H
#define NUMERICS_FUNCTIONS_H

#include <string.h>

/* A word that is added to ROUNDER is rounded to a whole number, and holds that in its lowest bits.
 */
#if WORD_BITS == 32
#define ROUNDER 0x1.8p23F
enum { FRACTION_BITS = 23, EXPONENT_BIAS = 127, LARGEST_EXPONENT = 87 };
#else
#define ROUNDER 0x1.8p52
enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023, LARGEST_EXPONENT = 708 };
#endif

enum { EXPONENTIAL_TERMS = sizeof(stored) == sizeof(float) ? 8 : 14 };

#ifdef DIALECT_TIER_DF64
// clang-format off
INLINE word leading_word(real a)         { return a.high; }
INLINE real real_of_word(word a)         { return pair_of(a, word_of(0)); }
INLINE real scaled_exactly(real a, word b) { return pair_of(a.high * b, a.low * b); }
#else
INLINE word leading_word(real a)         { return a; }
INLINE real real_of_word(word a)         { return a; }
INLINE real scaled_exactly(real a, word b) { return a * b; }
// clang-format on
#endif

/* Ties go to the even one. In df64 the high word decides. */
INLINE real nearest_whole(real a)
{
#if !defined(DIALECT_VECTORS)
    return real_of_word(WORD_FUNCTION(rint)(leading_word(a)));
#elif defined(DIALECT_TARGET_AVX512)
    return real_of_word(VECTOR(roundscale)(leading_word(a), _MM_FROUND_NO_EXC));
#else
    return real_of_word(VECTOR(round)(leading_word(a), _MM_FROUND_NO_EXC));
#endif
}

/* An integer for each lane, as wide as a word. Sums and shifts wrap. */
#ifdef DIALECT_VECTORS
typedef word_bits integers __attribute__((vector_size(sizeof(word))));
#else
typedef word_bits integers;
#endif

INLINE integers bits_of_word(word value)
{
    integers bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE word word_of_bits(integers bits)
{
    word value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Of a whole number whose magnitude is under 2^22. */
INLINE integers integers_of(word whole)
{
    return bits_of_word(whole + word_of(ROUNDER)) - bits_of_word(word_of(ROUNDER));
}

#if WORD_BITS == 32
/* They are taken as signed, and rounded to nearest. */
INLINE word word_of_integers(integers whole)
{
#ifdef DIALECT_VECTORS
    typedef int32_t signed_integers __attribute__((vector_size(sizeof(word))));
    return __builtin_convertvector((signed_integers)whole, word);
#else
    return (float)(int32_t)whole;
#endif
}
#endif

INLINE real inverse_factorial(int number)
{
    double factorial = 1;
    EACH (factor, EXPONENTIAL_TERMS)
        factorial *= factor < number ? factor + 1 : 1;
    return literal(1 / factorial);
}

/* For a magnitude up to LARGEST_EXPONENT. exp a = 2^k exp r, with |r| <= ln(2) / 2, by Taylor's
 * series. Its even and odd terms are summed apart, which halves the chain of operations. */
INLINE real exponential_in_range(real a)
{
    /* The first part of ln 2 is short enough for its product with k to be exact. */
    const double ln2_first = 0x1.62e4p-1, ln2_rest = 0x1.7f7d1cf79abcap-20;
    const word rounded =
        leading_word(a) * word_of((scalar_word)0x1.71547652b82fep0) + word_of(ROUNDER);
    const real k = real_of_word(rounded - word_of(ROUNDER));
    const real r = settle(mad(k, literal(-ln2_rest), settle(mad(k, literal(-ln2_first), a))));

    const real square = mul(r, r);
    real even = inverse_factorial(EXPONENTIAL_TERMS - 2),
         odd = inverse_factorial(EXPONENTIAL_TERMS - 1);
    EACH (pair, EXPONENTIAL_TERMS / 2 - 2) {
        even = mad(even, square, inverse_factorial(EXPONENTIAL_TERMS - 4 - 2 * pair));
        odd = mad(odd, square, inverse_factorial(EXPONENTIAL_TERMS - 3 - 2 * pair));
    }
    const real series = add(mad(mad(odd, r, even), square, r), literal(1));
    return scaled_exactly(series,
                          word_of_bits((bits_of_word(rounded) + EXPONENT_BIAS) << FRACTION_BITS));
}

/* Within 2 of the tier's rounding units, in df64 above 1e-30. Out of range it is 0 or infinite. */
INLINE real exponential(real a)
{
    const word lead = leading_word(a);
    return choose(word_less(lead, word_of(-LARGEST_EXPONENT)), literal(0),
                  choose(word_less(word_of(LARGEST_EXPONENT), lead),
                         real_of_word(word_of(INFINITY)), exponential_in_range(a)));
}

#endif
