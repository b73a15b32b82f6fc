#include "tests/numerics/oracle.h"

#include <mpfr.h>
#include <stdbool.h>

#include "tests/testing.h"

static const float u = 0x1p-24F;

/* In [0, 1), by SplitMix64. */
static double next_fraction(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

static float next_sign(uint64_t *state)
{
    return next_fraction(state) < 0.5 ? -1.0F : 1.0F;
}

/* Half are nearly half an ulp, where rounding errors are largest; the rest are of any size
 * below. */
static orch_df64 with_low_word(float high, uint64_t *state)
{
    const bool extreme = next_fraction(state) < 0.5;
    const double share =
        extreme ? 1 - 0.01 * next_fraction(state) : exp2(-30 * pow(next_fraction(state), 4));
    const float low = next_sign(state) * ldexpf(u, ilogbf(high)) * (float)share;
    return orch_df64_fast_two_sum(high, low);
}

/* Significands crowd just above 1 and just below 2, where the bounds are nearly reached. */
static orch_df64 next_number(uint64_t *state, int exponents)
{
    const double offset = pow(next_fraction(state), 6);
    const double significand = next_fraction(state) < 0.7 ? 1 + offset : 2 - offset;
    const int exponent = (int)((2 * next_fraction(state) - 1) * exponents);
    return with_low_word(next_sign(state) * ldexpf((float)significand, exponent), state);
}

static orch_df64 absolute(orch_df64 a)
{
    return a.high < 0 ? orch_df64_negate(a) : a;
}

static void addends(int index, uint64_t *state, orch_df64 *a, orch_df64 *b)
{
    if (index == 0) { /* Muller and Rideau's, which reaches the bound as u goes to 0 */
        *a = (orch_df64){1, u - u * u};
        *b = (orch_df64){-0.5F + u / 2, -u * u / 2 + u * u * u};
    } else if (index == 1) { /* everything cancels */
        *b = orch_df64_negate(*a);
    } else if (index % 4 == 2) { /* the high words cancel */
        *b = with_low_word(-a->high, state);
    } else if (index % 4 == 3) { /* all but their last bits do */
        const float ulps = floorf((float)(16 * next_fraction(state))) - 8;
        *b = with_low_word(-a->high * (1 + 2 * u * ulps), state);
    } else if (index % 4 == 0) { /* they are of like size */
        *a = next_number(state, 2);
        *b = next_number(state, 2);
    }
}

void oracle_operands(enum operation operation, int index, orch_df64 *a, orch_df64 *b)
{
    uint64_t state = (uint64_t)index * 0x2545F4914F6CDD1D + operation;
    *a = next_number(&state, 25);
    *b = next_number(&state, 25);
    if (operation == OPERATION_ADD) {
        addends(index, &state, a, b);
    } else if (operation == OPERATION_MULTIPLY_ADD) { /* its bound is for sums that do not cancel */
        *b = absolute(*b);
    } else if (operation == OPERATION_ROOT) {
        *a = index == 0 ? orch_df64_of_float(0) : absolute(*a);
    } else if (operation == OPERATION_EXP && index % 4 == 0) { /* the reduction cancels */
        *a = with_low_word((float)((index / 4 % 226 - 99.5 + index % 8 / 8.0) * M_LN2 + 1e-9),
                           &state);
    } else if (operation == OPERATION_EXP) {
        const double argument = -69 + 157 * next_fraction(&state);
        *a = with_low_word((float)(index % 4 == 1 ? ldexp(argument, -index % 40) : argument),
                           &state);
    } else if (operation == OPERATION_LOG && index % 2 == 0) { /* the result is tiny */
        *a = with_low_word(1 + ldexpf(a->high, -ilogbf(a->high) - 2 - index / 2 % 30), &state);
    } else if (operation == OPERATION_LOG) {
        *a = absolute(next_number(&state, index % 4 == 1 ? 2 : 125));
    }
}

static void set_pair(mpfr_t to, orch_df64 from)
{
    mpfr_set_flt(to, from.high, MPFR_RNDN);
    mpfr_add_d(to, to, from.low, MPFR_RNDN);
}

static void true_result(enum operation operation, mpfr_t truth, const mpfr_t a, const mpfr_t b)
{
    if (operation == OPERATION_ADD)
        mpfr_add(truth, a, b, MPFR_RNDN);
    else if (operation == OPERATION_MULTIPLY)
        mpfr_mul(truth, a, b, MPFR_RNDN);
    else if (operation == OPERATION_MULTIPLY_ADD)
        mpfr_fma(truth, a, b, a, MPFR_RNDN);
    else if (operation == OPERATION_DIVIDE)
        mpfr_div(truth, a, b, MPFR_RNDN);
    else if (operation == OPERATION_ROOT)
        mpfr_sqrt(truth, a, MPFR_RNDN);
    else if (operation == OPERATION_EXP)
        mpfr_exp(truth, a, MPFR_RNDN);
    else
        mpfr_log(truth, a, MPFR_RNDN);
}

static double relative_error(enum operation operation, orch_df64 a, orch_df64 b, orch_df64 result)
{
    mpfr_t exact_a, exact_b, gap, truth;
    mpfr_inits2(192, exact_a, exact_b, gap, truth, (mpfr_ptr)NULL);
    set_pair(exact_a, a);
    set_pair(exact_b, b);
    set_pair(gap, result);
    true_result(operation, truth, exact_a, exact_b);
    mpfr_sub(gap, gap, truth, MPFR_RNDN);
    if (!mpfr_zero_p(gap))
        mpfr_div(gap, gap, truth, MPFR_RNDN);
    const double error = fabs(mpfr_get_d(gap, MPFR_RNDA));
    mpfr_clears(exact_a, exact_b, gap, truth, (mpfr_ptr)NULL);
    return error;
}

double oracle_judge(enum operation operation, orch_df64 a, orch_df64 b, orch_df64 result)
{
    const double bounds[OPERATION_COUNT] = {[OPERATION_ADD] = 3 + 13 * 0x1p-24,
                                            [OPERATION_MULTIPLY] = 4,
                                            [OPERATION_MULTIPLY_ADD] = 7 + 14 * 0x1p-24,
                                            [OPERATION_DIVIDE] = 15 + 56 * 0x1p-24,
                                            [OPERATION_ROOT] = 25.0 / 8,
                                            [OPERATION_EXP] = 1e-13 * 0x1p48,
                                            [OPERATION_LOG] = 1e-13 * 0x1p48};
    const double error = relative_error(operation, a, b, result) * 0x1p48;
    if (!(error <= bounds[operation]) || result.high + result.low != result.high)
        fail_msg("operation %d of %a%+a and %a%+a gave %a%+a, which is off by %g u^2", operation,
                 a.high, a.low, b.high, b.low, result.high, result.low, error);
    return error;
}

orch_df64 oracle_standalone(enum operation operation, orch_df64 a, orch_df64 b)
{
    switch (operation) {
    case OPERATION_ADD:
        return orch_df64_add(a, b);
    case OPERATION_MULTIPLY:
        return orch_df64_mul(a, b);
    case OPERATION_MULTIPLY_ADD:
        return orch_df64_add(orch_df64_mul(a, b), a);
    case OPERATION_DIVIDE:
        return orch_df64_divide(a, b);
    case OPERATION_ROOT:
        return orch_df64_sqrt(a);
    case OPERATION_EXP:
        return orch_df64_exp(a);
    default:
        return orch_df64_log(a);
    }
}
