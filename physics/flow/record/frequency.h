/* The frequency at which a signal oscillates.
 *
 * For the Strouhal number, it uses the last 4095 points after `output.average_from`, each a tick
 * or up to L / 20U long. It is `null` if the signal has under 2.5 cycles, varies by under 1e-3 of
 * the force and of ½ρU²A, is dying away, or has under a quarter of its amplitude in that peak. */
#ifndef PHYSICS_FLOW_RECORD_FREQUENCY_H
#define PHYSICS_FLOW_RECORD_FREQUENCY_H

struct oscillation {
    double frequency; /* in cycles a sample */
    double amplitude; /* RMS, about the signal's trend */
};

/* The highest peak of the spectrum. The frequency is NaN unless the signal holds at least two and a
 * half cycles of it, is not mostly noise, exceeds the RMS `floor` and is not dying away. Overwrites
 * the signal. */
struct oscillation find_oscillation(double *signal, int count, double floor);

#endif
