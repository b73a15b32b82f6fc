/* Finds out, by replaying, whether a suspect difference between two lanes is a fault.
 *
 * First the lanes run again from the last sample at which they agreed: one that ends elsewhere than
 * before had a transient fault. If both repeat themselves, they go through those steps a window at
 * a time, starting each from the same state. Chaos can do nothing in so few steps, so a window that
 * fails by more than its rounding explains holds a fault, and single steps then find it. */
#ifndef ORCHESTRATOR_CHECKS_BISECT_H
#define ORCHESTRATOR_CHECKS_BISECT_H

#include "orchestrator/checks/monitor.h"

/* `tolerance` is for a window; 0 if the lanes promise the same bits. Afterwards the lanes are at
 * the run's step, in the states that the replay gave. */
status bisect(struct monitor *monitor, const struct moment *now, struct located_error suspect,
              double tolerance, struct fault *fault, orch_error *error);

#endif
