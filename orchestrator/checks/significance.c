#include "orchestrator/checks/significance.h"

#include <math.h>

#define NORMAL_QUANTILE 1.959963984540054 /* at (1 + SIGNIFICANCE_PROBABILITY) / 2 */

/* By the power series of the lower incomplete gamma function. */
static double chi_squared_distribution(double x, double freedom)
{
    const double shape = freedom / 2, half = x / 2;
    double term = 1, sum = 1;
    for (int order = 1; term > 1e-17 * sum; order++) {
        term *= half / (shape + order);
        sum += term;
    }
    int sign;
    return sum * exp(shape * log(half) - half - lgamma_r(shape + 1, &sign));
}

/* For a share under one half, whose quantile is below the mean. */
static double chi_squared_quantile(double share, double freedom)
{
    double low = 0, high = freedom;
    for (int halving = 0; halving < 80; halving++) {
        const double middle = (low + high) / 2;
        *(chi_squared_distribution(middle, freedom) < share ? &low : &high) = middle;
    }
    return high;
}

double significant_digits(double deviation, int samples)
{
    const double freedom = samples - 1;
    const double largest_deviation =
        deviation *
        sqrt(freedom / chi_squared_quantile((1 - SIGNIFICANCE_CONFIDENCE) / 2, freedom));
    return -log10(largest_deviation * NORMAL_QUANTILE);
}
