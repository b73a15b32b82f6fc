/* How a full-size run judges its targets, which no simulated card is fast enough to reach. */
#include <stdlib.h>

#include "tests/qualify/session.h"
#include "tests/testing.h"

static void assert_judged(double measured, enum verdict expected, const char *phrase,
                          enum verdict of_stage)
{
    static struct session session;
    static struct stage_result result;
    session.current = &result;
    record_target(&session, "rate", measured, 0.9, "the bandwidth");
    assert_int_equal(result.findings->verdict, expected);
    assert_contains(text_string(&result.findings->text), phrase);
    assert_int_equal(stage_verdict(&result), of_stage);
    text_free(&result.findings->text);
    free(result.findings);
    result.findings = NULL;
}

static void test_a_target_neither_passes_nor_fails_a_stage(void **state)
{
    (void)state;
    assert_judged(0.9, VERDICT_TARGET_MET, "90.0% of the bandwidth", VERDICT_NOT_RUN);
    assert_judged(0.89999, VERDICT_TARGET_MISSED, "89.9% of the bandwidth", VERDICT_NOT_RUN);
}

static void test_a_missing_figure_is_a_failure(void **state)
{
    (void)state;
    assert_judged(NAN, VERDICT_FAILED, "no figure", VERDICT_FAILED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_target_neither_passes_nor_fails_a_stage),
        cmocka_unit_test(test_a_missing_figure_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
