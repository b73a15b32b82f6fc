/* A body that moves as the case prescribes. */
#ifndef PHYSICS_FLOW_SOLVER_MOVER_H
#define PHYSICS_FLOW_SOLVER_MOVER_H

#include "physics/flow/solver/problem.h"
#include "physics/geometry/distance.h"

enum { MOTION_ANGLE = 3, MOTION_PARTS };

struct mover {
    int body;
    struct formula *parts[MOTION_PARTS]; /* the displacement along each axis, then the angle */
    double axis[3];                      /* of unit length */
    struct distance_table shape;
};

/* In cells and steps, and mirrored with the grid. */
struct pose {
    double center[3];
    double to_shape[3][3]; /* turns a way from the centre into the shape's frame */
    double velocity[3], spin[3], acceleration[3], spin_change[3];
    double lower[3], upper[3]; /* bounds, from the centre; infinite where it has no end */
};

struct pose mover_pose(const struct problem *problem, const struct mover *mover, int64_t step);

/* The most that any of its surface can reach, in the case's units. */
double mover_largest_speed(const struct problem *problem, const struct mover *mover);

/* As geometry_classify at cell centres, but only marks those that are still 0 in `bodies`. */
void movers_classify(const struct problem *problem, int64_t step, const orch_region *region,
                     uint8_t *bodies);

void mover_free(struct mover *mover);

#endif
