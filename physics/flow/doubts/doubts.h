/* Whether a flow's grid, time step and domain can be trusted. docs/digits.md lists the kinds. */
#ifndef PHYSICS_FLOW_DOUBTS_DOUBTS_H
#define PHYSICS_FLOW_DOUBTS_DOUBTS_H

#include "physics/flow/record/recorder.h"

/* As orch_model's `doubts`. */
status flow_doubts(const struct flow_case *flow_case, const struct recorder *recorder,
                   const orch_evidence *evidence, orch_warnings *warnings, orch_error *error);

/* The part of that for a scalar, for pulses and for bodies that move. */
void doubt_couplings(const struct flow_case *flow_case, const struct recorder_extremes *run,
                     orch_warnings *warnings);

#endif
