/* The boundary conditions: how each population that streaming does not deliver is to be made. */
#ifndef PHYSICS_FLOW_LBM_LINKS_H
#define PHYSICS_FLOW_LBM_LINKS_H

#include "physics/flow/lbm/arguments.h"
#include "physics/flow/lbm/layout.h"
#include "physics/flow/solver/problem.h"

/* What lies beyond one end of a box. The first five are the values of enum boundary_type. */
enum end { END_PERIODIC, END_WALL, END_SLIP, END_INLET, END_OUTLET, END_NEIGHBOUR, END_STALE };

enum end lbm_box_end(const struct problem *problem, const orch_box *box, int axis, int side);

/* A fluid cell of a box, with its surroundings. */
struct site {
    const struct problem *problem;
    struct layout layout;
    enum end ends[3][2];

    /* NULL, or the bodies as geometry_classify gives them, from the box's first cell. They reach
     * one cell beyond the box. */
    const uint8_t *labels;
    int64_t label_stride[3];

    bool guarded; /* what an outlet or a halo delivers has a link too, which leaves it as it is */
    int cell[3];  /* counted from the box's corner */
};

/* A collided population: the one that left, in `direction`, the cell at `step` from a link's. */
struct source {
    int direction;
    int step[3];
};

/* The terms of a blend. At a body, `label` is 1 + its index, and `arm` leads from it to the
 * cell. */
struct lbm_link {
    struct source from, other;
    double weight, push;
    int ramp, label;
    double arm[3];
};

/* For the population that arrives in that direction. False if it needs no link. */
bool lbm_find_link(const struct site *site, int direction, struct lbm_link *link);

#endif
