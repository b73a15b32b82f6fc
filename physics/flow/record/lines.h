/* The flow along the case's lines, at the end of a run. */
#ifndef PHYSICS_FLOW_RECORD_LINES_H
#define PHYSICS_FLOW_RECORD_LINES_H

#include "physics/flow/record/probes.h"

/* Reads them into `lines`, which starts as zeros and is freed as probes are, and writes their
 * file. */
status lines_write(struct probes *lines, const struct flow_case *flow_case, const struct flow *flow,
                   const char *folder, orch_error *error);

status lines_plot(const struct probes *lines, const struct output_request *output,
                  orch_figures *figures, orch_error *error);

#endif
