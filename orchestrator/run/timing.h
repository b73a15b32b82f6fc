/* Where a run's wall time goes. */
#ifndef ORCHESTRATOR_RUN_TIMING_H
#define ORCHESTRATOR_RUN_TIMING_H

#include "orchestrator/outcome/outcome.h"
#include "orchestrator/run/trajectory.h"

/* Start from zeros, with `started` and `since` at the run's start. */
struct timing_sheet {
    double seconds[PHASES];
    enum phase phase;
    double started, since;   /* wall times; up to the second, all is booked */
    double sampling, output; /* the lanes' own counts by then */
};

/* Books the time so far to the present phase, less what the lanes spent on samples and files, and
 * goes on in another. */
void timing_enter(struct timing_sheet *sheet, const struct trajectory *trajectory,
                  enum phase phase);

#endif
