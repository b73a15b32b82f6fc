/* Significant digits from a sample of results, after Sohier et al. (2021), "Confidence intervals
 * for stochastic arithmetic", under their centred normality hypothesis. */
#ifndef ORCHESTRATOR_CHECKS_SIGNIFICANCE_H
#define ORCHESTRATOR_CHECKS_SIGNIFICANCE_H

#define SIGNIFICANCE_PROBABILITY 0.95
#define SIGNIFICANCE_CONFIDENCE 0.95

/* The decimal digits to which one more result will match the mean with that probability, known with
 * that confidence. `deviation` is the sample's standard deviation (over n - 1) relative to its
 * mean. Negative where not even one digit is, and infinite for a deviation of 0. */
double significant_digits(double deviation, int samples);

#endif
