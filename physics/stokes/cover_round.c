/* The covers of a sphere and of a tube. */
#include "physics/stokes/cover.h"

/* In radii. A disturbance decays along a tube by a factor e in 0.4 of them. */
static const double clearance = 0.75, widest_spacing = 0.18;
static const double spacings_in_a_gap = 4;

/* Of a hexagonal lattice: the distance between neighbours, over the root of a point's area. */
static const double neighbour_distance = 1.0746;

/* Along a spiral of the golden angle. */
void cover_sphere(const double center[3], double radius, int count, struct blob *blobs)
{
    const double area = 4 * M_PI * radius * radius / count, spacing = sqrt(area);
    for (int index = 0; index < count; index++) {
        const double along = 1 - (2 * index + 1.0) / count, across = sqrt(1 - along * along);
        const double angle = index * M_PI * (3 - sqrt(5));
        const double normal[3] = {along, across * cos(angle), across * sin(angle)};
        blobs[index] = (struct blob){.width = BODY_WIDTH * spacing, area, spacing};
        for (int axis = 0; axis < 3; axis++)
            blobs[index].position[axis] =
                center[axis] + (radius - BODY_DEPTH * spacing) * normal[axis];
    }
}

double tube_distance(const struct tube *tube, const double point[3])
{
    double apart[3];
    vector_subtract(point, tube->center, apart);
    apart[tube->axis] = 0;
    return vector_length(apart);
}

/* A cylinder between two hemispheres. */
struct capsule {
    const struct tube *tube;
    const struct blob *bodies;
    int body_count;
    double ends[2];            /* of the cylinder, along the axis */
    double coarseness, finest; /* the second is a spacing */
};

/* A place on its outline, so far from the first pole. */
struct outline_point {
    double along, across, normal_along;
};

static struct outline_point outline_at(const struct capsule *capsule, double arc)
{
    const double radius = capsule->tube->radius;
    const double unrolled = capsule->ends[0] + arc - M_PI / 2 * radius;
    const double straight = fmin(fmax(unrolled, capsule->ends[0]), capsule->ends[1]);
    const double angle = (unrolled - straight) / radius;
    return (struct outline_point){straight + radius * sin(angle), radius * cos(angle), sin(angle)};
}

static double spacing_at(const struct capsule *capsule, double arc)
{
    const struct tube *tube = capsule->tube;
    const struct outline_point point = outline_at(capsule, arc);
    double gap = INFINITY;
    for (const struct blob *blob = capsule->bodies; blob < capsule->bodies + capsule->body_count;
         blob++)
        gap = fmin(gap, hypot(point.along - blob->position[tube->axis],
                              point.across - tube_distance(tube, blob->position)));
    return fmax(capsule->coarseness * fmin(gap / spacings_in_a_gap, widest_spacing * tube->radius),
                capsule->finest);
}

/* Every other ring is turned by half a point. */
static int add_ring(const struct capsule *capsule, double arc, double pitch, int number,
                    struct blob *blobs)
{
    const struct tube *tube = capsule->tube;
    const struct outline_point point = outline_at(capsule, arc);
    const double spacing = pitch * neighbour_distance, depth = TUBE_DEPTH * spacing;
    const int count = (int)fmax(round(2 * M_PI * point.across * pitch / (spacing * spacing)), 1);
    const double across = point.across * (1 + depth / tube->radius);
    for (int index = 0; blobs && index < count; index++) {
        const double angle = 2 * M_PI * (index + 0.5 * (number % 2)) / count;
        const int first = (tube->axis + 1) % 3, second = (tube->axis + 2) % 3;
        blobs[index] = (struct blob){.width = TUBE_WIDTH * spacing, spacing * spacing, spacing};
        blobs[index].position[tube->axis] = point.along + depth * point.normal_along;
        blobs[index].position[first] = tube->center[first] + across * cos(angle);
        blobs[index].position[second] = tube->center[second] + across * sin(angle);
    }
    return count;
}

/* The rings' pitches are `stretch` times those that the spacings ask for. Sets *reach to where the
 * last one ends, and gives up once there are over `most` blobs. */
static int add_rings(const struct capsule *capsule, double stretch, int most, double *reach,
                     struct blob *blobs)
{
    const double length = capsule->ends[1] - capsule->ends[0] + M_PI * capsule->tube->radius;
    int count = 0;
    double arc = 0;
    for (int ring = 0; count <= most; ring++) {
        const double guess = spacing_at(capsule, arc) / neighbour_distance;
        const double pitch = spacing_at(capsule, arc + guess / 2) / neighbour_distance;
        if (arc + pitch / 2 > length)
            break;
        count += add_ring(capsule, stretch * (arc + pitch / 2), stretch * pitch, ring,
                          blobs ? blobs + count : NULL);
        arc += pitch;
    }
    *reach = arc / length;
    return count;
}

int cover_tube(const struct tube *tube, const struct blob *bodies, int body_count,
               double coarseness, int most, struct blob *blobs)
{
    struct capsule capsule = {
        tube, bodies, body_count, {INFINITY, -INFINITY}, coarseness, 0.005 * tube->radius};
    for (const struct blob *blob = bodies; blob < bodies + body_count; blob++) {
        capsule.ends[0] =
            fmin(capsule.ends[0], blob->position[tube->axis] - clearance * tube->radius);
        capsule.ends[1] =
            fmax(capsule.ends[1], blob->position[tube->axis] + clearance * tube->radius);
    }
    double reach;
    while (add_rings(&capsule, 1, most, &reach, NULL) > most)
        capsule.finest *= 1.15;
    return add_rings(&capsule, reach > 0 ? 1 / reach : 1, INT32_MAX, &reach, blobs);
}
