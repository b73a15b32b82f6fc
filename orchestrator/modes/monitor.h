/* Follows the difference between a run's first two lanes, and writes noise.csv. */
#ifndef ORCHESTRATOR_MODES_MONITOR_H
#define ORCHESTRATOR_MODES_MONITOR_H

#include "orchestrator/lanes/pair.h"
#include "orchestrator/modes/trace.h"
#include "orchestrator/run/run.h"
#include "orchestrator/store/csv.h"

/* In the case's units. */
struct field_comparison {
    double largest, rms;
    int cell[3];
    double digits;
};

struct comparison {
    double error; /* of the state; between mirrored lanes, of the velocity */
    int cell[3];
    double largest_state;
    struct field_comparison velocity, pressure;
};

struct monitor {
    struct pair pair;
    struct csv csv;
    struct trace trace;
    int64_t step;  /* of the latest comparison that was recorded; -1 for none */
    int64_t since; /* before this step the lanes were one, or in coarser tiers */
    struct comparison latest;
    double largest_state;
    double horizon; /* the time at which the velocity first had under one digit, or NaN */
};

/* Close it whether or not this succeeds. */
status monitor_open(struct monitor *monitor, struct run *run);
void monitor_close(struct monitor *monitor);

/* Whether the run is at a sample, or settling, and this step has not been recorded. */
bool monitor_is_due(const struct monitor *monitor, const struct run *run, bool settle);

/* Whether the lanes have been compared after any steps of their own. */
bool monitor_has_evidence(const struct monitor *monitor);

/* Of the coarser of the two tiers: its roundoff, and the digits that it can hold. */
double monitor_roundoff(const struct monitor *monitor);
double monitor_most_digits(const struct monitor *monitor);

/* These compare the lanes as they stand, and record nothing. The first finds only the error and its
 * cell. The last finds the cells whose error is at least `error`, which is positive. */
status monitor_measure_error(struct monitor *monitor, struct run *run,
                             struct comparison *comparison);
status monitor_measure(struct monitor *monitor, struct run *run, struct comparison *comparison);
status monitor_locate(struct monitor *monitor, struct run *run, double error,
                      struct region *extent);

status monitor_record(struct monitor *monitor, struct run *run,
                      const struct comparison *comparison);

json_t *monitor_save(const struct monitor *monitor);
status monitor_restore(struct monitor *monitor, struct run *run, const json_t *saved);

/* The report's `noise`, with the verdict that the growth gives. A new reference. */
json_t *monitor_json(const struct monitor *monitor, const struct run *run);

#endif
