/* Whether the final state still amplifies a small disturbance. The lanes' own history cannot tell:
 * a passing instability parts them as chaos does, and lanes that start far apart have no room to
 * part in. So their difference is scaled down, and both run on for a while. */
#ifndef ORCHESTRATOR_CHECKS_DISTURBANCE_H
#define ORCHESTRATOR_CHECKS_DISTURBANCE_H

#include "orchestrator/checks/monitor.h"

struct disturbance {
    enum { DISTURBANCE_UNTRIED, DISTURBANCE_GREW, DISTURBANCE_STAYED_SMALL } outcome;
    double rate;   /* of its growth, in e-folds a step */
    bool followed; /* for many more e-folds than the lanes parted by */
};

/* For at most `steps` steps, or longer once it has grown in a small model, after the monitor's
 * latest comparison. Leaves the lanes as they were. Untried if time or memory runs out. */
status disturbance_try(struct monitor *monitor, int64_t steps, struct disturbance *found,
                       orch_error *error);

#endif
