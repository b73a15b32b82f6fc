/* Sums over the links of a whole face of the domain, and the inlets' gains that rest on them. */
#include <math.h>

#include "physics/flow/lbm/internal.h"
#include "physics/flow/solver/openings.h"

/* Larger faces are sampled finely enough as they are; the second where a sum must be exact. */
enum { MOST_CELLS = 1 << 16, MOST_EXACT_CELLS = 1 << 22 };

bool lbm_face_moves(const struct boundary *face)
{
    const struct field *velocity = &face->velocity;
    return !field_is_uniform(velocity) || velocity->constant[0] != 0 ||
           velocity->constant[1] != 0 || velocity->constant[2] != 0;
}

static orch_box face_box(const struct grid *grid, int face)
{
    const int axis = face / 2, side = face % 2;
    orch_box box = grid_box(grid);
    box.region.lower[axis] = side * (grid->cells[axis] - 1);
    box.region.size[axis] = 1;
    return box;
}

static void visit_cells(struct site *site, int face, face_visitor *visit, void *context)
{
    const int axis = face / 2, inward = face % 2 ? -1 : 1;
    const int *size = site->layout.region.size;
    int *cell = site->cell;
    for (cell[2] = 0; cell[2] < size[2]; cell[2]++)
        for (cell[1] = 0; cell[1] < size[1]; cell[1]++)
            for (cell[0] = 0; cell[0] < size[0]; cell[0]++)
                for (int direction = 1; direction < site->layout.directions; direction++)
                    if (lattice_velocity(direction, axis) == inward &&
                        !lbm_label_at(site, (int[3]){0}))
                        visit(context, site, direction, axis);
}

status lbm_visit_face(const struct problem *problem, int face, face_visitor *visit, void *context,
                      orch_error *error)
{
    const orch_box box = face_box(&problem->grid, face);
    struct site site;
    const status result = lbm_open_site(problem, &box, TIER_F64, &site, error);
    if (result == STATUS_OK)
        visit_cells(&site, face, visit, context);
    lbm_close_site(&site);
    return result;
}

/* Inward, in lattice units. Long sums must show that a smooth profile needs no gain. */
struct inlet_flows {
    long double normal[FLOW_WAYS]; /* by the velocity across the face */
    long double mass[FLOW_WAYS];   /* that the links really add */
};

static void add_push(void *context, const struct site *site, int direction, int axis)
{
    struct inlet_flows *flows = context;
    const struct inlet_push push = lbm_inlet_push(site, direction, axis);
    flows->normal[push.way] += push.normal;
    flows->mass[push.way] += push.whole / push.inlets;
}

static bool needs_gain(const struct problem *problem, int face)
{
    const struct boundary *inlet = &problem->boundaries[face / 2][face % 2];
    const orch_box box = face_box(&problem->grid, face);
    if (inlet->opening.covered || inlet->flow_rate != 0 || !problem_has_open_outlet(problem))
        return region_cells(&box.region) <= MOST_EXACT_CELLS;
    return !field_is_uniform(&inlet->velocity) && region_cells(&box.region) <= MOST_CELLS;
}

/* Adds to `mass` what the inlet then carries each way. */
static status fit_inlet(struct problem *problem, int face, double mass[FLOW_WAYS],
                        orch_error *error)
{
    struct boundary *inlet = &problem->boundaries[face / 2][face % 2];
    const double unit =
        problem->discrete.velocity_unit * problem->grid.spacing[1] * problem->grid.spacing[2];
    struct inlet_flows flows = {0};
    if (needs_gain(problem, face))
        TRY(lbm_visit_face(problem, face, add_push, &flows, error));
    for (enum flow_way way = FLOW_IN; way < FLOW_WAYS; way++) {
        const double carried = fabs((double)flows.normal[way]) * unit;
        inlet->opening.gain[way] = inlet_correction(problem, inlet, way, carried);
        mass[way] += inlet->opening.gain[way] * (double)flows.mass[way];
    }
    return STATUS_OK;
}

/* Links along an inlet's edges carry a little more or less, which with no outlet would add up. */
status lbm_fit_inlets(struct problem *problem, orch_error *error)
{
    double mass[FLOW_WAYS] = {0};
    for (int face = 0; face < 6; face++)
        if (problem->boundaries[face / 2][face % 2].type == BOUNDARY_INLET)
            TRY(fit_inlet(problem, face, mass, error));
    const double balance = -mass[FLOW_IN] / mass[FLOW_OUT];
    if (problem_has_open_outlet(problem) || !(balance > 0.5 && balance < 2) ||
        fabs(balance - 1) < 1e-13)
        return STATUS_OK;
    for (int face = 0; face < 6; face++)
        problem->boundaries[face / 2][face % 2].opening.gain[FLOW_OUT] *= balance;
    return STATUS_OK;
}
