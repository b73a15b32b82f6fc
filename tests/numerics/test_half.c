/* The portable conversions, for every half and on both sides of every rounding boundary. That the
 * CPU's and the GPU's instructions agree with them is in tests/physics/flow/lbm/test_same_bits.c.
 */
#include <math.h>

#include "numerics/half.h"
#include "tests/testing.h"

enum { INFINITE = 0x7c00, NEGATIVE = 0x8000 };

/* By the standard's definition, which makes infinity's pattern 65536. */
static float value_of(int bits)
{
    const int exponent = bits >> 10, fraction = bits & 1023;
    return exponent ? ldexpf((float)(1024 + fraction), exponent - 25)
                    : ldexpf((float)fraction, -24);
}

static void every_half_is_exact(void **state)
{
    (void)state;
    for (int bits = 0; bits < INFINITE; bits++) {
        assert_true(float_of_half(bits) == value_of(bits));
        assert_true(float_of_half(bits | NEGATIVE) == -value_of(bits));
        assert_int_equal(half_of_float(value_of(bits)), bits);
        assert_int_equal(half_of_float(-value_of(bits)), bits | NEGATIVE);
    }
}

static void rounding_is_to_the_nearest_and_ties_to_even(void **state)
{
    (void)state;
    for (int bits = 0; bits < INFINITE; bits++) {
        const float tie = (value_of(bits) + value_of(bits + 1)) / 2;
        assert_int_equal(half_of_float(nextafterf(tie, 0)), bits);
        assert_int_equal(half_of_float(tie), bits + bits % 2);
        assert_int_equal(half_of_float(nextafterf(tie, INFINITY)), bits + 1);
    }
}

static void a_blow_up_stays_visible(void **state)
{
    (void)state;
    assert_true(float_of_half(half_of_float(-1e9F)) == -INFINITY);
    assert_true(isnan(float_of_half(half_of_float(NAN))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_is_exact),
        cmocka_unit_test(rounding_is_to_the_nearest_and_ties_to_even),
        cmocka_unit_test(a_blow_up_stays_visible),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
