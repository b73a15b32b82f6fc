/* The profile of an inlet that is given by its flow rate: that of a steady flow through a long duct
 * with the section of its open part. Between slip or periodic faces alone it is flat. */
#ifndef PHYSICS_FLOW_SOLVER_DEVELOPED_H
#define PHYSICS_FLOW_SOLVER_DEVELOPED_H

#include "physics/flow/solver/problem.h"
#include "support/status.h"

/* Sets the inlet's `velocity` from its `flow_rate`, and gives the largest speed. STATUS_BAD_INPUT
 * if bodies cover all of it. */
status inlet_develop(struct problem *problem, int axis, int side, double *largest_speed,
                     orch_error *error);

#endif
