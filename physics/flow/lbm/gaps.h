/* Fluid between a body and a face of the domain presses on the body even where it holds no cell,
 * as under a ball that rests on the floor. The links that lead into such a gap, along the face and
 * an axis, share its area and lend it their pressure. */
#ifndef PHYSICS_FLOW_LBM_GAPS_H
#define PHYSICS_FLOW_LBM_GAPS_H

#include "physics/flow/lbm/links.h"

struct wall_gap {
    double gain[3];    /* its force, over the momentum that the link exchanges */
    double at_rest[3]; /* the force of the static pressure, in the case's units */
    double offset[3];  /* from the link's cell to where they act, likewise */
};

/* For a population that arrives from a body, and face 2 * axis + side. False if there is none. */
bool lbm_find_gap(const struct site *site, int direction, int face, struct wall_gap *gap);

#endif
