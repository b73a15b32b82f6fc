/* A system is a model with one configuration, and what the model says of it. */
#ifndef ORCHESTRATOR_MODEL_SYSTEM_H
#define ORCHESTRATOR_MODEL_SYSTEM_H

#include "devices/capabilities.h"
#include "devices/module.h"
#include "include/orchestrate/model.h"
#include "numerics/tier.h"
#include "orchestrator/boxes/grid.h"
#include "support/common.h"
#include "support/status.h"
#include "support/text.h"

/* The two ways to look at a region's cells. */
enum view { VIEW_STATE, VIEW_FIELDS };

/* All zeros is an empty one. */
struct system {
    orch_description description; /* first, so that the public functions can find the rest */
    const orch_model *model;
    void *config;
    struct grid grid;

    /* The last entry of each array takes what is added beyond the limit. */
    int group_count, field_count, total_count;
    orch_group groups[ORCH_MAX_GROUPS + 1];
    orch_field fields[ORCH_MAX_GROUPS + 1];
    orch_total totals[ORCH_MAX_GROUPS + 1];
    bool has_own_fields;   /* or else they are the groups */
    int components[2];     /* of each view */
    struct module kernels; /* from orch_use_kernels; without, it has no name */
};

/* Takes over the configuration, has the model describe it, and checks what it says. Free the
 * system whether or not this succeeds. Likewise for the next two, whose results must be freed
 * before the original. */
status system_describe(struct system *system, const orch_model *model, void *config,
                       orch_error *error);
status system_reflect(const struct system *system, int axis, struct system *image,
                      orch_error *error);
status system_resize(const struct system *system, const int cells[3], struct system *sample,
                     orch_error *error);
void system_free(struct system *system);

static inline const struct system *system_of(const orch_description *description)
{
    return (const struct system *)description;
}

bool system_runs_on(const struct system *system, enum card_code code);
bool system_runs_on_cards(const struct system *system);

static inline double system_time(const struct system *system, int64_t step)
{
    return (double)step * system->description.dt;
}

static inline double system_state_bytes(const struct system *system, const orch_region *region,
                                        orch_tier tier)
{
    return (double)region_cells(region) * system->components[VIEW_STATE] * (double)tier_bytes(tier);
}

static inline int system_widest_view(const struct system *system)
{
    return MAX(system->components[VIEW_STATE], system->components[VIEW_FIELDS]);
}

/* A bit for each of the fields' first 64 components that a mirror along the axis changes the sign
 * of. False if a later one does too. */
bool system_odd_components(const struct system *system, int axis, uint64_t *odd);

/* A view is made of quantities: the state of groups, and the fields' view of fields. This gives the
 * index of the one that holds a component. */
int system_quantity(const struct system *system, enum view view, int component);

orch_cost system_cost(const struct system *system, const orch_box *box, orch_tier tier,
                      bool on_host);

/* As the model's `mask`, which it need not have. */
status system_mask(const struct system *system, const orch_region *region, uint8_t *inactive,
                   orch_error *error);

/* "12:40", as --inject takes it. */
struct short_text grid_cell_name(const struct grid *grid, const int cell[3]);

/* Passes on what one of the model's functions returned, as a valid status with a message. */
status model_result(const orch_model *model, status result, orch_error *error);

#endif
