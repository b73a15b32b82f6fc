/* Where the scalar's fluid ends: which cells are open, and their links to fixed values and through
 * openings. */
#include <math.h>
#include <stdlib.h>

#include "physics/flow/coupled/internal.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/timing.h"
#include "support/bytes.h"

enum { BODY_FACE = 6 };

/* A wall that is nearer than this share of a cell is taken to be there. */
static const double nearest_wall = 0.01;

struct edge_builder {
    struct couplings *self;
    orch_region around; /* the box, with a layer */
    uint8_t *labels, *cells;
    int count;
    struct bytes links, numbers;
    int cell[3]; /* from the box's corner */
};

static int label_at(const struct edge_builder *builder, const int cell[3])
{
    const int *lower = builder->self->box.lower;
    return builder->labels[region_index(
        &builder->around, 1, (int[]){lower[0] + cell[0], lower[1] + cell[1], lower[2] + cell[2]},
        0)];
}

static void centre_of(const struct edge_builder *builder, double point[3])
{
    const struct couplings *self = builder->self;
    for (int axis = 0; axis < 3; axis++)
        point[axis] =
            grid_wrap(&self->problem->grid, axis, self->box.lower[axis] + builder->cell[axis]) +
            0.5;
}

/* Until all are known, a link's slot is its owner: a face, or 6 + a body. */
static bool append(struct edge_builder *builder, struct edge_link link,
                   const double numbers[LINK_NUMBERS])
{
    const struct couplings *self = builder->self;
    const size_t count = (size_t)builder->count++;
    const size_t number_bytes = LINK_NUMBERS * tier_bytes(self->tier);
    if (count * sizeof link == builder->links.size &&
        !(bytes_resize(&builder->links, (2 * count + 64) * sizeof link) &&
          bytes_resize(&builder->numbers, (2 * count + 64) * number_bytes)))
        return false;
    struct edge_link *kept =
        memset((struct edge_link *)builder->links.data + count, 0, sizeof link);
    kept->cell = offset_in(self->scalar.stride, builder->cell);
    kept->carried =
        offset_in(self->carrier.stride, builder->cell) +
        (self->carrier.staggered && link.outward > 0 ? self->carrier.stride[link.axis] : 0);
    kept->slot = link.slot, kept->face = link.face, kept->axis = link.axis;
    kept->outward = link.outward, kept->fixed = link.fixed;
    for (int number = 0; number < LINK_NUMBERS; number++)
        tier_set(self->tier, builder->numbers.data, count * LINK_NUMBERS + (size_t)number,
                 numbers[number]);
    return true;
}

/* A term that is the same all over the face is in its level. */
static bool link_to_face(struct edge_builder *builder, int axis, int side)
{
    const struct problem *problem = builder->self->problem;
    const struct boundary *boundary = &problem->boundaries[axis][side];
    const struct varying *value = &boundary->scalar;
    double numbers[LINK_NUMBERS] = {0}, point[3];
    if (value->count == 0 && !is_opening(boundary))
        return true;
    centre_of(builder, point);
    point[axis] += side - 0.5;
    for (int term = 0; term < value->count; term++)
        if (!field_is_uniform(&value->terms[term].field)) {
            problem_sample_scalar(problem, &value->terms[term].field, point, 1, &numbers[term]);
            numbers[term] -= value->terms[term].factor ? 0 : problem->scalar.reference;
        }
    const bool fixed = value->count > 0 || boundary->type == BOUNDARY_INLET;
    numbers[LINK_CONDUCTANCE] = fixed ? 2 * diffusion_number(problem, axis) : 0;
    const struct edge_link link = {.slot = 2 * axis + side,
                                   .face = (int8_t)(2 * axis + side),
                                   .axis = (int8_t)axis,
                                   .outward = (int8_t)(is_opening(boundary) ? 2 * side - 1 : 0),
                                   .fixed = (int8_t)fixed};
    return append(builder, link, numbers);
}

static bool link_to_body(struct edge_builder *builder, int axis, int side, int body)
{
    const struct problem *problem = builder->self->problem;
    if (!problem->scalar.bodies || problem->scalar.bodies[body].count == 0)
        return true;
    double numbers[LINK_NUMBERS] = {0}, point[3];
    int step[3] = {0};
    step[axis] = 2 * side - 1;
    centre_of(builder, point);
    const double share =
        geometry_hit(problem->geometry, &problem->grid, body, point, step).fraction;
    point[axis] += share * step[axis];
    problem_sample_scalar(problem, &problem->scalar.bodies[body].terms->field, point, 1, numbers);
    numbers[0] -= problem->scalar.reference;
    numbers[LINK_CONDUCTANCE] = diffusion_number(problem, axis) / fmax(share, nearest_wall);
    return append(builder, (struct edge_link){.slot = 6 + body, .face = BODY_FACE}, numbers);
}

/* Opens the cell, and its images around a periodic box. */
static bool visit_cell(struct edge_builder *builder)
{
    const struct couplings *self = builder->self;
    const orch_box *box = &self->solver->setup.box;
    const int64_t index = self->origin + offset_in(self->scalar.stride, builder->cell);
    bool has_room = true;
    builder->cells[index] = CELL_OPEN;
    for (int face = 0; face < 2 * self->problem->grid.dimensions && has_room; face++) {
        const int axis = face / 2, side = face % 2, size = box->region.size[axis],
                  way = 2 * side - 1;
        for (int image = builder->cell[axis] + way * size;
             self->wraps[axis] && image >= -SCALAR_LAYERS && image < size + SCALAR_LAYERS;
             image += way * size)
            builder->cells[index + (image - builder->cell[axis]) * self->scalar.stride[axis]] =
                CELL_OPEN;
        int next[3] = {builder->cell[0], builder->cell[1], builder->cell[2]};
        next[axis] += way;
        if ((next[axis] < 0 || next[axis] == size) && !self->wraps[axis])
            has_room =
                box->faces[axis][side] != ORCH_FACE_PHYSICAL || link_to_face(builder, axis, side);
        else if (label_at(builder, next))
            has_room = link_to_body(builder, axis, side, label_at(builder, next) - 1);
    }
    return has_room;
}

static void number_slots(struct couplings *self, struct edge_link *links, int count)
{
    int *first = self->first_link, taken[EDGE_OWNERS] = {0};
    for (int link = 0; link < count; link++)
        first[links[link].slot + 1]++;
    for (int owner = 0; owner < EDGE_OWNERS; owner++)
        first[owner + 1] += first[owner];
    for (int link = 0; link < count; link++) {
        const int owner = links[link].slot;
        links[link].slots = first[owner + 1] - first[owner];
        links[link].slot = FLUX_KINDS * first[owner] + taken[owner]++;
    }
}

static status build(struct edge_builder *builder, orch_error *error)
{
    struct couplings *self = builder->self;
    const struct problem *problem = self->problem;
    int *cell = builder->cell;
    TRY(geometry_classify(problem->geometry, &problem->grid, &builder->around, NO_AXIS,
                          builder->labels, error));
    for (cell[2] = 0; cell[2] < self->box.size[2]; cell[2]++)
        for (cell[1] = 0; cell[1] < self->box.size[1]; cell[1]++)
            for (cell[0] = 0; cell[0] < self->box.size[0]; cell[0]++)
                if (!label_at(builder, cell) && !visit_cell(builder))
                    return OUT_OF_MEMORY(error);
    number_slots(self, (struct edge_link *)builder->links.data, builder->count);

    const size_t count = (size_t)builder->count, bytes = tier_bytes(self->tier);
    void *cells = NULL, *links = NULL, *numbers = NULL;
    TRY(couplings_place(self, "scalar_cells", builder->cells, (size_t)self->length, &cells, error));
    TRY(couplings_place(self, "scalar_links", builder->links.data, count * sizeof(struct edge_link),
                        &links, error));
    TRY(couplings_place(self, "scalar_links", builder->numbers.data, count * LINK_NUMBERS * bytes,
                        &numbers, error));
    self->scalar.cells = (const uint8_t *)cells + self->origin;
    self->edges =
        (struct edge_arguments){.links = links, .numbers = numbers, .count = builder->count};
    return couplings_place(self, NULL, NULL, count * FLUX_KINDS * bytes, &self->edges.fluxes,
                           error);
}

status edges_prepare(struct couplings *self, orch_error *error)
{
    struct edge_builder builder = {self, self->box};
    for (int axis = 0; axis < self->problem->grid.dimensions; axis++) {
        builder.around.lower[axis] -= 1;
        builder.around.size[axis] += 2;
    }
    builder.labels = malloc((size_t)region_cells(&builder.around));
    builder.cells = calloc((size_t)self->length, 1);
    const status result =
        builder.labels && builder.cells ? build(&builder, error) : OUT_OF_MEMORY(error);
    free(builder.labels);
    free(builder.cells);
    bytes_free(&builder.links);
    bytes_free(&builder.numbers);
    return result;
}

void edges_set_time(struct couplings *self, double time)
{
    const struct problem *problem = self->problem;
    for (int face = 0; face < 6; face++) {
        const struct varying *value = &problem->boundaries[face / 2][face % 2].scalar;
        double level = -problem->scalar.reference;
        for (int index = 0; index < value->count; index++) {
            const struct term *term = &value->terms[index];
            const double weight = term_factor(term, time * problem->discrete.dt);
            self->edges.weights[face][index] = constant_of(weight);
            level += field_is_uniform(&term->field) ? weight * term->field.constant[0]
                     : term->factor                 ? 0
                                                    : problem->scalar.reference;
        }
        self->edges.levels[face] = constant_of(level);
    }
}
