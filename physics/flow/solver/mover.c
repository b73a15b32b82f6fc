#include "physics/flow/solver/mover.h"

#include <math.h>
#include <stdlib.h>

#include "physics/flow/solver/timing.h"
#include "physics/geometry/vector.h"
#include "support/formula.h"

struct path_point {
    double value, slope, bend;
};

/* By differences over a step, which look only ahead at the start. */
static struct path_point course_of(struct formula *formula, int64_t step, double dt)
{
    if (!formula)
        return (struct path_point){0};
    const double middle = step > 0 ? (double)step : 1;
    const double before = formula_at_time(formula, (middle - 1) * dt),
                 now = formula_at_time(formula, middle * dt),
                 after = formula_at_time(formula, (middle + 1) * dt);
    const double bend = after - 2 * now + before, slope = (after - before) / 2;
    return step > 0 ? (struct path_point){now, slope, bend}
                    : (struct path_point){before, slope - bend, bend};
}

/* Rodrigues's formula, for the turn back. */
static void set_turn(const double axis[3], double angle, double matrix[3][3])
{
    const double cosine = cos(angle), sine = sin(angle);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            matrix[row][column] =
                (1 - cosine) * axis[row] * axis[column] + (row == column) * cosine;
        matrix[row][(row + 1) % 3] += sine * axis[(row + 2) % 3];
        matrix[row][(row + 2) % 3] -= sine * axis[(row + 1) % 3];
    }
}

static void set_bounds(const struct distance_table *shape, struct pose *pose)
{
    for (int axis = 0; axis < 3; axis++)
        for (int own = 0; own < 3; own++) {
            const double share = pose->to_shape[own][axis];
            const double ends[2] = {share * shape->first[own],
                                    share *
                                        (shape->first[own] + shape->step * (shape->size[own] - 1))};
            const bool endless = shape->endless[own] && fabs(share) > 1e-12;
            pose->lower[axis] += endless ? -INFINITY : fmin(ends[0], ends[1]);
            pose->upper[axis] += endless ? INFINITY : fmax(ends[0], ends[1]);
        }
}

struct pose mover_pose(const struct problem *problem, const struct mover *mover, int64_t step)
{
    const struct grid *grid = &problem->grid;
    const struct path_point turn =
        course_of(mover->parts[MOTION_ANGLE], step, problem->discrete.dt);
    struct pose pose = {0};
    set_turn(mover->axis, turn.value, pose.to_shape);
    for (int axis = 0; axis < 3; axis++) {
        const struct path_point shift = course_of(mover->parts[axis], step, problem->discrete.dt);
        const double sign = axis == grid->mirror_axis ? -1 : 1, cell = sign * grid->spacing[0];
        const double axial = (grid->mirror_axis == NO_AXIS ? 1 : -sign) * mover->axis[axis];
        pose.center[axis] =
            (sign < 0) * grid->cells[axis] + sign * mover->shape.center[axis] + shift.value / cell;
        pose.velocity[axis] = shift.slope / cell;
        pose.acceleration[axis] = shift.bend / cell;
        pose.spin[axis] = axial * turn.slope;
        pose.spin_change[axis] = axial * turn.bend;
        for (int own = 0; own < 3; own++)
            pose.to_shape[own][axis] *= sign;
    }
    set_bounds(&mover->shape, &pose);
    return pose;
}

static double reach_from_its_axis(const struct mover *mover)
{
    const struct distance_table *shape = &mover->shape;
    const int *size = shape->size;
    double reach = 0;
    for (int index = 0; index < size[0] * size[1] * size[2]; index++) {
        const int entry[3] = {index % size[0], index / size[0] % size[1],
                              index / size[0] / size[1]};
        double place[3], across[3];
        if (fabsf(shape->values[index]) > shape->step)
            continue;
        for (int axis = 0; axis < 3; axis++)
            place[axis] = shape->first[axis] + entry[axis] * shape->step;
        vector_cross(mover->axis, place, across);
        reach = fmax(reach, vector_length(across) - fabsf(shape->values[index]));
    }
    return reach;
}

double mover_largest_speed(const struct problem *problem, const struct mover *mover)
{
    double slopes[MOTION_PARTS];
    for (int part = 0; part < MOTION_PARTS; part++)
        slopes[part] = mover->parts[part] ? formula_peak_slope(mover->parts[part]) : 0;
    const double turning = slopes[MOTION_ANGLE];
    return vector_length(slopes) +
           (turning > 0 ? turning * reach_from_its_axis(mover) * problem->grid.spacing[0] : 0);
}

static bool covers(const struct grid *grid, const struct mover *mover, const struct pose *pose,
                   const int cell[3])
{
    double way[3], place[3];
    for (int axis = 0; axis < 3; axis++) {
        way[axis] = cell[axis] + 0.5 - pose->center[axis];
        if (grid->periodic[axis] && isfinite(pose->lower[axis]))
            way[axis] -=
                grid->cells[axis] *
                rint((way[axis] - (pose->lower[axis] + pose->upper[axis]) / 2) / grid->cells[axis]);
        if (!(way[axis] >= pose->lower[axis] && way[axis] <= pose->upper[axis]))
            return false;
    }
    for (int own = 0; own < 3; own++)
        place[own] = vector_dot(pose->to_shape[own], way);
    return distance_near(&mover->shape, place) <= 0;
}

void movers_classify(const struct problem *problem, int64_t step, const orch_region *region,
                     uint8_t *bodies)
{
    const int *size = region->size, *lower = region->lower;
    for (int index = 0; index < problem->mover_count; index++) {
        const struct mover *mover = &problem->movers[index];
        const struct pose pose = mover_pose(problem, mover, step);
        for (int64_t at = 0; at < region_cells(region); at++) {
            const int cell[3] = {lower[0] + (int)(at % size[0]),
                                 lower[1] + (int)(at / size[0] % size[1]),
                                 lower[2] + (int)(at / size[0] / size[1])};
            if (!bodies[at] && covers(&problem->grid, mover, &pose, cell))
                bodies[at] = (uint8_t)(mover->body + 1);
        }
    }
}

void mover_free(struct mover *mover)
{
    for (int part = 0; part < MOTION_PARTS; part++)
        formula_free(mover->parts[part]);
    free(mover->shape.values);
}
