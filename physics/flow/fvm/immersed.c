/* Bodies, as a sharp immersed boundary.
 *
 * A solid face moves with its body. Where a fluid face's neighbour is solid, the viscous stencil
 * should use the surface, a fraction f of the way there, instead. For a rigid motion m that only
 * adds -nu / dx^2 (1 / f - 1) (u - m), a drag on the face itself (Luchini et al. 2025), which the
 * step takes implicitly, so that no wall is too near. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "orchestrator/boxes/parallel.h"
#include "physics/flow/fvm/internal.h"
#include "physics/flow/fvm/solids.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/statics.h"
#include "support/common.h"

static const double nearest_wall = 1e-3; /* cells */
enum { FACE_COST = 10 };                 /* for orchestrator/boxes/parallel.h */

/* Host arrays, while the bodies are being laid on the grid. */
struct body_builder {
    struct fvm *fvm;
    struct solids solids;
    uint8_t *kinds;
    double *drag, *motion; /* of one component at a time; `motion` only if a body spins */
    struct wall_link *links;
    double *link_drags;

    int component;     /* in hand */
    orch_region faces; /* its unknowns */

    /* The number of each row's first link, for one component after another, and then the total. */
    int64_t *first_links, *first_links_in_hand;
};

static bool spins(const struct problem *problem)
{
    return geometry_largest_speed(problem->geometry, &problem->grid) > 0;
}

/* Whether the next face of a component, which way `sign` says, is an open one on a wall or an
 * inlet. The fluid in such a gap presses on a body too, though no face in it is an unknown. */
static bool borders_a_gap(const struct solids *solids, int component, const int cell[3], int sign)
{
    const struct problem *problem = solids->scheme->problem;
    const int end = sign > 0 ? problem->grid.cells[component] : 0;
    return cell[component] + sign == end && !problem->grid.periodic[component] &&
           !is_outlet(problem, component, sign > 0) &&
           solids_neighbour(solids, component, cell, component, sign) == NO_BODY;
}

static int64_t count_row_links(const struct solids *solids, int component, const int first[3],
                               int width)
{
    int64_t count = 0;
    if (solids_row_is_clear(solids, component, first, width))
        return 0;
    for (int cell[3] = {first[0], first[1], first[2]}; cell[0] < first[0] + width; cell[0]++) {
        if (solids_body(solids, component, cell) != NO_BODY) {
            for (int sign = -1; sign <= 1; sign += 2)
                count += borders_a_gap(solids, component, cell, sign);
            continue;
        }
        for (int way = 0; way < 2 * solids->scheme->dimensions; way++)
            count += solids_neighbour(solids, component, cell, way / 2, way % 2 * 2 - 1) != NO_BODY;
    }
    return count;
}

/* Of the faces in `slab`. */
static int64_t count_links(const struct solids *solids, const orch_region *slab)
{
    const struct scheme *scheme = solids->scheme;
    int64_t count = 0;
    for (int component = 0; component < scheme->dimensions; component++) {
        orch_region faces = scheme_unknowns(scheme, component);
        for (int axis = 0; axis < 3; axis++) {
            const int end =
                MIN(faces.lower[axis] + faces.size[axis], slab->lower[axis] + slab->size[axis]);
            faces.lower[axis] = MAX(faces.lower[axis], slab->lower[axis]);
            faces.size[axis] = MAX(end - faces.lower[axis], 0);
        }
        const int width = faces.size[0];
        faces.size[0] = width > 0;
        FOR_EACH_CELL (first, &faces)
            count += count_row_links(solids, component, first, width);
    }
    return count;
}

static void take_component(struct body_builder *builder, int component)
{
    const struct scheme *scheme = &builder->fvm->scheme;
    builder->component = component;
    builder->first_links_in_hand = builder->first_links + component * region_rows(&scheme->faces);
    builder->faces = scheme_unknowns(scheme, component);
}

static status count_row(void *context, int64_t row, const int first[3], orch_error *error)
{
    (void)error;
    const struct body_builder *builder = context;
    builder->first_links_in_hand[row + 1] =
        count_row_links(&builder->solids, builder->component, first, builder->faces.size[0]);
    return STATUS_OK;
}

/* So that rows can be laid in any order, and their links still lie in the order of the faces. */
static status number_links(struct body_builder *builder, orch_error *error)
{
    const struct scheme *scheme = &builder->fvm->scheme;
    const int64_t rows = scheme->dimensions * region_rows(&scheme->faces);
    builder->first_links = calloc((size_t)rows + 1, sizeof *builder->first_links);
    if (!builder->first_links)
        return OUT_OF_MEMORY(error);
    for (int component = 0; component < scheme->dimensions; component++) {
        take_component(builder, component);
        TRY(parallel_rows(&builder->faces, FACE_COST, count_row, builder, error));
    }
    for (int64_t row = 0; row < rows; row++)
        builder->first_links[row + 1] += builder->first_links[row];
    if (builder->first_links[rows] >= INT_MAX)
        return FAIL(error, STATUS_BAD_INPUT, "the bodies have too much surface: use fewer cells");
    builder->fvm->loads.count = (int)builder->first_links[rows];
    return STATUS_OK;
}

static double motion_at(const struct body_builder *builder, int body, int component,
                        const double point[3])
{
    const struct problem *problem = builder->fvm->scheme.problem;
    double velocity[3] = {0}, arm[3];
    if (builder->motion)
        geometry_motion(problem->geometry, &problem->grid, body, point, velocity, arm);
    return velocity[component] / problem->discrete.velocity_unit;
}

/* In the solver's units, at a point and with the weight of the fluid from there to a surface that
 * is `gap` cells on along an axis. */
static double static_pressure_on(const struct problem *problem, const double point[3], int axis,
                                 double gap)
{
    const double weight =
        problem->density * problem->statics.gravity[axis] * gap * problem->grid.spacing[axis];
    return (static_pressure(problem, point) + weight) / problem->discrete.pressure_unit;
}

/* Adds a link, and returns its body's motion at the face. */
static double add_link(const struct body_builder *builder, int number, const int cell[3],
                       struct wall_link link, int body)
{
    const struct scheme *scheme = &builder->fvm->scheme;
    const struct problem *problem = scheme->problem;
    const int axis = link.axis, component = link.component;
    const double inverse_spacing = scheme->inverse_spacing[axis];
    const double diffusion = scheme->viscosity * inverse_spacing * inverse_spacing;
    double point[3];
    int step[3] = {0};
    face_point(cell, component, point);
    step[axis] = link.sign;
    const struct wall_hit hit = geometry_hit(problem->geometry, &problem->grid, body, point, step);
    builder->links[number] = link;
    builder->link_drags[number] =
        link.imposed ? 0 : diffusion * (1 / fmax(hit.fraction, nearest_wall) - 1);

    /* A rigid motion has no stress, though its gradient gives the stencil a flux. */
    const double motion = motion_at(builder, body, component, point);
    point[axis] += link.sign;
    double known_flux = diffusion * (motion_at(builder, body, component, point) - motion);
    point[axis] -= 0.5 * link.sign;
    if (axis == component)
        known_flux += link.sign * inverse_spacing *
                      static_pressure_on(problem, point, axis, link.sign * (hit.fraction - 0.5));

    const bool on_outlet = !problem->grid.periodic[component] && axis != component &&
                           cell[component] % scheme->cells.size[component] == 0;
    builder->fvm->loads.sites[number] = (struct link_site){
        .arm = {hit.arm[0], hit.arm[1], hit.arm[2]},
        .known_flux = known_flux - builder->link_drags[number] * motion,
        .weight = on_outlet ? 0.5F : 1,
        .body = (int16_t)body,
        .component = link.component,
    };
    return motion;
}

/* Between two bodies, a face is drawn to the mean of their motions, weighted by their drags. */
static void lay_fluid_face(const struct body_builder *builder, const int cell[3], int *next_link,
                           double *drag, double *motion)
{
    const struct scheme *scheme = &builder->fvm->scheme;
    struct load_sites *loads = &builder->fvm->loads;
    const int component = builder->component, first = *next_link;
    double pull = 0;
    for (int way = 0; way < 2 * scheme->dimensions; way++) {
        const struct wall_link link = {scheme_index(scheme, cell), (int16_t)component,
                                       (int16_t)(way / 2), (int16_t)(way % 2 * 2 - 1)};
        const int body = solids_neighbour(&builder->solids, component, cell, link.axis, link.sign);
        if (body == NO_BODY)
            continue;
        const int number = (*next_link)++;
        const double own_motion = add_link(builder, number, cell, link, body);
        pull += builder->link_drags[number] * own_motion;
        *drag += builder->link_drags[number];
    }
    *motion = *drag > 0 ? pull / *drag : 0;
    for (int link = first; link < *next_link; link++)
        loads->sites[link].known_flux += builder->link_drags[link] * *motion;
}

static void link_gaps(const struct body_builder *builder, const int cell[3], int body,
                      int *next_link)
{
    const int16_t component = (int16_t)builder->component;
    for (int sign = -1; sign <= 1; sign += 2) {
        if (!borders_a_gap(&builder->solids, component, cell, sign))
            continue;
        int end[3] = {cell[0], cell[1], cell[2]};
        end[component] += sign;
        const struct wall_link link = {scheme_index(&builder->fvm->scheme, end), component,
                                       component, (int16_t)-sign, .imposed = true};
        add_link(builder, (*next_link)++, end, link, body);
    }
}

static status lay_faces(void *context, int64_t row, const int first[3], orch_error *error)
{
    (void)error;
    const struct body_builder *builder = context;
    const struct scheme *scheme = &builder->fvm->scheme;
    const int component = builder->component, width = builder->faces.size[0];
    if (solids_row_is_clear(&builder->solids, component, first, width))
        return STATUS_OK;
    int next_link = (int)builder->first_links_in_hand[row];
    for (int cell[3] = {first[0], first[1], first[2]}; cell[0] < first[0] + width; cell[0]++) {
        const int64_t index = scheme->origin + scheme_index(scheme, cell);
        const int body = solids_body(&builder->solids, component, cell);
        double point[3], motion = 0;
        if (body == NO_BODY) {
            lay_fluid_face(builder, cell, &next_link, &builder->drag[index], &motion);
        } else {
            link_gaps(builder, cell, body, &next_link);
            face_point(cell, component, point);
            motion = motion_at(builder, body, component, point);
            builder->drag[index] =
                solids_hide(&builder->solids, component, cell) ? FACE_HIDDEN : FACE_EXPOSED;
        }
        if (builder->motion)
            builder->motion[index] = motion;
    }
    return STATUS_OK;
}

static status lay_component(struct body_builder *builder, int component, orch_error *error)
{
    struct fvm *self = builder->fvm;
    const size_t count = (size_t)self->scheme.count;
    const bool spinning = spins(self->scheme.problem);
    free(builder->drag);
    free(builder->motion);
    builder->drag = calloc(count, sizeof(double));
    builder->motion = spinning ? calloc(count, sizeof(double)) : NULL;
    if (!builder->drag || (spinning && !builder->motion))
        return OUT_OF_MEMORY(error);

    take_component(builder, component);
    TRY(parallel_rows(&builder->faces, FACE_COST, lay_faces, builder, error));
    if (builder->motion)
        TRY(fvm_keep_array(self, builder->motion, &self->lattice.motion[component], error));
    return fvm_keep_array(self, builder->drag, &self->lattice.drag[component], error);
}

static status lay_cell_row(void *context, int64_t row, const int first[3], orch_error *error)
{
    (void)row, (void)error;
    const struct body_builder *builder = context;
    const struct scheme *scheme = &builder->fvm->scheme;
    uint8_t *kinds = builder->kinds + scheme->origin + scheme_index(scheme, first);
    for (int x = 0; x < scheme->cells.size[0]; x++)
        kinds[x] = solids_kind(&builder->solids, (const int[]){x, first[1], first[2]});
    return STATUS_OK;
}

static status lay_cells(struct body_builder *builder, orch_error *error)
{
    struct fvm *self = builder->fvm;
    const struct scheme *scheme = &self->scheme;
    TRY(parallel_rows(&scheme->cells, FACE_COST, lay_cell_row, builder, error));
    void *kept = NULL;
    TRY(queue_keep_bytes(&self->queue, builder->kinds, (size_t)scheme->count, &kept, error));
    self->lattice.kinds = (const uint8_t *)kept + scheme->origin;
    if (problem_has_open_outlet(scheme->problem))
        return STATUS_OK;
    FOR_EACH_CELL (cell, &scheme->cells)
        self->fluid_cells +=
            builder->kinds[scheme->origin + scheme_index(scheme, cell)] == CELL_FLUID;
    return queue_allocate(&self->queue, MEAN_COPIES * tier_bytes(self->queue.tier),
                          &self->mean_pressure, error);
}

/* A uniform pressure loads no body that every line of faces leaves as often as it enters. */
static bool level_matters(const struct body_builder *builder)
{
    const struct fvm *self = builder->fvm;
    const int64_t *stride = self->scheme.stride;
    uint64_t balance = 0;
    for (int number = 0; number < self->loads.count; number++) {
        const struct wall_link *link = &builder->links[number];
        const int axis = link->axis;
        const int64_t beyond = axis < 2 ? link->index / stride[axis + 1] : 0;
        const int64_t line[] = {self->loads.sites[number].body, axis, link->index % stride[axis],
                                beyond};
        if (axis == link->component)
            balance += (uint64_t)link->sign * XXH3_64bits(line, sizeof line);
    }
    return balance != 0;
}

static status keep_links(struct body_builder *builder, orch_error *error)
{
    struct queue *queue = &builder->fvm->queue;
    struct fvm_load_arguments *arguments = &builder->fvm->loads.arguments;
    const size_t count = (size_t)builder->fvm->loads.count;
    void *kept = NULL;
    TRY(queue_keep_bytes(queue, builder->links, count * sizeof *builder->links, &kept, error));
    arguments->links = kept;
    TRY(queue_keep_values(queue, builder->link_drags, count, &kept, error));
    arguments->drags = kept;
    arguments->mean_pressure = level_matters(builder) ? builder->fvm->mean_pressure : NULL;
    return queue_allocate(queue, count * tier_bytes(queue->tier), &arguments->fluxes, error);
}

static status build(struct body_builder *builder, orch_error *error)
{
    struct fvm *self = builder->fvm;
    const struct scheme *scheme = &self->scheme;
    TRY(solids_classify(&builder->solids, scheme, &scheme->faces, error));
    TRY(number_links(builder, error));
    const size_t links = (size_t)self->loads.count + 1;

    builder->kinds = calloc((size_t)scheme->count, 1);
    builder->links = calloc(links, sizeof *builder->links);
    builder->link_drags = calloc(links, sizeof *builder->link_drags);
    self->loads.sites = calloc(links, sizeof *self->loads.sites);
    if (!builder->kinds || !builder->links || !builder->link_drags || !self->loads.sites)
        return OUT_OF_MEMORY(error);

    TRY(lay_cells(builder, error));
    for (int component = 0; component < scheme->dimensions; component++)
        TRY(lay_component(builder, component, error));
    return keep_links(builder, error);
}

status fvm_prepare_bodies(struct fvm *self, orch_error *error)
{
    if (!self->scheme.problem->geometry)
        return STATUS_OK;
    struct body_builder builder = {.fvm = self};
    const status result = build(&builder, error);
    solids_free(&builder.solids);
    free(builder.first_links);
    free(builder.kinds);
    free(builder.drag);
    free(builder.motion);
    free(builder.links);
    free(builder.link_drags);
    return result;
}

/* From the links of a few planes, evenly spread. */
static double estimate_links(const struct scheme *scheme)
{
    const int axis = grid_plane_axis(&scheme->problem->grid), planes = scheme->faces.size[axis];
    const int samples = MIN(planes, 16);
    double count = 0;
    for (int sample = 0; sample < samples; sample++) {
        orch_region plane = scheme->faces;
        plane.lower[axis] = (int)((sample + 0.5) * planes / samples);
        plane.size[axis] = 1;
        struct solids solids;
        orch_error ignored; /* making the solver will meet it again */
        if (solids_classify(&solids, scheme, &plane, &ignored) == STATUS_OK)
            count += (double)count_links(&solids, &plane);
        solids_free(&solids);
    }
    return count * planes / samples;
}

double fvm_body_bytes(const struct scheme *scheme, orch_tier tier,
                      const struct capabilities *capabilities)
{
    if (!scheme->problem->geometry)
        return 0;
    const size_t bytes = tier_bytes(tier);
    const size_t arrays = (size_t)scheme->dimensions * (spins(scheme->problem) ? 2 : 1);
    (void)capabilities;
    return (double)scheme->count * (double)(arrays * bytes + 1) +
           estimate_links(scheme) *
               (double)(sizeof(struct wall_link) + 2 * bytes + sizeof(struct load_site));
}
