/* From the bodies of a case to its points. */
#include <stdlib.h>
#include <string.h>

#include "physics/stokes/case.h"
#include "support/case_settings.h"
#include "support/common.h"

/* The tube may have about so many points at a coarseness of 1. */
enum { MOST_TUBE_POINTS = 3000 };

/* In the first body's sizes. Further off, floats cannot tell neighbouring points apart. */
static const double farthest = 1e4;

/* In spacings. The points of surfaces that cross come closer than this. */
static const double touching = 0.75;

static status cover_bodies(struct stokes_case *stokes, orch_error *error)
{
    const int spare = stokes->body_points - FEWEST_BODY_POINTS * stokes->body_count;
    double total = 0, passed = 0;
    for (int index = 0; index < stokes->body_count; index++)
        total += sqrt(stokes->bodies[index].area);
    for (int index = 0, first = 0; index < stokes->body_count; index++) {
        struct stokes_body *body = &stokes->bodies[index];
        passed += sqrt(body->area);
        body->first = first;
        first = FEWEST_BODY_POINTS * (index + 1) + (int)lround(spare * passed / total);
        body->count = first - body->first;
        if (body->radius > 0)
            cover_sphere(body->center, body->radius, body->count, stokes->blobs + body->first);
        else
            TRY(cover_mesh(&body->tree, body->count, stokes->blobs + body->first, error));
    }
    return STATUS_OK;
}

double stokes_narrowest_gap(const struct stokes_case *stokes, int body, bool *to_tube)
{
    const struct blob *first = stokes->blobs + stokes->bodies[body].first,
                      *end = first + stokes->bodies[body].count;
    double least = INFINITY, apart[3];
    for (const struct blob *other = end; other < stokes->blobs + stokes->count; other++)
        for (const struct blob *own = first; own < end; own++) {
            vector_subtract(own->position, other->position, apart);
            const double spacing = MAX(own->spacing, other->spacing);
            if (vector_dot(apart, apart) < least * spacing * spacing) {
                least = vector_dot(apart, apart) / (spacing * spacing);
                *to_tube = other >= stokes->blobs + stokes->body_points;
            }
        }
    return sqrt(least);
}

static double reach_from_axis(const struct tube *tube, const struct stokes_body *body)
{
    double reach = body->radius > 0 ? tube_distance(tube, body->center) + body->radius : 0;
    for (int vertex = 0; vertex < body->mesh.vertex_count; vertex++)
        reach = fmax(reach, tube_distance(tube, body->mesh.vertices[vertex]));
    return reach;
}

static status check_body(const struct stokes_case *stokes, int index, const orch_settings *settings,
                         orch_error *error)
{
    const struct stokes_body *body = &stokes->bodies[index];
    const struct setting_path key = key_entry("bodies", index);
    double apart[3];
    vector_subtract(stokes->blobs[body->first].position, stokes->blobs->position, apart);
    if (!(vector_length(apart) < farthest * body->size))
        return orch_refuse(
            settings, key.text, error,
            "body \"%s\" is over %g of its sizes from the first. Give it a case of its own.",
            body->name, farthest);
    if (stokes_narrowest_gap(stokes, index, &(bool){false}) < touching)
        return orch_refuse(
            settings, key.text, error,
            "body \"%s\" touches a later one, or is too close to it for so few points. "
            "Put parts that move together into one STL file.",
            body->name);
    const double reach = reach_from_axis(&stokes->tube, body);
    if (stokes->tube.radius > 0 && reach >= stokes->tube.radius)
        return orch_refuse(
            settings, "stokes.tube.radius", error,
            "body \"%s\" reaches %.4g from the tube's axis, and the tube's radius is %g. The "
            "axis is along %c, through stokes.tube.center.",
            body->name, reach, stokes->tube.radius, "xyz"[stokes->tube.axis]);
    return STATUS_OK;
}

static status add_tube(struct stokes_case *stokes, orch_error *error)
{
    const double coarseness = stokes->tube_coarseness;
    const int most = (int)(MOST_TUBE_POINTS / (coarseness * coarseness)),
              bodies = stokes->body_points;
    stokes->count += cover_tube(&stokes->tube, stokes->blobs, bodies, coarseness, most, NULL);
    struct blob *blobs = realloc(stokes->blobs, (size_t)stokes->count * sizeof *blobs);
    if (!blobs)
        return OUT_OF_MEMORY(error);
    stokes->blobs = blobs;
    cover_tube(&stokes->tube, blobs, bodies, coarseness, most, blobs + bodies);
    return STATUS_OK;
}

status stokes_lay_out(struct stokes_case *stokes, const orch_settings *settings, orch_error *error)
{
    stokes->count = stokes->body_points;
    stokes->unit = stokes->bodies->size;
    stokes->blobs = calloc((size_t)stokes->count, sizeof *stokes->blobs);
    stokes->factor = calloc(1, sizeof *stokes->factor);
    if (stokes->factor)
        pthread_mutex_init(&stokes->factor->lock, NULL);
    if (!stokes->blobs || !stokes->factor)
        return OUT_OF_MEMORY(error);
    TRY(cover_bodies(stokes, error));
    for (int index = 0; index < stokes->body_count; index++)
        TRY(check_body(stokes, index, settings, error));
    if (stokes->tube.radius > 1e6 * stokes->unit)
        return orch_refuse(settings, "stokes.tube.radius", error,
                           "the tube is over a million times as wide as the body. Leave it out, or "
                           "check the units.");
    return stokes->tube.radius > 0 ? add_tube(stokes, error) : STATUS_OK;
}

void stokes_points(const struct stokes_case *stokes, double *lines)
{
    const size_t count = (size_t)stokes->count;
    for (size_t point = 0; point < count; point++) {
        const struct blob *blob = &stokes->blobs[point];
        for (int axis = 0; axis < 3; axis++)
            lines[axis * count + point] =
                (blob->position[axis] - stokes->blobs->position[axis]) / stokes->unit;
        lines[BLOB_LINE * count + point] = pow(blob->width / stokes->unit, 2) / 2;
    }
}

void stokes_wanted_velocities(const struct stokes_case *stokes, double *lines)
{
    const size_t count = (size_t)stokes->count;
    memset(lines, 0, (size_t)stokes->body_count * BODY_LINES * count * sizeof *lines);
    for (const struct stokes_body *body = stokes->bodies;
         body < stokes->bodies + stokes->body_count; body++, lines += BODY_LINES * count)
        for (int point = body->first; point < body->first + body->count; point++)
            for (int along = 0; along < 3; along++) {
                double arm[3], spun[3];
                vector_subtract(stokes->blobs[point].position, body->center, arm);
                vector_cross((double[]){along == 0, along == 1, along == 2}, arm, spun);
                lines[(3 * along + along) * count + point] = 1;
                for (int axis = 0; axis < 3; axis++)
                    lines[(3 * (3 + along) + axis) * count + point] = spun[axis] / stokes->unit;
            }
}
