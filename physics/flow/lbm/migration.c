/* The state of version 0.1.0, revision 0, held the whole pressure and felt the whole force. Its
 * outlets remembered only the velocity across them, and then the wave. */
#include "physics/flow/lbm/internal.h"
#include "physics/flow/solver/statics.h"

enum { OLD_VELOCITY, OLD_WAVE, OLD_HISTORY_VALUES };

int lbm_revision(const struct problem *problem)
{
    bool differs = problem->statics.level != 0;
    for (int axis = 0; axis < 3; axis++)
        differs = differs || problem->statics.slope[axis] != 0 ||
                  lbm_history_component(problem, axis) != NO_COMPONENT;
    return differs;
}

/* A cell's momentum is its velocity less half the force, so it gains half of what the static
 * pressure now bears. */
static void migrate_cell(const struct problem *problem, const int cell[3], const double *old,
                         double *state)
{
    const struct discretisation *discrete = &problem->discrete;
    const int directions = lbm_directions(problem), dimensions = problem->grid.dimensions;
    const double density = 3 * whole_pressure(problem, cell, 0) / discrete->pressure_unit;
    double gained[3] = {0}, momentum[3] = {0};
    for (int axis = 0; axis < dimensions; axis++)
        gained[axis] = 0.5 * problem->statics.slope[axis] * discrete->dt / discrete->velocity_unit;
    for (int direction = 0; direction < directions; direction++) {
        double change = -density;
        for (int axis = 0; axis < dimensions; axis++)
            change += 3 * lattice_velocity(direction, axis) * gained[axis];
        state[direction] = old[direction] + lattice_weight(directions, direction) * change;
        for (int axis = 0; axis < dimensions; axis++)
            momentum[axis] += lattice_velocity(direction, axis) * state[direction];
    }
    old += directions;
    for (int axis = 0; axis < dimensions; axis++) {
        const int history = lbm_history_component(problem, axis);
        if (history == NO_COMPONENT)
            continue;
        state[history + HISTORY_WAVE] = old[OLD_WAVE];
        for (int along = 0; along < dimensions; along++)
            state[history + HISTORY_VELOCITY + along] =
                along == axis ? old[OLD_VELOCITY] - gained[axis] : momentum[along];
        old += OLD_HISTORY_VALUES;
    }
}

/* An import takes nothing from solid cells, and history only from an outlet's. */
status lbm_migrate(const struct problem *problem, int components, orch_tier tier,
                   const orch_region *region, const void *saved, void *values, orch_error *error)
{
    struct state_layout layout;
    lbm_describe_state(problem, &layout);
    const int directions = lbm_directions(problem), line = region->size[0];
    const int outlet_axes = (layout.count - directions) / lbm_history_values(problem);
    if (components != directions + outlet_axes * OLD_HISTORY_VALUES)
        return FAIL(error, STATUS_BAD_INPUT, "the checkpoint's state does not fit the case");
    for (int64_t index = 0; index < region_cells(region); index++) {
        const int64_t row = index / line, x = index % line;
        const int cell[3] = {region->lower[0] + (int)x,
                             region->lower[1] + (int)(row % region->size[1]),
                             region->lower[2] + (int)(row / region->size[1])};
        double old[MAX_COMPONENTS] = {0}, state[MAX_COMPONENTS] = {0};
        for (int part = 0; part < components; part++)
            old[part] = tier_get(tier, saved, (size_t)((row * components + part) * line + x));
        migrate_cell(problem, cell, old, state);
        for (int part = 0; part < layout.count; part++)
            tier_set(tier, values, (size_t)((row * layout.count + part) * line + x), state[part]);
    }
    return STATUS_OK;
}
