/* Which tier a workload should use on a device. */
#ifndef POLICIES_ROUTES_H
#define POLICIES_ROUTES_H

#include "devices/calibration/machine.h"
#include "policies/policy.h"

struct route {
    bool exists; /* false if no tier that works there meets the workload's needs */
    orch_tier tier;
    char reason[REASON_BYTES];
};

/* `lacking_tiers` has 1 << tier for each that is out of the question. */
struct route route_workload(const struct workload *workload, const struct machine_device *device,
                            unsigned lacking_tiers);

#endif
