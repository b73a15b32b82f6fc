#include "physics/flow/solver/reflect.h"

/* Where a value of the image comes from: a component and an index along the mirror's axis. */
struct origin {
    int component; /* NO_COMPONENT for a wall's face, which no state holds: its value is 0 */
    int index;
    int sign;
};

static int lower_faces_of(const struct state_layout *layout, int upper, int axis)
{
    for (int index = 0; index < layout->count; index++)
        if (layout->components[index].upper_face == upper &&
            layout->components[index].stagger == axis)
            return index;
    return NO_COMPONENT;
}

/* Mirroring twice changes nothing, so the table that says where a value goes also says where it
 * comes from. Cells map to n - 1 - i, and the faces across the axis to n - i. */
static struct origin origin_of(const struct host_state *state, int axis, int component, int index)
{
    const struct component *components = state->layout->components;
    const int last = state->grid->cells[axis] - 1;

    const int lower = lower_faces_of(state->layout, component, axis);
    if (lower != NO_COMPONENT)
        return (struct origin){index == last ? lower : NO_COMPONENT, 0,
                               components[lower].mirror[axis].sign};

    const int partner = components[component].mirror[axis].partner;
    const int sign = components[component].mirror[axis].sign;
    if (components[component].stagger != axis)
        return (struct origin){partner, last - index, sign};
    if (index > 0)
        return (struct origin){partner, last + 1 - index, sign};
    if (state->grid->periodic[axis])
        return (struct origin){partner, 0, sign};
    return (struct origin){components[partner].upper_face, last, sign};
}

static void copy_signed(orch_tier tier, void *to, size_t to_index, const void *from,
                        size_t from_index, int sign)
{
    if (tier_traits(tier).storage != STORAGE_FLOAT_PAIR) {
        tier_set(tier, to, to_index, sign * tier_get(tier, from, from_index));
        return;
    }
    for (size_t part = 0; part < 2; part++) /* a pair can hold more than a double does */
        ((float *)to)[2 * to_index + part] =
            (float)sign * ((const float *)from)[2 * from_index + part];
}

static void reflect_value(const struct host_state *state, int axis, int component, int cell[3],
                          void *image, size_t image_index)
{
    const struct origin origin = origin_of(state, axis, component, cell[axis]);
    if (origin.component == NO_COMPONENT) {
        tier_set(state->tier, image, image_index, 0);
        return;
    }
    cell[axis] = origin.index;
    const int *cells = state->grid->cells;
    const int64_t row = (int64_t)cell[2] * cells[1] + cell[1];
    const int64_t index = (row * state->layout->count + origin.component) * cells[0] + cell[0];
    copy_signed(state->tier, image, image_index, state->values, (size_t)index, origin.sign);
}

void state_reflect(const struct host_state *state, int axis, const orch_region *region, void *image)
{
    size_t written = 0;
    for (int64_t row = 0; row < region_rows(region); row++)
        for (int component = 0; component < state->layout->count; component++)
            for (int x = 0; x < region->size[0]; x++) {
                int cell[3] = {region->lower[0] + x,
                               region->lower[1] + (int)(row % region->size[1]),
                               region->lower[2] + (int)(row / region->size[1])};
                reflect_value(state, axis, component, cell, image, written++);
            }
}
