/* Finds out, by replaying, whether a suspicious difference between two lanes is a fault.
 *
 * First the lanes run again from the last sample at which they agreed: one that ends elsewhere than
 * before had a transient fault. If both repeat themselves, they go through those steps a window at
 * a time, starting each from the same state. Chaos can do nothing in so few steps, so a window that
 * fails holds a fault, and single steps then find it. */
#ifndef ORCHESTRATOR_MODES_INQUIRY_H
#define ORCHESTRATOR_MODES_INQUIRY_H

#include "orchestrator/modes/monitor.h"

struct fault {
    bool found, repeats;
    int64_t after, step; /* it arose after the one step, and by the other */
    int cell[3];
    double error;
    struct region extent; /* of the damage at `step` */
    bool unrepeatable[2]; /* which lanes did not repeat themselves */
};

/* `tolerance` is for a window; 0 if the lanes promise the same bits. Afterwards the lanes are at
 * the run's step, in the states that the replay gave. */
status inquire(struct run *run, struct monitor *monitor, const struct comparison *suspect,
               double tolerance, struct fault *fault);

#endif
