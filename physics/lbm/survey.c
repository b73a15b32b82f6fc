#include "physics/lbm/survey.h"

#include <math.h>
#include <stdlib.h>

#include "physics/geometry/geometry.h"

/* A collided population: the one that left, in `direction`, the cell at `step` from a link's. */
struct source {
    int direction;
    int step[3];
};

/* What a population that arrives in a cell has come through. */
struct upstream {
    enum { FROM_NEIGHBOUR, FROM_ELSEWHERE, FROM_FACE } kind;
    struct source source;            /* unless it comes from a face */
    int crossed[END_STALE + 1];      /* how many ends of each kind */
    const struct boundary *faces[3]; /* the wall or inlet that it meets on each axis */
    int inside[3];                   /* the step back, less what would leave the domain */
    int label;                       /* of the cell at that step: 0, or 1 + its body */
};

/* A link to be: the terms of its blend, and its body's, if any. */
struct link {
    struct source from, other;
    double weight, push;
    int ramp, label;
    double arm[3];
};

struct surveyor {
    const struct problem *problem;
    enum tier tier;
    struct layout layout;
    enum end ends[3][2];
    struct link_survey *survey;
    bool out_of_memory;

    /* The bodies in the box and a layer around it, as geometry_classify gives them. */
    const uint8_t *labels;
    int64_t label_stride[3];

    int rule_counts[MAX_DIRECTIONS];
    int cell[3];                  /* the one in hand, counted from the box's corner */
    int64_t open_run[LINK_LISTS]; /* in this row, or -1 */
};

enum end lbm_box_end(const struct problem *problem, const struct box *box, int axis, int side)
{
    if (box->faces[axis][side] == FACE_NEIGHBOUR)
        return END_NEIGHBOUR;
    if (box->faces[axis][side] == FACE_STALE)
        return END_STALE;
    return (enum end)problem->boundaries[axis][side].type;
}

/* Room for one more item, or NULL. */
static void *append(struct surveyor *surveyor, struct list *list, size_t item_bytes)
{
    if (list->count == list->capacity) {
        const int64_t capacity = 2 * list->capacity + 1024;
        void *items = realloc(list->items, (size_t)capacity * item_bytes);
        if (!items) {
            surveyor->out_of_memory = true;
            return NULL;
        }
        list->items = items;
        list->capacity = capacity;
    }
    return (char *)list->items + (size_t)list->count++ * item_bytes;
}

static int label_at(const struct surveyor *surveyor, const int step[3])
{
    if (!surveyor->labels)
        return 0;
    int64_t index = 0;
    for (int axis = 0; axis < 3; axis++)
        index += (surveyor->cell[axis] + step[axis]) * surveyor->label_stride[axis];
    return surveyor->labels[index];
}

static void cross_end(const struct surveyor *surveyor, int axis, int side, struct upstream *up)
{
    const enum end end = surveyor->ends[axis][side];
    up->crossed[end]++;
    if (end == END_PERIODIC) {
        up->source.step[axis] *= 1 - surveyor->layout.region.size[axis];
    } else if (end == END_SLIP) {
        up->source.step[axis] = 0;
        up->source.direction = lattice_mirror(up->source.direction, axis);
    } else if (end == END_WALL || end == END_INLET) {
        up->faces[axis] = &surveyor->problem->boundaries[axis][side];
    }
    if (end != END_PERIODIC && end != END_NEIGHBOUR)
        up->inside[axis] = 0;
}

/* Halos and outlets fill the cells beyond their ends, so that those are neighbours like any other.
 * Where nothing is known, at a stale face or between two outlets, a cell repeats itself. */
static struct upstream trace_back(const struct surveyor *surveyor, int direction)
{
    struct upstream up = {.source.direction = direction};
    for (int axis = 0; axis < surveyor->layout.dimensions; axis++) {
        const int step = -lattice_velocity(direction, axis), at = surveyor->cell[axis] + step;
        up.source.step[axis] = up.inside[axis] = step;
        if (at < 0 || at >= surveyor->layout.region.size[axis])
            cross_end(surveyor, axis, step > 0, &up);
    }
    if (up.crossed[END_STALE] || up.crossed[END_OUTLET] == 2)
        return (struct upstream){.kind = FROM_ELSEWHERE, .source.direction = direction};
    if (up.crossed[END_WALL] || up.crossed[END_INLET])
        up.kind = FROM_FACE;
    else if (up.crossed[END_PERIODIC] || up.crossed[END_SLIP])
        up.kind = FROM_ELSEWHERE;
    up.label = label_at(surveyor, up.inside);
    return up;
}

static struct link copy_link(struct source source)
{
    return (struct link){.from = source, .other = source, .ramp = RAMP_NONE};
}

static struct link bounce_back(int direction)
{
    return copy_link((struct source){.direction = lattice_opposite(direction)});
}

/* What a surface of that velocity, in the case's units, adds to a population that it sends. It
 * uses the reference density: the local one would leak mass. */
static double push_of(const struct surveyor *surveyor, int direction, const double velocity[3])
{
    double along = 0;
    for (int axis = 0; axis < 3; axis++)
        along += lattice_velocity(direction, axis) * velocity[axis];
    return 6 * lattice_weight(surveyor->layout.dimensions, direction) * along /
           surveyor->problem->discrete.velocity_unit;
}

static void cell_centre(const struct surveyor *surveyor, double point[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const int global = surveyor->layout.region.lower[axis] + surveyor->cell[axis];
        point[axis] = grid_wrap(&surveyor->problem->grid, axis, global) + 0.5;
    }
}

/* An inlet owns its corners, which makes its flux exact. Where a wall meets another or a slip wall,
 * the corner rests: whatever moved it would push fluid through the other. */
static struct link face_link(const struct surveyor *surveyor, int direction,
                             const struct upstream *up)
{
    struct link link = bounce_back(direction);
    const int inlets = up->crossed[END_INLET];
    if (!inlets && up->crossed[END_WALL] + up->crossed[END_SLIP] == 2)
        return link;

    double middle[3];
    cell_centre(surveyor, middle);
    for (int axis = 0; axis < 3; axis++)
        middle[axis] -= 0.5 * lattice_velocity(direction, axis);
    for (int axis = 0; axis < 3; axis++) {
        const struct boundary *face = up->faces[axis];
        if (!face || (inlets && face->type != BOUNDARY_INLET))
            continue;
        double velocity[3] = {0};
        for (int part = 0; part < 3; part++)
            if (lattice_velocity(direction, part) != 0)
                problem_sample_vector(surveyor->problem, &face->velocity, part, middle, 1,
                                      &velocity[part]);
        link.push += push_of(surveyor, direction, velocity) / (inlets ? inlets : 1);
        if (inlets)
            link.ramp = 2 * axis + (lattice_velocity(direction, axis) < 0);
    }
    return link;
}

/* Bouzidi's linear interpolation. A wall nearer than halfway needs the cell behind; in a gap that
 * has none, the wall counts as halfway. */
static struct link body_link(const struct surveyor *surveyor, int direction, double fraction,
                             const double velocity[3])
{
    struct link link = bounce_back(direction);
    link.push = push_of(surveyor, direction, velocity);
    if (fraction > 0.5) {
        link.other = (struct source){.direction = direction};
        link.weight = 1 - 0.5 / fraction;
        link.push *= 0.5 / fraction;
    } else if (fraction < 0.5) {
        const struct upstream behind = trace_back(surveyor, lattice_opposite(direction));
        if (behind.kind != FROM_FACE && !behind.label) {
            link.other = behind.source;
            link.weight = 1 - 2 * fraction;
        }
    }
    return link;
}

/* The link to a body, or to the face that comes first. A link that also leaves the domain may miss
 * the body out there; then the distance is measured along the face. */
static struct link solid_link(const struct surveyor *surveyor, int direction,
                              const struct upstream *up)
{
    const struct problem *problem = surveyor->problem;
    int back[3];
    for (int axis = 0; axis < 3; axis++)
        back[axis] = -lattice_velocity(direction, axis);
    const int *step = label_at(surveyor, back) == up->label ? back : up->inside;
    double centre[3];
    cell_centre(surveyor, centre);
    const struct wall_hit hit =
        geometry_hit(problem->geometry, &problem->grid, up->label - 1, centre, step);
    if (up->kind == FROM_FACE && hit.fraction > 0.5)
        return face_link(surveyor, direction, up);

    struct link link = body_link(surveyor, direction, hit.fraction, hit.velocity);
    link.label = up->label;
    for (int axis = 0; axis < 3; axis++)
        link.arm[axis] = hit.arm[axis] - hit.fraction * step[axis] * problem->grid.spacing[0];
    return link;
}

static int64_t place_of(const struct layout *layout, int parity, const struct source *source)
{
    return layout_offset(layout, source->step) + layout_leaving(layout, parity, source->direction);
}

static struct link_rule rule_of(const struct layout *layout, int parity, int direction,
                                const struct link *link)
{
    struct link_rule rule = {.to = layout_arriving(layout, parity, direction),
                             .from = place_of(layout, parity, &link->from),
                             .other = place_of(layout, parity, &link->other),
                             .ramp = link->ramp};
    for (int axis = 0; axis < 3 && link->label; axis++)
        rule.load[axis] = -lattice_velocity(direction, axis);
    return rule;
}

static int find_rule(struct surveyor *surveyor, int direction, const struct link *link)
{
    struct link_survey *survey = surveyor->survey;
    const struct link_rule rule = rule_of(&surveyor->layout, 0, direction, link);
    const int first = direction * RULES_A_DIRECTION, end = first + surveyor->rule_counts[direction];
    for (int index = first; index < end; index++)
        if (memcmp(&survey->rules[0][index], &rule, sizeof rule) == 0)
            return index;
    survey->rules[0][end] = rule;
    survey->rules[1][end] = rule_of(&surveyor->layout, 1, direction, link);
    surveyor->rule_counts[direction]++;
    return end;
}

/* Whether a link's arm is the run's, moved along x. Across a periodic body's seam it is not. */
static bool continues_run(const struct surveyor *surveyor, enum link_list list,
                          const struct link *link, int64_t cell)
{
    const struct link_survey *survey = surveyor->survey;
    const int64_t open = surveyor->open_run[list];
    if (open < 0)
        return false;
    const struct link_run *run = (const struct link_run *)survey->runs.items + open;
    const struct run_owner *owner = (const struct run_owner *)survey->owners.items + open;
    const int64_t first = link_cell(((const uint64_t *)survey->links[list].items)[run->first]);
    const double spacing = surveyor->problem->grid.spacing[0];
    const double gap = fabs(link->arm[0] - owner->arm[0] - (double)(cell - first) * spacing) +
                       fabs(link->arm[1] - owner->arm[1]) + fabs(link->arm[2] - owner->arm[2]);
    return owner->body == link->label - 1 && gap < 0.5 * spacing;
}

/* Counts the list's last link towards its body's load. */
static void join_run(struct surveyor *surveyor, enum link_list list, const struct link *link,
                     int64_t cell)
{
    struct link_survey *survey = surveyor->survey;
    const int64_t links = survey->links[list].count;
    if (!continues_run(surveyor, list, link, cell)) {
        struct link_run *run = append(surveyor, &survey->runs, sizeof *run);
        struct run_owner *owner = append(surveyor, &survey->owners, sizeof *owner);
        if (surveyor->out_of_memory)
            return;
        *run = (struct link_run){.first = links - 1, .blended = list == BLENDS};
        *owner = (struct run_owner){link->label - 1, {link->arm[0], link->arm[1], link->arm[2]}};
        surveyor->open_run[list] = survey->runs.count - 1;
    }
    struct link_run *run = (struct link_run *)survey->runs.items + surveyor->open_run[list];
    run->count = (int)(links - run->first);
}

static void add_link(struct surveyor *surveyor, int direction, const struct link *link)
{
    struct link_survey *survey = surveyor->survey;
    const enum link_list list = link->weight != 0 || link->push != 0 ? BLENDS : COPIES;
    uint64_t *word = append(surveyor, &survey->links[list], sizeof *word);
    void *values = list == BLENDS ? append(surveyor, &survey->blend_values,
                                           BLEND_VALUES * tier_bytes(surveyor->tier))
                                  : NULL;
    if (surveyor->out_of_memory)
        return;
    const int64_t cell = surveyor->layout.origin + layout_offset(&surveyor->layout, surveyor->cell);
    *word = (uint64_t)cell << RULE_BITS | (uint64_t)find_rule(surveyor, direction, link);
    if (values) {
        tier_set(surveyor->tier, values, BLEND_WEIGHT, link->weight);
        tier_set(surveyor->tier, values, BLEND_PUSH, link->push);
    }
    if (link->label)
        join_run(surveyor, list, link, cell);
}

static void link_cell_in_hand(struct surveyor *surveyor)
{
    for (int direction = 1; direction < surveyor->layout.directions; direction++) {
        const struct upstream up = trace_back(surveyor, direction);
        if (up.kind == FROM_NEIGHBOUR && !up.label)
            continue;
        const struct link link = up.label               ? solid_link(surveyor, direction, &up)
                                 : up.kind == FROM_FACE ? face_link(surveyor, direction, &up)
                                                        : copy_link(up.source);
        add_link(surveyor, direction, &link);
    }
}

/* Whether any of the cells around a label's is solid. */
static bool near_body(const struct surveyor *surveyor, const uint8_t *label)
{
    const int64_t *stride = surveyor->label_stride;
    int any = 0;
    for (int z = -1; z <= 1; z++)
        for (int y = -1; y <= 1; y++) {
            const uint8_t *row = label + y * stride[1] + z * stride[2];
            any |= row[-1] | row[0] | row[1];
        }
    return any;
}

static void survey_row(struct surveyor *surveyor, int y, int z)
{
    const struct layout *layout = &surveyor->layout;
    const int *size = layout->region.size;
    const bool outer_row =
        y == 0 || y == size[1] - 1 || (layout->dimensions == 3 && (z == 0 || z == size[2] - 1));
    uint8_t *flags =
        surveyor->survey->flags + layout->origin + layout_offset(layout, (int[]){0, y, z});
    const int64_t row = y * surveyor->label_stride[1] + z * surveyor->label_stride[2];
    surveyor->open_run[COPIES] = surveyor->open_run[BLENDS] = -1;
    for (int x = 0; x < size[0]; x++) {
        const uint8_t *label = surveyor->labels ? surveyor->labels + row + x : NULL;
        if (label && *label)
            continue;
        flags[x] = FLAG_FLUID;
        if (outer_row || x == 0 || x == size[0] - 1 || (label && near_body(surveyor, label))) {
            memcpy(surveyor->cell, (int[]){x, y, z}, sizeof surveyor->cell);
            link_cell_in_hand(surveyor);
        }
    }
}

static status survey_planes(struct surveyor *surveyor, struct error *error)
{
    const struct layout *layout = &surveyor->layout;
    struct link_survey *survey = surveyor->survey;
    const int planes = layout->region.size[layout->dimensions - 1];
    survey->flags = malloc((size_t)layout->length);
    survey->planes = calloc((size_t)planes + 1, sizeof *survey->planes);
    if (!survey->flags || !survey->planes)
        return OUT_OF_MEMORY(error);
    memset(survey->flags, FLAG_NOT_FLUID, (size_t)layout->length);

    for (int plane = 0; plane < planes && !surveyor->out_of_memory; plane++) {
        if (layout->dimensions == 2)
            survey_row(surveyor, plane, 0);
        else
            for (int y = 0; y < layout->region.size[1]; y++)
                survey_row(surveyor, y, plane);
        survey->planes[plane + 1] =
            (struct plane_start){{survey->links[COPIES].count, survey->links[BLENDS].count}};
    }
    return surveyor->out_of_memory ? OUT_OF_MEMORY(error) : STATUS_OK;
}

static status survey_with_bodies(struct surveyor *surveyor, struct error *error)
{
    const struct problem *problem = surveyor->problem;
    struct region around = surveyor->layout.region;
    int64_t stride = 1, first = 0;
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        around.lower[axis] -= 1;
        around.size[axis] += 2;
        surveyor->label_stride[axis] = stride;
        first += stride;
        stride *= around.size[axis];
    }
    uint8_t *labels = malloc((size_t)region_cells(&around));
    if (!labels)
        return OUT_OF_MEMORY(error);
    surveyor->labels = labels + first;
    status result =
        geometry_classify(problem->geometry, &problem->grid, &around, NO_AXIS, labels, error);
    if (result == STATUS_OK)
        result = survey_planes(surveyor, error);
    free(labels);
    return result;
}

status lbm_survey(const struct problem *problem, const struct box *box, enum tier tier,
                  struct link_survey *survey, struct error *error)
{
    memset(survey, 0, sizeof *survey);
    struct surveyor surveyor = {.problem = problem,
                                .tier = tier,
                                .layout = layout_of(problem->grid.dimensions, &box->region, tier),
                                .survey = survey};
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            surveyor.ends[axis][side] = lbm_box_end(problem, box, axis, side);
    return problem->geometry ? survey_with_bodies(&surveyor, error)
                             : survey_planes(&surveyor, error);
}

void lbm_survey_free(struct link_survey *survey)
{
    free(survey->flags);
    free(survey->links[COPIES].items);
    free(survey->links[BLENDS].items);
    free(survey->blend_values.items);
    free(survey->runs.items);
    free(survey->owners.items);
    free(survey->planes);
}
