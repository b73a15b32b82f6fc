/* Lanes in one tier share its bias, and so cannot show it. This lane runs the same case in f64,
 * with no noise and no mirror, on the second lane's device. It depends on nothing but the step, so
 * no checkpoint holds it: after a resume it starts again, and catches up. */
#ifndef ORCHESTRATOR_CHECKS_FINER_LANE_H
#define ORCHESTRATOR_CHECKS_FINER_LANE_H

#include "orchestrator/checks/check.h"

/* All zeros is one that has not begun. */
struct finer_lane {
    struct lane lane;
    int64_t followed; /* the run's step at the latest call */
    bool dropped;     /* it has no room, or has blown up */
};

/* After a leg: takes the same steps, and if it is behind a few times as many. */
status finer_lane_follow(struct finer_lane *finer, const struct check *check, int64_t step,
                         orch_error *error);

/* When the run stops: catches up if there is time, and takes its last sample. */
status finer_lane_conclude(struct finer_lane *finer, const struct check *check, int64_t step,
                           orch_error *error);

/* NULL unless it has come to that step. */
struct lane *finer_lane_at(struct finer_lane *finer, int64_t step);

void finer_lane_close(struct finer_lane *finer);

#endif
