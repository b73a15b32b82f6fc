/* What all shapes share: periodic windows, rows and links. */
#include "physics/geometry/solid.h"

#include "support/common.h"

/* Leaves a wall within 1e-12 cells, and a wall halfway along a link exactly there. */
enum { BISECTIONS = 40 };

void solid_place(struct solid *solid, bool round)
{
    for (int axis = 0; axis < 3; axis++) {
        const double lower = solid->lower[axis], upper = solid->upper[axis];
        solid->span[axis][0] = solid->grid.origin[axis] + lower * solid->grid.spacing[axis];
        solid->span[axis][1] = solid->grid.origin[axis] + upper * solid->grid.spacing[axis];
        const double period = solid->grid.cells[axis], middle = (lower + upper) / 2;
        if (!solid->grid.periodic[axis] || !isfinite(middle))
            continue;
        const bool centred = middle >= -FLUSH_TOLERANCE && middle <= period + FLUSH_TOLERANCE;
        const bool fits = upper - lower <= period + 2 * FLUSH_TOLERANCE;
        const bool overlaps = lower < period && upper > 0;
        if (round ? centred || (fits && overlaps) : centred && fits) {
            solid->window[axis] = quantise(middle - period / 2);
            solid->wraps[axis] = lower < -FLUSH_TOLERANCE || upper > period + FLUSH_TOLERANCE;
        }
    }
}

bool solid_is_whole(const struct solid *solid, int axis)
{
    return solid->lower[axis] >= solid->window[axis] - FLUSH_TOLERANCE &&
           solid->upper[axis] <= solid->window[axis] + solid->grid.cells[axis] + FLUSH_TOLERANCE;
}

static bool may_hold(const struct solid *solid, int axis, double coordinate)
{
    return solid->invert || (coordinate >= solid->lower[axis] && coordinate <= solid->upper[axis]);
}

bool solid_holds(const struct solid *solid, const double point[3])
{
    double image[3];
    for (int axis = 0; axis < 3; axis++) {
        image[axis] = solid_into_window(solid, axis, point[axis]);
        if (!may_hold(solid, axis, image[axis]))
            return false;
    }
    return solid->ops->holds(solid, image);
}

static status mark_run(const struct solid *solid, struct point_row run, orch_error *error)
{
    if (!solid->invert) {
        const double first = fmax(0, ceil(quantise(solid->lower[0]) - run.start[0]) - 1);
        const double end = fmin(run.count, floor(quantise(solid->upper[0]) - run.start[0]) + 2);
        if (first >= end)
            return STATUS_OK;
        run.start[0] += first;
        run.cells += (int)first;
        run.count = (int)(end - first);
    }
    if (solid->ops->mark)
        return solid->ops->mark(solid, &run, error);
    for (int i = 0; i < run.count; i++) {
        const double point[3] = {run.start[0] + i, run.start[1], run.start[2]};
        if (!run.cells[i] && may_hold(solid, 0, point[0]) && solid->ops->holds(solid, point))
            run.cells[i] = run.label;
    }
    return STATUS_OK;
}

status solid_mark_row(const struct solid *solid, const struct point_row *row, orch_error *error)
{
    struct point_row run = *row;
    for (int axis = 1; axis < 3; axis++) {
        run.start[axis] = solid_into_window(solid, axis, row->start[axis]);
        if (!may_hold(solid, axis, run.start[axis]))
            return STATUS_OK;
    }
    const double seam =
        solid->grid.periodic[0] ? solid->window[0] + solid->grid.cells[0] : INFINITY;
    for (int done = 0; done < row->count; done += run.count) {
        run.start[0] = solid_into_window(solid, 0, row->start[0] + done);
        run.count = (int)fmin(MIN(row->count - done, LONGEST_RUN), ceil(seam - run.start[0]));
        run.cells = row->cells + done;
        TRY(mark_run(solid, run, error));
    }
    return STATUS_OK;
}

/* Bisection needs only `holds`, so it is right across periodic faces and where they cut a body. */
double solid_enter(const struct solid *solid, const double start[3], const int step[3])
{
    const double found = solid->ops->enter ? solid->ops->enter(solid, start, step) : NAN;
    if (!isnan(found))
        return fmin(1, fmax(found, ldexp(1, -BISECTIONS)));
    double outside = 0, inside = 1;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (outside + inside) / 2;
        const double point[3] = {start[0] + middle * step[0], start[1] + middle * step[1],
                                 start[2] + middle * step[2]};
        *(solid_holds(solid, point) ? &inside : &outside) = middle;
    }
    return inside;
}

void solid_arm(const struct solid *solid, const double point[3], double arm[3])
{
    arm[2] = 0;
    for (int axis = 0; axis < solid->grid.dimensions; axis++)
        arm[axis] = (solid_into_window(solid, axis, point[axis]) - solid->center[axis]) *
                    solid->grid.spacing[axis];
}
