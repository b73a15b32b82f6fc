/* Significant digits, against the `significantdigits` package. */
#include "orchestrator/checks/significance.h"
#include "support/common.h"
#include "tests/testing.h"

/* From version 0.6.0, for x = 1 + 1e-6 sin(1 ... n):
 *     significant_digits(x, reference=x.mean(), basis=2, error=Error.Relative, method=Method.CNH,
 *                        probability=0.95, confidence=0.95) */
static const struct {
    int samples;
    double bits;
} references[] = {
    {2, 18.846807155224266},   {3, 17.8348801836394},   {5, 17.796621897781243},
    {10, 18.621466363997985},  {30, 19.00861716438356}, {100, 19.240675263840018},
    {256, 19.327040301161663},
};

/* Over n, which is how the package takes it. */
static double relative_deviation(int samples)
{
    double mean = 0, squares = 0;
    for (int index = 1; index <= samples; index++)
        mean += sin(index) / samples;
    for (int index = 1; index <= samples; index++)
        squares += pow(sin(index) - mean, 2);
    return 1e-6 * sqrt(squares / samples) / (1 + 1e-6 * mean);
}

static void the_formula_matches_the_package(void **state)
{
    (void)state;
    for (int index = 0; index < COUNT_OF(references); index++) {
        const int samples = references[index].samples;
        assert_near(significant_digits(relative_deviation(samples), samples),
                    references[index].bits * log10(2), 1e-8);
    }
}

static void the_extremes_are_as_promised(void **state)
{
    (void)state;
    assert_true(significant_digits(0, 10) == INFINITY);
    assert_true(significant_digits(1, 10) < 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_formula_matches_the_package),
        cmocka_unit_test(the_extremes_are_as_promised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
