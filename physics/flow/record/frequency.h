/* The frequency at which a signal oscillates. */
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
