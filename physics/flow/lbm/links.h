/* The boundary conditions: how each population that streaming does not deliver is to be made.
 *
 * Interpolation leaks mass, so each cell's rest population makes up for its links. Obstacles in an
 * open stream, at least 16 cells wide and under 30% of its section, are the exception: their leak
 * is slight, and making up for it costs accuracy in the lift. */
#ifndef PHYSICS_FLOW_LBM_LINKS_H
#define PHYSICS_FLOW_LBM_LINKS_H

#include "physics/flow/lbm/arguments.h"
#include "physics/flow/lbm/layout.h"
#include "physics/flow/solver/problem.h"
#include "support/status.h"

/* What lies beyond one end of a box. The first five are the values of enum boundary_type. */
enum end { END_PERIODIC, END_WALL, END_SLIP, END_INLET, END_OUTLET, END_NEIGHBOUR, END_STALE };

enum end lbm_box_end(const struct problem *problem, const orch_box *box, int axis, int side);

/* Whether each cell makes up for the mass that its interpolated links gain or lose. It does unless
 * the bodies are small, well resolved obstacles in an open stream: there the leak neither adds up
 * nor matters, and making up for it costs a coarse grid accuracy in the lift. */
bool lbm_seals_walls(const struct problem *problem);

/* A fluid cell of a box, with its surroundings. */
struct site {
    const struct problem *problem;
    struct layout layout;
    enum end ends[3][2];

    /* NULL, or the bodies as geometry_classify gives them, from the box's first cell. They reach
     * one cell beyond the box. */
    uint8_t *labels;
    int64_t label_stride[3];

    bool guarded; /* what an outlet or a halo delivers has a link too, which leaves it as it is */
    int cell[3];  /* counted from the box's corner */
};

/* Leaves the cell to the caller. Close the site after a failure too. */
status lbm_open_site(const struct problem *problem, const orch_box *box, orch_tier tier,
                     struct site *site, orch_error *error);
void lbm_close_site(struct site *site);

/* Of the cell at that step from the site's: 0 for fluid, or 1 + its body. */
int lbm_label_at(const struct site *site, const int step[3]);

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
    unsigned marks;
    bool folds; /* in sparse storage, if it is a plain copy */
    double arm[3];
    double at_rest[3]; /* the force of the static pressure, in the case's units */
};

/* For the population that arrives in that direction. False if it needs no link. */
bool lbm_find_link(const struct site *site, int direction, struct lbm_link *link);

/* What one inlet adds to a population that it sends, before its gain. */
struct inlet_push {
    double whole, normal; /* the second from the velocity across the face alone */
    enum flow_way way;
    int inlets; /* that share the link, each with an equal part */
};

/* For a direction that enters through the inlet on that axis. */
struct inlet_push lbm_inlet_push(const struct site *site, int direction, int axis);

#endif
