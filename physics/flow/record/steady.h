/* Estimates how much the velocity has still to change.
 *
 * It keeps sketches of the velocity field: fixed random sums to which every cell contributes, so
 * that the distance between two sketches is close to that between their fields. They are evenly
 * spaced over the run, and the spacing doubles whenever they run out.
 *
 * Once inlets have ramped up, the run keeps up to 32 evenly spaced summaries of the velocity, each
 * 128 random sums over all cells. Let s be the length of the path through the last five, and r the
 * slowest ratio by which such lengths have lately shrunk. Then the remaining change is s r / ((1 −
 * r) |u|) */
#ifndef PHYSICS_FLOW_RECORD_STEADY_H
#define PHYSICS_FLOW_RECORD_STEADY_H

#include "physics/flow/case/case.h"
#include "physics/flow/record/flow.h"
#include "support/bytes.h"

enum { MAX_SKETCHES = 32 };

struct steady_watch {
    const struct flow_case *flow_case;
    int64_t least_spacing, spacing, first_step;
    int count;
    double sketches[MAX_SKETCHES][SKETCH_SIZE];
    double largest_norm;
    double remaining; /* relative; infinite while the flow shows no decay */
    bool is_held;     /* by a scalar that has not settled; not saved */
};

void steady_init(struct steady_watch *watch, const struct flow_case *flow_case,
                 int64_t least_spacing);

/* The first step after `step` at which it wants to look; INT64_MAX without time.steady. */
int64_t steady_next_step(const struct steady_watch *watch, int64_t step);

void steady_look(struct steady_watch *watch, int64_t step, const double *sketch, orch_tier tier,
                 orch_warnings *warnings);
bool steady_reached(const struct steady_watch *watch);
void steady_code(struct steady_watch *watch, struct coder *coder);

#endif
