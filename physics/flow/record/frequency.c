#include "physics/flow/record/frequency.h"

#include <complex.h>
#include <math.h>
#include <stdbool.h>

enum { FEWEST_SAMPLES = 12, REFINEMENTS = 40 };

static const double fewest_cycles = 2.5;

/* Of the whole signal. Below it the peak is one of noise, or of a trend that is not straight. */
static const double faintest_tone = 0.25;

static void remove_trend(double *signal, int count)
{
    const double middle = 0.5 * (count - 1);
    double sum = 0, moment = 0, spread = 0;
    for (int i = 0; i < count; i++) {
        sum += signal[i];
        moment += signal[i] * (i - middle);
        spread += (i - middle) * (i - middle);
    }
    for (int i = 0; i < count; i++)
        signal[i] -= sum / count + moment / spread * (i - middle);
}

static double root_mean_square(const double *signal, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += signal[i] * signal[i];
    return sqrt(sum / count);
}

/* By half, or steadily by a fifth, as when sound rings on or a stable wake comes to rest. */
static bool is_dying(const double *signal, int count)
{
    enum { PARTS = 4 };
    const int half = count / 2, part = count / PARTS;
    bool steadily =
        root_mean_square(signal + (PARTS - 1) * part, part) < 0.8 * root_mean_square(signal, part);
    for (int later = 1; later < PARTS; later++)
        steadily &= root_mean_square(signal + later * part, part) <
                    root_mean_square(signal + (later - 1) * part, part);
    return steadily ||
           root_mean_square(signal + half, count - half) <= 0.5 * root_mean_square(signal, half);
}

static int zero_crossings(const double *signal, int count)
{
    int crossings = 0;
    for (int i = 1; i < count; i++)
        crossings += (signal[i] > 0) != (signal[i - 1] > 0);
    return crossings;
}

/* At so many cycles over the whole signal, which need not be a whole number. */
static double spectrum(const double *signal, int count, double cycles)
{
    const double complex turn = cexp(2 * M_PI * I * cycles / count);
    double complex sum = 0;
    for (int i = 0; i < count; i++)
        sum = sum * turn + signal[i];
    return cabs(sum);
}

static double cycles_at_peak(const double *signal, int count, int most_cycles)
{
    double best = 0, height = 0;
    for (int halves = 1; halves <= 2 * most_cycles && halves < count; halves++) {
        const double candidate = spectrum(signal, count, 0.5 * halves);
        if (candidate > height) {
            height = candidate;
            best = 0.5 * halves;
        }
    }
    double lower = best - 0.5, upper = best + 0.5;
    for (int i = 0; i < REFINEMENTS; i++) {
        const double third = (upper - lower) / 3;
        if (spectrum(signal, count, lower + third) < spectrum(signal, count, upper - third))
            lower += third;
        else
            upper -= third;
    }
    return 0.5 * (lower + upper);
}

struct oscillation find_oscillation(double *signal, int count, double floor)
{
    if (count < FEWEST_SAMPLES)
        return (struct oscillation){NAN, 0};
    remove_trend(signal, count);
    const int half = count / 2;
    const double late = root_mean_square(signal + half, count - half);
    struct oscillation found = {NAN, root_mean_square(signal, count)};
    if (!(late > floor) || is_dying(signal, count))
        return found;

    /* The strongest tone crosses zero twice a cycle, which bounds the search with room to spare. */
    const int most_cycles = zero_crossings(signal, count) + 2;
    for (int i = 0; i < count; i++)
        signal[i] *= 1 - cos(2 * M_PI * (i + 0.5) / count); /* Hann's window */
    const double cycles = cycles_at_peak(signal, count, most_cycles);
    const double tone = M_SQRT2 * spectrum(signal, count, cycles) / count; /* as an RMS */
    if (cycles >= fewest_cycles && tone > faintest_tone * found.amplitude)
        found.frequency = cycles / count;
    return found;
}
