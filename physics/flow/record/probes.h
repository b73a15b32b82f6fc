/* The flow at the case's probe points. Each is a fixed weighted sum over a few fluid cells. */
#ifndef PHYSICS_FLOW_RECORD_PROBES_H
#define PHYSICS_FLOW_RECORD_PROBES_H

#include "physics/flow/case/case.h"
#include "physics/flow/record/flow.h"

struct probes {
    const struct problem *problem;
    int count;
    double (*values)[MOST_SHOWN_FIELDS]; /* of each probe, in the case's units */
    struct probe_term *terms;
    int term_count;
};

/* Warns of a probe inside a solid, which reads zero. Free them after a failure too. */
status probes_init(struct probes *probes, const struct flow_case *flow_case,
                   orch_warnings *warnings, orch_error *error);

/* The same for any points, without a warning. */
status probes_place(struct probes *probes, const struct problem *problem, double (*points)[3],
                    int count, orch_error *error);
void probes_free(struct probes *probes);

/* The cell of each term is a point of the samples. */
int probes_most_points(const struct flow_case *flow_case);
void probes_list_points(const struct probes *probes, int (*points)[3]);
void probes_take(struct probes *probes, const double *points);

/* From the rows of the flow instead, which is slower: the fields from `first_field` on. A point
 * inside a solid reads `in_a_solid`. */
status probes_read(struct probes *probes, const struct flow *flow, int first_field,
                   double in_a_solid, orch_error *error);

#endif
