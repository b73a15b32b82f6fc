/* Where a run's wall time goes. */
#ifndef ORCHESTRATOR_RUN_TIMING_H
#define ORCHESTRATOR_RUN_TIMING_H

#include <jansson.h>

enum phase { PHASE_SETUP, PHASE_STEPPING, PHASE_SAMPLING, PHASE_CHECKING, PHASE_OUTPUT, PHASES };

/* Start from zeros, with `since` at the run's start. */
struct timing_sheet {
    double seconds[PHASES];
    enum phase phase;
    double since;            /* wall time up to which all is booked */
    double sampling, output; /* the lanes' own counts by then */
};

struct run;

/* Books the time so far to the present phase, less what the lanes spent on samples and files, and
 * goes on in another. Returns the one that it left. */
enum phase timing_enter(struct run *run, enum phase phase);

/* The report's `timing`, up to now. */
json_t *timing_json(struct run *run);

#endif
