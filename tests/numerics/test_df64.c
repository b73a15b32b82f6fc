/* The standalone DF64 headers against MPFR. */
#include <mpfr.h>

#include "tests/numerics/oracle.h"
#include "tests/testing.h"

static double worst_error(enum operation operation, int count)
{
    double worst = 0;
    for (int index = 0; index < count; index++) {
        orch_df64 a, b;
        oracle_operands(operation, index, &a, &b);
        worst = fmax(worst, oracle_judge(operation, a, b, oracle_standalone(operation, a, b)));
    }
    print_message("worst of %d: %.3f u^2 = %.2g\n", count, worst, worst * 0x1p-48);
    return worst;
}

/* The oracle asserts each bound. That the worst error comes near it shows the operands are hard. */
static void sums_keep_their_bound_however_much_cancels(void **state)
{
    (void)state;
    assert_true(worst_error(OPERATION_ADD, 200000) > 2.999);
}

static void products_keep_their_bound(void **state)
{
    (void)state;
    assert_true(worst_error(OPERATION_MULTIPLY, 200000) > 3.5);
}

static void quotients_keep_their_bound(void **state)
{
    (void)state;
    assert_true(worst_error(OPERATION_DIVIDE, 200000) > 6);
}

static void roots_keep_their_bound(void **state)
{
    (void)state;
    assert_true(worst_error(OPERATION_ROOT, 200000) > 2.5);
}

static void exp_and_log_are_good_to_1e_13(void **state)
{
    (void)state;
    assert_true(worst_error(OPERATION_EXP, 30000) > 1);
    assert_true(worst_error(OPERATION_LOG, 30000) > 1);
}

static void assert_exactly(orch_df64 value, float expected)
{
    assert_true(value.high == expected && value.low == 0);
}

static void exp_and_log_have_their_limits(void **state)
{
    (void)state;
    assert_exactly(orch_df64_exp(orch_df64_of_float(0)), 1);
    assert_exactly(orch_df64_exp(orch_df64_of_float(89)), INFINITY);
    assert_exactly(orch_df64_exp(orch_df64_of_float(1e30F)), INFINITY);
    assert_exactly(orch_df64_exp(orch_df64_of_float(-105)), 0);
    assert_exactly(orch_df64_exp(orch_df64_of_float(-INFINITY)), 0);
    assert_true(isnan(orch_df64_exp(orch_df64_of_float(NAN)).high));

    assert_exactly(orch_df64_log(orch_df64_of_float(1)), 0);
    assert_exactly(orch_df64_log(orch_df64_of_float(0)), -INFINITY);
    assert_exactly(orch_df64_log(orch_df64_of_float(INFINITY)), INFINITY);
    assert_true(isnan(orch_df64_log(orch_df64_of_float(-1)).high));
    assert_true(isnan(orch_df64_log(orch_df64_of_float(NAN)).high));

    const orch_df64 largest = {88.72F, 0}, subnormal = {0x3p-149F, 0};
    oracle_judge(OPERATION_EXP, largest, largest, orch_df64_exp(largest));
    oracle_judge(OPERATION_LOG, subnormal, subnormal, orch_df64_log(subnormal));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_keep_their_bound_however_much_cancels),
        cmocka_unit_test(products_keep_their_bound),
        cmocka_unit_test(quotients_keep_their_bound),
        cmocka_unit_test(roots_keep_their_bound),
        cmocka_unit_test(exp_and_log_are_good_to_1e_13),
        cmocka_unit_test(exp_and_log_have_their_limits),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    mpfr_free_cache();
    return failed;
}
