#include "tests/testing.h"

#include <pthread.h>

#include "support/common.h"
#include "support/formula.h"

static void formulas_mean_what_they_say(void **state)
{
    (void)state;
    const double x = 0.3, y = 2, z = -5;
    const struct {
        const char *text;
        double value;
    } formulas[] = {
        {"pi", M_PI},
        {"SIN (4*Y) + Pi", sin(4 * y) + M_PI},
        {"\u2212y\u00B2\u00A0\u00D7 \u03C0", -4 * M_PI},
        {"y**3", 8},
        {"2^3^2", 512},
        {"1/2 + 1e-1*z + .5E1", 5},
        {"log(y)", log(y)},
        {"max(x,y) + min(1, 0.5)", 2.5},
        {"atan2(y, x)", atan2(y, x)},
        {"x <= 1 && y == 2 && z != 0 ? 7 : 8", 7},
    };
    for (int i = 0; i < COUNT_OF(formulas); i++) {
        orch_error error;
        struct formula *formula;
        assert_ok(formula_create(formulas[i].text, &formula, &error));
        double values[2] = {9, x};
        formula_evaluate_row(formula, y, z, 2, values);
        assert_near(values[1], formulas[i].value, 0);
        formula_free(formula);
    }
}

static void misreadings_are_refused(void **state)
{
    (void)state;
    char lengthy[FORMULA_MAX_LENGTH + 2] = "", deep[200] = "";
    memset(lengthy, '1', sizeof lengthy - 1);
    memset(deep, '(', sizeof deep - 1);
    const char *const pairs[][2] = {
        {"0,5*x", "decimal comma"},
        {"sin(0,5)", "decimal comma"},
        {"max(x, (0,5))", "decimal comma"},
        {"max(x, 0,5)", "decimal comma"},
        {"x=3", "assignment"},
        {"sqr(x)", "did you mean sqrt?"},
        {"_pi", "did you mean pi?"},
        {"t", "cannot depend on t"},
        {"2x", "product with *"},
        {"2 pi", "product with *"},
        {"sin(x", "never closed"},
        {"1 +", "ends too soon"},
        {"atan2(1)", "number of arguments"},
        {"5 % 2", "has %"},
        {"\"a\"", "has \""},
        {" ", "is empty"},
        {"x", "cannot depend on x"},
        {"1/0", "not finite"},
        {lengthy, "longer than the limit"},
        {deep, "nested deeper"},
    };
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        orch_error error;
        double value;
        assert_int_equal(formula_calculate(pairs[i][0], &value, &error), STATUS_BAD_INPUT);
        assert_contains(error.message, pairs[i][1]);
    }
}

struct worker {
    pthread_t thread;
    struct formula *formula;
    int number, mistakes;
};

static void *evaluate_rows(void *argument)
{
    struct worker *worker = argument;
    for (int row = 0; row < 50; row++) {
        double values[1000];
        for (int i = 0; i < COUNT_OF(values); i++)
            values[i] = i;
        formula_evaluate_row(worker->formula, worker->number, row, COUNT_OF(values), values);
        for (int i = 0; i < COUNT_OF(values); i++)
            worker->mistakes += values[i] != i * worker->number + row;
    }
    return NULL;
}

static void many_threads_share_a_formula(void **state)
{
    (void)state;
    orch_error error;
    struct formula *formula;
    struct worker workers[24];
    assert_ok(formula_create("x*y + z", &formula, &error));
    for (int i = 0; i < COUNT_OF(workers); i++) {
        workers[i] = (struct worker){.formula = formula, .number = i};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, evaluate_rows, &workers[i]), 0);
    }
    for (int i = 0; i < COUNT_OF(workers); i++) {
        pthread_join(workers[i].thread, NULL);
        assert_int_equal(workers[i].mistakes, 0);
    }
    formula_free(formula);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_mean_what_they_say),
        cmocka_unit_test(misreadings_are_refused),
        cmocka_unit_test(many_threads_share_a_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
