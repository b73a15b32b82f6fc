/* What redundant mode and ensembles share beyond the monitor: the bias that lanes in one tier have
 * in common, each result's bound on rounding, and the verdict. Not for lanes that promise the same
 * bits, which measure none of that. */
#ifndef ORCHESTRATOR_CHECKS_NOISE_H
#define ORCHESTRATOR_CHECKS_NOISE_H

#include "orchestrator/checks/monitor.h"

/* After each leg. */
status noise_follow(struct monitor *monitor, const struct moment *now, orch_error *error);

/* What the first two lanes' comparisons show, with the verdict that their growth gives. */
struct noise_findings noise_findings_of(const struct monitor *monitor);

/* Given those findings, with the error and the digits that all the lanes show: lowers the digits to
 * what the bias leaves, bounds the results' rounding, and settles whether it is chaos. */
status noise_conclude(struct monitor *monitor, orch_results *results, struct noise_findings *noise,
                      orch_error *error);

#endif
