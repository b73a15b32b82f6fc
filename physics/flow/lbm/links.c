#include "physics/flow/lbm/links.h"

#include <math.h>
#include <stdlib.h>

#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/statics.h"
#include "physics/flow/solver/timing.h"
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

bool lbm_seals_walls(const struct problem *problem)
{
    /* A body of n cells across leaks about 1 / n^2 of the stream. The slack is for rounding. */
    bool seals =
        !problem_has_open_outlet(problem) || geometry_least_width(problem->geometry) < 16 - 1e-6;
    for (int face = 0; face < 6; face++) {
        const struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        seals = seals || boundary->opening.covered ||
                (is_opening(boundary) && geometry_blockage(problem->geometry, face / 2) > 0.3);
    }
    return problem->geometry && seals;
}

/* From the first of the labels to that of the box's first cell. */
static int64_t label_margin(const struct site *site)
{
    return site->label_stride[0] + site->label_stride[1] + site->label_stride[2];
}

status lbm_open_site(const struct problem *problem, const orch_box *box, orch_tier tier,
                     struct site *site, orch_error *error)
{
    *site = (struct site){.problem = problem, .layout = layout_of(problem, &box->region, tier)};
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            site->ends[axis][side] = lbm_box_end(problem, box, axis, side);
    if (!problem->geometry)
        return STATUS_OK;

    orch_region around = box->region;
    int64_t stride = 1;
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        around.lower[axis] -= 1;
        around.size[axis] += 2;
        site->label_stride[axis] = stride;
        stride *= around.size[axis];
    }
    uint8_t *labels = malloc((size_t)region_cells(&around));
    if (!labels)
        return OUT_OF_MEMORY(error);
    site->labels = labels + label_margin(site);
    return geometry_classify(problem->geometry, &problem->grid, &around, NO_AXIS, labels, error);
}

void lbm_close_site(struct site *site)
{
    if (site->labels)
        free(site->labels - label_margin(site));
}

int lbm_label_at(const struct site *site, const int step[3])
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
    const bool meets_face = up.crossed[END_WALL] || up.crossed[END_INLET];
    if (up.crossed[END_STALE] || (up.crossed[END_OUTLET] >= 2 && !meets_face))
        return (struct upstream){.kind = FROM_ELSEWHERE, .source.direction = direction};
    if (meets_face)
        up.kind = FROM_FACE;
    else if (up.crossed[END_PERIODIC] || up.crossed[END_SLIP])
        up.kind = FROM_ELSEWHERE;
    up.label = lbm_label_at(site, up.inside);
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

/* A face's velocity halfway along a link. */
static void face_velocity(const struct site *site, int direction, const struct boundary *face,
                          double velocity[3])
{
    double middle[3];
    cell_centre(site, middle);
    for (int axis = 0; axis < 3; axis++)
        middle[axis] -= 0.5 * lattice_velocity(direction, axis);
    for (int axis = 0; axis < 3; axis++)
        problem_sample_vector(site->problem, &face->velocity, axis, middle, 1, &velocity[axis]);
}

/* What the cumulant's equilibrium has beyond the second order. An oblique inflow needs it. */
static double cubic_push(const struct site *site, int direction, const double velocity[3])
{
    double linear[3], square[3], sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int c = lattice_velocity(direction, axis);
        const double u = velocity[axis] / site->problem->discrete.velocity_unit;
        linear[axis] = 3 * c * u;
        square[axis] = (4.5 * c * c - 1.5) * u * u;
    }
    for (int axis = 0; axis < 3; axis++) {
        const double next = square[(axis + 1) % 3], last = square[(axis + 2) % 3];
        sum += linear[axis] * (next + last + next * last);
    }
    sum += linear[0] * linear[1] * linear[2];
    return 2 * lattice_weight(site->layout.directions, direction) * sum;
}

struct inlet_push lbm_inlet_push(const struct site *site, int direction, int axis)
{
    const int inward = lattice_velocity(direction, axis);
    double velocity[3], normal[3] = {0};
    face_velocity(site, direction, &site->problem->boundaries[axis][inward < 0], velocity);
    normal[axis] = velocity[axis];
    struct inlet_push push = {.whole = push_of(site, direction, velocity),
                              .normal = push_of(site, direction, normal),
                              .way = inward * velocity[axis] < 0 ? FLOW_OUT : FLOW_IN,
                              .inlets = trace_back(site, direction).crossed[END_INLET]};
    if (site->problem->lbm.collision == LBM_CUMULANT &&
        !boundary_varies(&site->problem->boundaries[axis][inward < 0]))
        push.whole += cubic_push(site, direction, velocity);
    return push;
}

/* An inlet owns its edges, with walls and bodies too, so that each cell gets its whole flux. */
static struct lbm_link inlet_link(const struct site *site, int direction, const struct upstream *up)
{
    struct lbm_link link = bounce_back(direction);
    for (int axis = 0; axis < 3; axis++)
        if (up->faces[axis] && up->faces[axis]->type == BOUNDARY_INLET) {
            const struct inlet_push push = lbm_inlet_push(site, direction, axis);
            link.push += up->faces[axis]->opening.gain[push.way] * push.whole / push.inlets;
            link.ramp = 2 * axis + (lattice_velocity(direction, axis) < 0);
        }
    return link;
}

/* Where a wall meets another or a slip wall, the edge moves only along itself: anything else would
 * push fluid through the other. */
static struct lbm_link wall_link(const struct site *site, int direction, const struct upstream *up)
{
    struct lbm_link link = bounce_back(direction);
    for (int axis = 0; axis < 3; axis++) {
        if (!up->faces[axis])
            continue;
        double velocity[3];
        face_velocity(site, direction, up->faces[axis], velocity);
        for (int part = 0; part < 3; part++)
            velocity[part] = up->closed[part] ? 0 : velocity[part];
        link.push += push_of(site, direction, velocity) / up->crossed[END_WALL];
        if (boundary_varies(up->faces[axis]))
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
        link.marks = LINK_PAST_HALFWAY;
    } else if (fraction < 0.5) {
        const struct upstream behind = trace_back(site, lattice_opposite(direction));
        if (behind.kind != FROM_FACE && !behind.label) {
            link.other = behind.source;
            link.weight = 1 - 2 * fraction;
        }
    }
    return link;
}

/* Links along the axes alone carry the static pressure, so that buoyancy has no side force. */
static void add_static_force(const struct site *site, const int step[3], double fraction,
                             struct lbm_link *link)
{
    const struct grid *grid = &site->problem->grid;
    double point[3];
    cell_centre(site, point);
    for (int axis = 0; axis < 3; axis++)
        point[axis] += fraction * step[axis];
    const double force =
        static_pressure(site->problem, point) * pow(grid->spacing[0], grid->dimensions - 1);
    for (int axis = 0; axis < 3; axis++)
        link->at_rest[axis] = force * step[axis];
}

/* The link to a body, or to the face that comes first. A link that also leaves the domain may miss
 * the body out there; then the distance is measured along the face.
 *
 * Where a body meets a wall the edge rests, or it would pump mass. Whichever comes first, the body
 * takes the momentum along the face and none across it, as it would from a uniform pressure. */
static struct lbm_link solid_link(const struct site *site, int direction, const struct upstream *up)
{
    const struct problem *problem = site->problem;
    int back[3];
    for (int axis = 0; axis < 3; axis++)
        back[axis] = -lattice_velocity(direction, axis);
    const int *step = lbm_label_at(site, back) == up->label ? back : up->inside;
    double centre[3];
    cell_centre(site, centre);
    const struct wall_hit hit =
        geometry_hit(problem->geometry, &problem->grid, up->label - 1, centre, step);

    struct lbm_link link;
    if (up->crossed[END_INLET])
        link = inlet_link(site, direction, up);
    else if (up->crossed[END_WALL])
        link = body_link(site, direction, fmin(hit.fraction, 0.5), (double[3]){0});
    else
        link = body_link(site, direction, hit.fraction, hit.velocity);
    link.label = up->label;
    for (int axis = 0; axis < 3; axis++) {
        link.arm[axis] = hit.arm[axis] - hit.fraction * step[axis] * problem->grid.spacing[0];
        link.marks |= up->inside[axis] ? LINK_LOADS_X << axis : 0;
    }
    if (lattice_length((direction - 1) / 2) == AXIAL)
        add_static_force(site, step, hit.fraction, &link);
    return link;
}

bool lbm_find_link(const struct site *site, int direction, struct lbm_link *link)
{
    const struct upstream up = trace_back(site, direction);
    const bool open = up.crossed[END_OUTLET] || up.crossed[END_NEIGHBOUR];
    const bool delivered = site->guarded && open;
    if (up.label)
        *link = solid_link(site, direction, &up);
    else if (up.crossed[END_INLET])
        *link = inlet_link(site, direction, &up);
    else if (up.crossed[END_WALL])
        *link = wall_link(site, direction, &up);
    else if (up.kind == FROM_ELSEWHERE || delivered)
        *link = copy_link(up.source);
    link->folds = !open && (up.label || up.kind == FROM_FACE ||
                            (up.crossed[END_PERIODIC] && !up.crossed[END_SLIP]));
    return up.label || up.kind != FROM_NEIGHBOUR || delivered;
}
