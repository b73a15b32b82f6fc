#include "physics/flow/lbm/links.h"

#include "physics/geometry/geometry.h"

/* What a population that arrives in a cell has come through. */
struct upstream {
    enum { FROM_NEIGHBOUR, FROM_ELSEWHERE, FROM_FACE } kind;
    struct source source;            /* unless it comes from a face */
    int crossed[END_STALE + 1];      /* how many ends of each kind */
    const struct boundary *faces[3]; /* the wall or inlet that it meets on each axis */
    bool closed[3];                  /* whether it meets a wall or a slip wall there */
    int inside[3];                   /* the step back, less what would leave the domain */
    int label;                       /* of the cell at that step: 0, or 1 + its body */
};

enum end lbm_box_end(const struct problem *problem, const orch_box *box, int axis, int side)
{
    if (box->faces[axis][side] == ORCH_FACE_NEIGHBOUR)
        return END_NEIGHBOUR;
    if (box->faces[axis][side] == ORCH_FACE_STALE)
        return END_STALE;
    return (enum end)problem->boundaries[axis][side].type;
}

static int label_at(const struct site *site, const int step[3])
{
    if (!site->labels)
        return 0;
    int64_t index = 0;
    for (int axis = 0; axis < 3; axis++)
        index += (site->cell[axis] + step[axis]) * site->label_stride[axis];
    return site->labels[index];
}

static void cross_end(const struct site *site, int axis, int side, struct upstream *up)
{
    const enum end end = site->ends[axis][side];
    up->crossed[end]++;
    up->closed[axis] = end == END_WALL || end == END_SLIP;
    if (end == END_PERIODIC) {
        up->source.step[axis] *= 1 - site->layout.region.size[axis];
    } else if (end == END_SLIP) {
        up->source.step[axis] = 0;
        up->source.direction = lattice_mirror(up->source.direction, axis);
    } else if (end == END_WALL || end == END_INLET) {
        up->faces[axis] = &site->problem->boundaries[axis][side];
    }
    if (end != END_PERIODIC && end != END_NEIGHBOUR)
        up->inside[axis] = 0;
}

/* Halos and outlets fill the cells beyond their ends, so that those are neighbours like any other.
 * Where nothing is known, at a stale face or between two outlets, a cell repeats itself. */
static struct upstream trace_back(const struct site *site, int direction)
{
    struct upstream up = {.source.direction = direction};
    for (int axis = 0; axis < site->layout.dimensions; axis++) {
        const int step = -lattice_velocity(direction, axis), at = site->cell[axis] + step;
        up.source.step[axis] = up.inside[axis] = step;
        if (at < 0 || at >= site->layout.region.size[axis])
            cross_end(site, axis, step > 0, &up);
    }
    if (up.crossed[END_STALE] || up.crossed[END_OUTLET] >= 2)
        return (struct upstream){.kind = FROM_ELSEWHERE, .source.direction = direction};
    if (up.crossed[END_WALL] || up.crossed[END_INLET])
        up.kind = FROM_FACE;
    else if (up.crossed[END_PERIODIC] || up.crossed[END_SLIP])
        up.kind = FROM_ELSEWHERE;
    up.label = label_at(site, up.inside);
    return up;
}

static struct lbm_link copy_link(struct source source)
{
    return (struct lbm_link){.from = source, .other = source, .ramp = RAMP_NONE};
}

static struct lbm_link bounce_back(int direction)
{
    return copy_link((struct source){.direction = lattice_opposite(direction)});
}

/* What a surface of that velocity, in the case's units, adds to a population that it sends. It
 * uses the reference density: the local one would leak mass. */
static double push_of(const struct site *site, int direction, const double velocity[3])
{
    double along = 0;
    for (int axis = 0; axis < 3; axis++)
        along += lattice_velocity(direction, axis) * velocity[axis];
    return 6 * lattice_weight(site->layout.directions, direction) * along /
           site->problem->discrete.velocity_unit;
}

static void cell_centre(const struct site *site, double point[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const int global = site->layout.region.lower[axis] + site->cell[axis];
        point[axis] = grid_wrap(&site->problem->grid, axis, global) + 0.5;
    }
}

/* An inlet owns its corners, which makes its flux exact. Where a wall meets another or a slip wall,
 * the edge moves only along itself: anything else would push fluid through the other. */
static struct lbm_link face_link(const struct site *site, int direction, const struct upstream *up)
{
    struct lbm_link link = bounce_back(direction);
    const int inlets = up->crossed[END_INLET];
    double middle[3];
    cell_centre(site, middle);
    for (int axis = 0; axis < 3; axis++)
        middle[axis] -= 0.5 * lattice_velocity(direction, axis);
    for (int axis = 0; axis < 3; axis++) {
        const struct boundary *face = up->faces[axis];
        if (!face || (inlets && face->type != BOUNDARY_INLET))
            continue;
        double velocity[3] = {0};
        for (int part = 0; part < 3; part++)
            if (lattice_velocity(direction, part) != 0 && (inlets || !up->closed[part]))
                problem_sample_vector(site->problem, &face->velocity, part, middle, 1,
                                      &velocity[part]);
        link.push += push_of(site, direction, velocity) / (inlets ? inlets : up->crossed[END_WALL]);
        if (inlets)
            link.ramp = 2 * axis + (lattice_velocity(direction, axis) < 0);
    }
    return link;
}

/* Bouzidi's linear interpolation. A wall nearer than halfway needs the cell behind; in a gap that
 * has none, the wall counts as halfway. */
static struct lbm_link body_link(const struct site *site, int direction, double fraction,
                                 const double velocity[3])
{
    struct lbm_link link = bounce_back(direction);
    link.push = push_of(site, direction, velocity);
    if (fraction > 0.5) {
        link.other = (struct source){.direction = direction};
        link.weight = 1 - 0.5 / fraction;
        link.push *= 0.5 / fraction;
    } else if (fraction < 0.5) {
        const struct upstream behind = trace_back(site, lattice_opposite(direction));
        if (behind.kind != FROM_FACE && !behind.label) {
            link.other = behind.source;
            link.weight = 1 - 2 * fraction;
        }
    }
    return link;
}

/* The link to a body, or to the face that comes first. A link that also leaves the domain may miss
 * the body out there; then the distance is measured along the face. */
static struct lbm_link solid_link(const struct site *site, int direction, const struct upstream *up)
{
    const struct problem *problem = site->problem;
    int back[3];
    for (int axis = 0; axis < 3; axis++)
        back[axis] = -lattice_velocity(direction, axis);
    const int *step = label_at(site, back) == up->label ? back : up->inside;
    double centre[3];
    cell_centre(site, centre);
    const struct wall_hit hit =
        geometry_hit(problem->geometry, &problem->grid, up->label - 1, centre, step);
    if (up->kind == FROM_FACE && hit.fraction > 0.5)
        return face_link(site, direction, up);

    struct lbm_link link = body_link(site, direction, hit.fraction, hit.velocity);
    link.label = up->label;
    for (int axis = 0; axis < 3; axis++)
        link.arm[axis] = hit.arm[axis] - hit.fraction * step[axis] * problem->grid.spacing[0];
    return link;
}

bool lbm_find_link(const struct site *site, int direction, struct lbm_link *link)
{
    const struct upstream up = trace_back(site, direction);
    const bool delivered = site->guarded && (up.crossed[END_OUTLET] || up.crossed[END_NEIGHBOUR]);
    if (up.label)
        *link = solid_link(site, direction, &up);
    else if (up.kind == FROM_FACE)
        *link = face_link(site, direction, &up);
    else if (up.kind == FROM_ELSEWHERE || delivered)
        *link = copy_link(up.source);
    return up.label || up.kind != FROM_NEIGHBOUR || delivered;
}
