#include "physics/flow/solver/problem.h"

#include <math.h>
#include <pthread.h>

#include <stdlib.h>
#include <xxhash.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/flow/solver/mover.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"
#include "support/formula.h"

enum { SCAN_CHUNK = 256 };

/* The grid coordinate, within the domain, of the same point in the case as it was written. */
static double unmirrored(const struct grid *grid, int axis, double coordinate)
{
    const double cells = grid->cells[axis];
    if (axis >= grid->dimensions)
        return 0.5;
    if (axis == grid->mirror_axis)
        coordinate = cells - coordinate;
    if (coordinate >= 0 && coordinate < cells)
        return coordinate;
    return grid->periodic[axis] ? coordinate - cells * floor(coordinate / cells)
                                : fmin(fmax(coordinate, 0), cells);
}

static double position(const struct grid *grid, int axis, double coordinate)
{
    if (axis >= grid->dimensions)
        return 0;
    return grid->origin[axis] + unmirrored(grid, axis, coordinate) * grid->spacing[axis];
}

/* Replaces each grid coordinate along x in `values` by the entry's value there. */
static void evaluate_entry(const struct grid *grid, const struct field *field, int entry, double y,
                           double z, int count, double *values)
{
    for (int i = 0; i < count; i++)
        values[i] = field->formula[entry] ? position(grid, 0, values[i]) : field->constant[entry];
    if (field->formula[entry])
        formula_evaluate_row(field->formula[entry], position(grid, 1, y), position(grid, 2, z),
                             count, values);
}

static void sample_entry(const struct grid *grid, const struct field *field, int entry,
                         const double start[3], int count, double *values)
{
    for (int i = 0; i < count; i++)
        values[i] = start[0] + i;
    evaluate_entry(grid, field, entry, start[1], start[2], count, values);
}

static void mirror_component(const struct grid *grid, int component, int count, double *values)
{
    for (int i = 0; component == grid->mirror_axis && i < count; i++)
        values[i] = 0 - values[i]; /* no negative zero */
}

void problem_sample_vector(const struct problem *problem, const struct field *field, int component,
                           const double start[3], int count, double *values)
{
    sample_entry(&problem->grid, field, component, start, count, values);
    mirror_component(&problem->grid, component, count, values);
}

void problem_sample_scalar(const struct problem *problem, const struct field *field,
                           const double start[3], int count, double *values)
{
    sample_entry(&problem->grid, field, 0, start, count, values);
}

static void add_noise(const struct problem *problem, int component, const double start[3],
                      int count, double *values)
{
    const struct grid *grid = &problem->grid;
    int64_t key[4] = {[3] = component}; /* the point, in half cells */
    for (int axis = 1; axis < 3; axis++)
        key[axis] = (int64_t)(2 * unmirrored(grid, axis, start[axis]));
    for (int i = 0; i < count; i++) {
        key[0] = (int64_t)(2 * unmirrored(grid, 0, start[0] + i));
        const uint64_t bits = XXH3_64bits_withSeed(key, sizeof key, problem->initial.seed);
        values[i] += problem->initial.noise * ((double)(bits >> 11) * 0x1p-52 - 1);
    }
}

void problem_sample_initial_velocity(const struct problem *problem, int component,
                                     const double start[3], int count, double *values)
{
    sample_entry(&problem->grid, &problem->initial.velocity, component, start, count, values);
    if (problem->initial.noise > 0 && component < problem->grid.dimensions)
        add_noise(problem, component, start, count, values);
    mirror_component(&problem->grid, component, count, values);
}

struct point_set grid_centres(const struct grid *grid)
{
    return (struct point_set){.first = {0.5, 0.5, 0.5},
                              .step = 1,
                              .count = {grid->cells[0], grid->cells[1], grid->cells[2]}};
}

static bool field_uses(const struct field *field, int axis)
{
    for (int entry = 0; entry < 3; entry++)
        if (field->formula[entry] && formula_uses(field->formula[entry], axis))
            return true;
    return false;
}

/* How many points to visit along each axis. */
static void thin_out(const struct field *field, const struct point_set *points, int visits[3])
{
    for (int axis = 0; axis < 3; axis++)
        visits[axis] = field_uses(field, axis) ? points->count[axis] : 1;
    while ((double)visits[0] * visits[1] * visits[2] > MAX_SCAN_POINTS) {
        int longest = 0;
        for (int axis = 1; axis < 3; axis++)
            longest = visits[axis] > visits[longest] ? axis : longest;
        visits[longest] = visits[longest] / 2 | 1; /* odd, so that the middle is among them */
    }
}

static double visited_coordinate(const struct point_set *points, const int visits[3], int axis,
                                 int visit)
{
    const int64_t index = (int64_t)visit * (points->count[axis] - 1) / MAX(visits[axis] - 1, 1);
    return points->first[axis] + points->step * (double)index;
}

static void scan_row(const struct grid *grid, const struct field *field, const double *x, double y,
                     double z, int count, struct field_range *range)
{
    double values[3][SCAN_CHUNK];
    for (int entry = 0; entry < 3; entry++) {
        for (int i = 0; i < count; i++)
            values[entry][i] = x[i];
        evaluate_entry(grid, field, entry, y, z, count, values[entry]);
    }
    for (int i = 0; i < count && range->finite; i++) {
        double squared = 0;
        for (int entry = 0; entry < 3 && range->finite; entry++) {
            const double value = values[entry][i];
            squared += value * value;
            range->largest_entry[entry] = MAX(range->largest_entry[entry], fabs(value));
            if (!isfinite(squared))
                *range = (struct field_range){.bad_entry = entry,
                                              .bad_position = {position(grid, 0, x[i]),
                                                               position(grid, 1, y),
                                                               position(grid, 2, z)}};
        }
        range->largest = range->finite ? MAX(range->largest, sqrt(squared)) : NAN;
    }
}

/* Its items are the rows of the first chunk along x, then those of the next. */
struct field_scan {
    const struct grid *grid;
    const struct field *field;
    const struct point_set *points;
    int visits[3];

    pthread_mutex_t lock; /* guards the rest */
    struct field_range found;
    int64_t failed_at;
};

static void merge_range(struct field_scan *scan, const struct field_range *part, int64_t first)
{
    struct field_range *all = &scan->found;
    pthread_mutex_lock(&scan->lock);
    if (!part->finite && (all->finite || first < scan->failed_at)) {
        *all = *part;
        scan->failed_at = first;
    } else if (all->finite) {
        all->largest = MAX(all->largest, part->largest);
        for (int entry = 0; entry < 3; entry++)
            all->largest_entry[entry] = MAX(all->largest_entry[entry], part->largest_entry[entry]);
    }
    pthread_mutex_unlock(&scan->lock);
}

static status scan_rows(void *context, int64_t first, int64_t end, orch_error *error)
{
    (void)error;
    struct field_scan *scan = context;
    const int *visits = scan->visits, rows = visits[1] * visits[2];
    struct field_range part = {.finite = true};
    double x[SCAN_CHUNK];
    for (int64_t item = first; item < end && part.finite; item++) {
        const int start = (int)(item / rows) * SCAN_CHUNK, row = (int)(item % rows);
        const int count = MIN(visits[0] - start, SCAN_CHUNK);
        for (int i = 0; i < count; i++)
            x[i] = visited_coordinate(scan->points, visits, 0, start + i);
        scan_row(scan->grid, scan->field, x,
                 visited_coordinate(scan->points, visits, 1, row % visits[1]),
                 visited_coordinate(scan->points, visits, 2, row / visits[1]), count, &part);
    }
    merge_range(scan, &part, first);
    return STATUS_OK;
}

struct field_range problem_field_range(const struct problem *problem, const struct field *field,
                                       const struct point_set *points)
{
    struct field_scan scan = {.grid = &problem->grid,
                              .field = field,
                              .points = points,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .found.finite = true};
    thin_out(field, points, scan.visits);
    const int64_t chunks = (scan.visits[0] + SCAN_CHUNK - 1) / SCAN_CHUNK;
    orch_error none;
    (void)parallel_for(chunks * scan.visits[1] * scan.visits[2],
                       3.0 * FORMULA_COST * MIN(scan.visits[0], SCAN_CHUNK), scan_rows, &scan,
                       &none);
    pthread_mutex_destroy(&scan.lock);
    return scan.found;
}

double problem_largest(const struct problem *problem, const struct field *field)
{
    const struct point_set centres = grid_centres(&problem->grid);
    return problem_field_range(problem, field, &centres).largest;
}

double boundary_ramp(const struct boundary *boundary, double time)
{
    if (!(boundary->ramp > 0) || time >= boundary->ramp)
        return 1;
    /* A polynomial, so that no libm decides the bits; two derivatives vanish at each end. */
    const double share = fmax(time, 0) / boundary->ramp;
    return share * share * share * (10 + share * (6 * share - 15));
}

struct problem problem_reflect(const struct problem *problem, int axis)
{
    struct problem image = *problem;
    image.grid.mirror_axis = problem->grid.mirror_axis == axis ? NO_AXIS : axis;
    image.boundaries[axis][0] = problem->boundaries[axis][1];
    image.boundaries[axis][1] = problem->boundaries[axis][0];
    struct statics *statics = &image.statics;
    double *vectors[] = {statics->slope, statics->gravity, statics->force, statics->initial_slope,
                         image.scalar.buoyancy};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        vectors[i][axis] = 0 - vectors[i][axis]; /* no negative zero */
    return image;
}

void field_free(struct field *field)
{
    for (int entry = 0; entry < 3; entry++)
        formula_free(field->formula[entry]);
}

void varying_free(struct varying *varying)
{
    for (int term = 0; term < varying->count; term++) {
        field_free(&varying->terms[term].field);
        formula_free(varying->terms[term].factor);
    }
}

static void boundary_free(struct boundary *boundary)
{
    field_free(&boundary->velocity);
    varying_free(&boundary->motion);
    varying_free(&boundary->scalar);
    formula_free(boundary->pressure_formula);
    free(boundary->waveform);
}

void problem_free(struct problem *problem)
{
    for (int body = 0; problem->scalar.bodies && body < MAX_BODIES; body++)
        varying_free(&problem->scalar.bodies[body]);
    free(problem->scalar.bodies);
    field_free(&problem->scalar.initial);
    varying_free(&problem->pulses);
    for (int index = 0; index < problem->mover_count; index++)
        mover_free(&problem->movers[index]);
    free(problem->movers);
    field_free(&problem->force);
    field_free(&problem->initial.velocity);
    field_free(&problem->initial.pressure);
    for (int axis = 0; axis < 3; axis++)
        for (int end = 0; end < 2; end++)
            boundary_free(&problem->boundaries[axis][end]);
    geometry_free(problem->geometry);
    *problem = (struct problem){0};
}
