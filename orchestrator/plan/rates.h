/* How fast a case's own kernel runs on a device in a tier. */
#ifndef ORCHESTRATOR_PLAN_RATES_H
#define ORCHESTRATOR_PLAN_RATES_H

#include "devices/calibration/machine.h"
#include "physics/solver.h"

/* Remembers what it has timed. */
struct rates {
    const struct problem *problem;
    bool estimate; /* from the machine's figures, since it is not this machine */
    int count;
    struct {
        char device[16];
        enum tier tier;
        double rate;
    } known[128];
    struct machine_device lost; /* after STATUS_DEVICE_LOST */
};

/* In cell steps a second. Times a few steps of the case without its bodies, on a grid cut down to
 * what fills the device. Fails as devices do. */
status rates_get(struct rates *rates, const struct machine_device *device, enum tier tier,
                 double *rate, struct error *error);

#endif
