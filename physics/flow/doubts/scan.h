/* One pass over a flow's last fields, for the signs of a grid that is too coarse. Velocities are in
 * the solver's units. */
#ifndef PHYSICS_FLOW_DOUBTS_SCAN_H
#define PHYSICS_FLOW_DOUBTS_SCAN_H

#include "include/orchestrate/model.h"
#include "physics/flow/solver/problem.h"
#include "physics/geometry/geometry.h"

/* A sum of terms that are not negative, and the cell of the largest. */
struct located_sum {
    double sum, largest;
    int cell[3];
};

/* Of a body's surface or a wall, along the lines of cells that leave it. */
struct wall_scan {
    int64_t lines[3];        /* along each axis */
    struct located_sum near; /* of the squared speed past the wall, one cell from it */
    double stream;           /* of the greatest such square within five cells */
};

struct outlet_scan {
    struct located_sum inward;
    double outward;
};

struct flow_scan {
    double cells, velocity[3], squares; /* sums over the fluid */
    double pressures[2];                /* the least and the greatest */

    /* Over cells and axes: the squares of the velocity's first and second differences, and the
     * square and the fourth power of the first one's Reynolds number. */
    double steps;
    struct located_sum bends;
    double jumps_squared;
    struct located_sum jumps_fourth;

    /* Of the squared gradient, for lengths in the case's units. The dissipation is that times the
     * viscosity, but may be twice as much where openings or spinning bodies strain the flow. */
    double gradients;
    bool strained;

    struct wall_scan bodies[MAX_BODIES], walls[3][2];
    struct outlet_scan outlets[3][2];
};

/* Start from zeros. Takes a few megabytes, however large the domain. */
status flow_scan(const struct problem *problem, const orch_evidence *evidence,
                 struct flow_scan *scan, orch_error *error);

#endif
