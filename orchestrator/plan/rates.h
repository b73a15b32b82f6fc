/* How fast a case's own kernel runs on a device in a tier. */
#ifndef ORCHESTRATOR_PLAN_RATES_H
#define ORCHESTRATOR_PLAN_RATES_H

#include "devices/calibration/machine.h"
#include "orchestrator/model/system.h"

/* Remembers what it has timed. */
struct rates {
    const struct system *system;
    int64_t steps; /* of the run */
    bool estimate; /* from the machine's figures, since it is not this machine */
    int count;
    struct {
        char device[16];
        orch_tier tier;
        double rate;
    } known[128];
    struct machine_device lost; /* after STATUS_DEVICE_LOST */
};

/* In cell steps a second. Times the case after a warm-up, on a grid cut down to
 * what still fills the device and overflows its cache. Fails as devices do. */
status rates_get(struct rates *rates, const struct machine_device *device, orch_tier tier,
                 double *rate, orch_error *error);

/* Likewise, from the device's figures alone, and as if the case were too large for any cache. */
double rates_estimate(const struct system *system, const struct machine_device *device,
                      orch_tier tier);

/* Whether the case would not fill one of the machine's cards, or would stay in its cache. Its
 * timings there are those of launches and of the cache, and lie too close together to choose by. */
bool rates_case_is_small(const struct system *system, const struct machine *machine);

#endif
