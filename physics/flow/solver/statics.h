/* The part of the pressure that is known in closed form. No solver's state or view holds it, so
 * neither an atmosphere nor the weight of the fluid costs digits or stirs a fluid at rest. */
#ifndef PHYSICS_FLOW_SOLVER_STATICS_H
#define PHYSICS_FLOW_SOLVER_STATICS_H

#include "physics/flow/solver/problem.h"
#include "support/status.h"

/* Where the only outlets face each other, their drop in pressure can be part of the slope, and then
 * drives the flow as a force. Otherwise it is left in their `excess`. */
enum outlet_drop { DROP_AS_FORCE, DROP_AS_EXCESS };

/* Fills problem->statics and each outlet's `excess`. A solver's `discretise` calls it, after
 * problem_measure_openings. Fails as geometry_classify does. */
status problem_split_pressure(struct problem *problem, enum outlet_drop drop, orch_error *error);

/* At a point in grid coordinates, in the case's units, and less the level: what bodies feel. */
double static_pressure(const struct problem *problem, const double point[3]);

/* What is reported for a value of FIELD_PRESSURE in a fluid cell, in the case's units. */
double whole_pressure(const struct problem *problem, const int cell[3], double value);

/* As problem_sample_scalar: the initial pressure beyond the static one. It is zero if the case's is
 * uniform, whatever that is. */
void problem_sample_initial_pressure(const struct problem *problem, const double start[3],
                                     int count, double *values);

#endif
