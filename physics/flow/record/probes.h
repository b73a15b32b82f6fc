/* The flow at the case's probe points. Each is a fixed weighted sum over a few fluid cells. */
#ifndef PHYSICS_FLOW_RECORD_PROBES_H
#define PHYSICS_FLOW_RECORD_PROBES_H

#include "physics/flow/case/case.h"
#include "physics/flow/record/flow.h"

struct probes {
    const struct flow_case *flow_case;
    double (*values)[FLOW_FIELD_COUNT]; /* of each probe, in the case's units */
    struct probe_term *terms;
    int term_count;
};

/* Warns of a probe inside a solid, which reads zero. Free them after a failure too. */
status probes_init(struct probes *probes, const struct flow_case *flow_case,
                   orch_warnings *warnings, orch_error *error);
void probes_free(struct probes *probes);

/* The cell of each term is a point of the samples. */
int probes_most_points(const struct flow_case *flow_case);
void probes_list_points(const struct probes *probes, int (*points)[3]);
void probes_take(struct probes *probes, const double *points);

#endif
