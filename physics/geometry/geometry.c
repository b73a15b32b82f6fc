/* The solvers' questions: each is turned into the case's own frame, and put to the bodies. */
#include "physics/geometry/geometry.h"

#include <string.h>

#include "orchestrator/boxes/mix.h"
#include "orchestrator/boxes/parallel.h"
#include "physics/geometry/solid.h"
#include "physics/geometry/vector.h"

/* A mirror image asks about the very points that the case does, so the two agree bit for bit. */
static void case_point(const struct grid *grid, const double point[3], double image[3])
{
    for (int axis = 0; axis < 3; axis++)
        image[axis] = axis == grid->mirror_axis ? grid->cells[axis] - point[axis] : point[axis];
    if (grid->dimensions == 2)
        image[2] = 0.5;
}

static void reflect_vector(const struct grid *grid, double vector[3])
{
    if (grid->mirror_axis != NO_AXIS)
        vector[grid->mirror_axis] = -vector[grid->mirror_axis];
}

static void reverse(uint8_t *cells, int count)
{
    for (int low = 0, high = count - 1; low < high; low++, high--) {
        const uint8_t kept = cells[low];
        cells[low] = cells[high];
        cells[high] = kept;
    }
}

int geometry_body_count(const struct geometry *geometry)
{
    return geometry ? geometry->count : 0;
}

const char *geometry_body_name(const struct geometry *geometry, int body)
{
    return geometry->solids[body].name;
}

struct classification {
    const struct geometry *geometry;
    const struct grid *grid;
    int stagger, width;
    uint8_t *bodies;
};

static status classify_row(void *context, int64_t number, const int cell[3], orch_error *error)
{
    const struct classification *job = context;
    const struct geometry *geometry = job->geometry;
    const struct grid *grid = job->grid;
    const int count = job->width;
    uint8_t *cells = memset(job->bodies + number * count, 0, (size_t)count);
    double first[3];
    for (int axis = 0; axis < 3; axis++)
        first[axis] = cell[axis] + (axis == job->stagger ? 0 : 0.5);

    struct point_row row = {.count = count, .cells = cells};
    case_point(grid, first, row.start);
    if (grid->mirror_axis == 0)
        row.start[0] -= count - 1;
    for (int body = 0; body < geometry_body_count(geometry); body++) {
        row.label = (uint8_t)(body + 1);
        if (!geometry->solids[body].moves)
            TRY(solid_mark_row(&geometry->solids[body], &row, error));
    }
    if (grid->mirror_axis == 0)
        reverse(cells, count);
    return STATUS_OK;
}

status geometry_classify(const struct geometry *geometry, const struct grid *grid,
                         const orch_region *region, int stagger, uint8_t *bodies, orch_error *error)
{
    struct classification job = {geometry, grid, stagger, region->size[0], bodies};
    return parallel_rows(region, 3, classify_row, &job, error);
}

bool geometry_holds(const struct geometry *geometry, const struct grid *grid, const double point[3])
{
    double image[3];
    case_point(grid, point, image);
    for (int body = 0; body < geometry_body_count(geometry); body++)
        if (!geometry->solids[body].moves && solid_holds(&geometry->solids[body], image))
            return true;
    return false;
}

double geometry_solid_share(const struct geometry *geometry, const struct grid *grid)
{
    enum { SAMPLES = 1 << 13 };
    int solid = 0;
    for (uint64_t sample = 0; sample < SAMPLES && geometry_body_count(geometry) > 0; sample++) {
        double point[3];
        for (int axis = 0; axis < 3; axis++)
            point[axis] = 0.5 + (double)(mix_bits(3 * sample + axis) % (uint64_t)grid->cells[axis]);
        solid += geometry_holds(geometry, grid, point);
    }
    return (double)solid / SAMPLES;
}

static void surface_velocity(const struct solid *solid, const double point[3], double velocity[3])
{
    double arm[3];
    solid_arm(solid, point, arm);
    vector_cross(solid->spin, arm, velocity);
}

struct wall_hit geometry_hit(const struct geometry *geometry, const struct grid *grid, int body,
                             const double fluid_point[3], const int step[3])
{
    const struct solid *owner = &geometry->solids[body], *met = owner;
    double start[3], end[3];
    int way[3];
    case_point(grid, fluid_point, start);
    for (int axis = 0; axis < 3; axis++) {
        way[axis] = axis >= grid->dimensions    ? 0
                    : axis == grid->mirror_axis ? -step[axis]
                                                : step[axis];
        /* One image of the link stands for all, so that every box gets the same bits. */
        start[axis] = solid_into_window(owner, axis, start[axis]);
        end[axis] = start[axis] + way[axis];
    }

    /* Where bodies overlap, the way may meet a later one before the one that owns the cell. */
    struct wall_hit hit = {.fraction = solid_enter(owner, start, way)};
    for (const struct solid *other = owner + 1; other < geometry->solids + geometry->count;
         other++) {
        const double fraction =
            !other->moves && solid_holds(other, end) ? solid_enter(other, start, way) : 1;
        if (fraction < hit.fraction) {
            hit.fraction = fraction;
            met = other;
        }
    }

    double point[3];
    for (int axis = 0; axis < 3; axis++)
        point[axis] = start[axis] + hit.fraction * way[axis];
    surface_velocity(met, point, hit.velocity);
    solid_arm(owner, point, hit.arm);
    reflect_vector(grid, hit.velocity);
    reflect_vector(grid, hit.arm);
    return hit;
}

void geometry_motion(const struct geometry *geometry, const struct grid *grid, int body,
                     const double point[3], double velocity[3], double arm[3])
{
    double image[3];
    case_point(grid, point, image);
    surface_velocity(&geometry->solids[body], image, velocity);
    solid_arm(&geometry->solids[body], image, arm);
    reflect_vector(grid, velocity);
    reflect_vector(grid, arm);
}

double geometry_largest_speed(const struct geometry *geometry, const struct grid *grid)
{
    (void)grid; /* a mirror image moves as fast */
    double speed = 0;
    for (int body = 0; body < geometry_body_count(geometry); body++)
        speed = fmax(speed, geometry->solids[body].surface_speed);
    return speed;
}
