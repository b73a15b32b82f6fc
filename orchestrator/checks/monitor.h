/* Follows the difference between a run's first two lanes, and writes noise.csv. */
#ifndef ORCHESTRATOR_CHECKS_MONITOR_H
#define ORCHESTRATOR_CHECKS_MONITOR_H

#include "orchestrator/checks/agreement.h"
#include "orchestrator/checks/finer_lane.h"
#include "orchestrator/checks/scales.h"
#include "orchestrator/lanes/pair.h"
#include "support/output/csv.h"

#define FAR_APART 1e-2 /* an error beyond which two lanes no longer part linearly */

struct comparison {
    struct located_error worst; /* of the state; between mirrored lanes, of the fields */
    double largest_state[ORCH_MAX_GROUPS];
    struct field_comparison fields[ORCH_MAX_GROUPS];
};

/* A check's own struct begins with this. */
struct monitor {
    struct check check;
    struct pair pair;
    struct csv csv;
    struct trace trace;
    int64_t step;  /* of the latest comparison that was recorded; -1 for none */
    int64_t since; /* before this step the lanes were one, or in coarser tiers */
    struct comparison latest;
    double largest_state[ORCH_MAX_GROUPS];
    double horizon; /* the time at which a field first had under one digit, or NaN */

    /* For orchestrator/checks/noise.h. */
    struct finer_lane finer;
    struct recent_gaps gaps; /* from the finer lane if there is one, or else from the second */
};

/* These four serve as a check's own. */
status monitor_begin(struct check *check, orch_error *error);
void monitor_end(struct check *check);
json_t *monitor_save(const struct check *check);
status monitor_restore(struct check *check, int64_t step, const json_t *saved, orch_error *error);

/* Whether the run is at a sample to compare, or settling, and this step has not been recorded. */
bool monitor_is_due(const struct monitor *monitor, const struct moment *now);

/* Whether the lanes have been compared after any steps of their own. */
bool monitor_has_evidence(const struct monitor *monitor);

/* Of the coarser of the two tiers: its roundoff, and the digits that it can hold. */
double monitor_roundoff(const struct monitor *monitor);
double monitor_most_digits(const struct monitor *monitor);

/* These compare the lanes as they stand, and record nothing. The first leaves out the fields. The
 * last finds the cells whose relative error is at least `least`. */
status monitor_measure_error(struct monitor *monitor, struct comparison *comparison,
                             orch_error *error);
status monitor_measure(struct monitor *monitor, struct comparison *comparison, orch_error *error);
status monitor_locate(struct monitor *monitor, double least, orch_region *extent,
                      orch_error *error);

status monitor_record(struct monitor *monitor, int64_t step, const struct comparison *comparison,
                      orch_error *error);

/* The digits of each field that the first lane has in common with another on the second's device.
 */
status monitor_digits_beside(struct monitor *monitor, const struct lane *other, double *digits,
                             orch_error *error);

/* For each group, the scale of its errors. */
void monitor_scales(const struct monitor *monitor, double scales[ORCH_MAX_GROUPS]);

#endif
