/* The flow at the case's probe points. Each is a fixed weighted sum over a few fluid cells. */
#ifndef ORCHESTRATOR_RECORD_PROBES_H
#define ORCHESTRATOR_RECORD_PROBES_H

#include "orchestrator/case/case.h"
#include "orchestrator/record/flow.h"

struct probes {
    const struct flow_case *flow_case;
    double (*values)[FLOW_FIELD_COUNT]; /* of each probe, in the case's units */
    struct probe_term *terms;
    size_t term_count;
    double *fetched;
};

/* Warns of a probe inside a solid, which reads zero. Free them after a failure too. */
status probes_init(struct probes *probes, const struct flow_case *flow_case,
                   struct warnings *warnings, struct error *error);
status probes_read(struct probes *probes, const struct flow *flow, struct error *error);
void probes_free(struct probes *probes);

#endif
