/* What drives a flow at each time. Times are the case's. */
#ifndef PHYSICS_FLOW_SOLVER_TIMING_H
#define PHYSICS_FLOW_SOLVER_TIMING_H

#include "physics/flow/solver/problem.h"
#include "support/status.h"

double term_factor(const struct term *term, double time);

/* A wall's or an inlet's velocity is the sum of so many fields, each with a weight. */
static inline int boundary_terms(const struct boundary *boundary)
{
    return boundary->motion.count > 1 ? boundary->motion.count : 1;
}

double boundary_weight(const struct boundary *boundary, int term, double time);
double boundary_peak(const struct boundary *boundary, int term); /* of that; 0 if there is none */

/* How far an outlet's pressure is from the one that it began with. */
double outlet_change(const struct boundary *outlet, double time);

/* Other than by a ramp or by its scalar. */
bool boundary_varies(const struct boundary *boundary);

/* Whether anything changes in time, other than by a ramp. */
bool problem_varies(const struct problem *problem);

/* The most terms of any boundary; and a copy, which owns nothing, whose boundaries have one of
 * their terms for a velocity. */
int problem_terms(const struct problem *problem);
struct problem problem_of_term(const struct problem *problem, int term);

/* Measures the openings of each term after the first, and then calls `fit`, which may be NULL. */
status problem_fit_later_terms(struct problem *problem,
                               status (*fit)(struct problem *, orch_error *), const char **blame,
                               orch_error *error);

/* The largest change of velocity in a step by the pulses and by buoyancy, in the solver's units. */
double coupled_force_step(const struct problem *problem);

/* These look at all times, so that a run's time step does not depend on when it is to end. They
 * round to three digits. The first two are infinite for a formula that grows without end. */
double formula_peak(struct formula *formula);
double formula_peak_slope(struct formula *formula);
double formula_rate(struct formula *formula); /* a typical angular frequency; 0 once it is steady */
double waveform_peak(const struct waveform *waveform);
double waveform_rate(const struct waveform *waveform);

/* The phase by which a pulse would lag across the domain, at one cell in a unit of time. That of a
 * body counts for half, since it moves the fluid from within. */
double pulse_lag(const struct problem *problem);

#endif
