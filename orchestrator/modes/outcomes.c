#include "orchestrator/modes/outcomes.h"

#include <stdio.h>

#include "support/common.h"

enum { X = 1, Y = 2, Z = 4 };

struct kind {
    const char *key;
    unsigned odd_axes;
    bool has_statistics;
};

static const struct kind of_the_box[] = {
    {"kinetic_energy", 0, true},   {"dissipation", 0, true},      {"permeability", 0, false},
    {"mean_velocity.0", X, false}, {"mean_velocity.1", Y, false}, {"mean_velocity.2", Z, false},
};

static const struct kind of_a_body[] = {
    {"force.0", X, true},          {"force.1", Y, true},          {"force.2", Z, true},
    {"torque.0", Y | Z, true},     {"torque.1", X | Z, true},     {"torque.2", X | Y, true},
    {"drag_coefficient", X, true}, {"lift_coefficient", Y, true}, {"strouhal", 0, false},
};

bool outcome_at(const json_t *results, int index, struct outcome *outcome)
{
    char owner[24] = "";
    const int among_bodies = index - COUNT_OF(of_the_box);
    const struct kind *kind =
        among_bodies < 0 ? &of_the_box[index] : &of_a_body[among_bodies % COUNT_OF(of_a_body)];
    if (among_bodies >= 0) {
        const int body = among_bodies / COUNT_OF(of_a_body);
        if ((size_t)body >= json_array_size(json_object_get(results, "bodies")))
            return false;
        snprintf(owner, sizeof owner, "bodies.%d.", body);
    }
    *outcome = (struct outcome){.odd_axes = kind->odd_axes};
    snprintf(outcome->path, sizeof outcome->path, "%s%s", owner, kind->key);
    if (kind->has_statistics)
        snprintf(outcome->statistics, sizeof outcome->statistics, "%sstatistics.%s", owner,
                 kind->key);
    return true;
}
