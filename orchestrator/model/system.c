#include "orchestrator/model/system.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/common.h"

enum { MAX_CELLS_ALONG_AXIS = 1 << 28, MAX_ROW_VALUES = 1 << 28 };
#define MAX_VALUES 0x1p48

orch_group *orch_add_group(orch_description *description, const char *name, int components)
{
    struct system *system = (struct system *)description;
    orch_group *group = &system->groups[MIN(system->group_count, ORCH_MAX_GROUPS)];
    system->group_count++;
    *group = (orch_group){.name = name, .components = components, .most_noise = INFINITY};
    return group;
}

orch_field *orch_add_field(orch_description *description, const char *name, int components)
{
    struct system *system = (struct system *)description;
    orch_field *field = &system->fields[MIN(system->field_count, ORCH_MAX_GROUPS)];
    system->field_count++;
    *field = (orch_field){name, components, .title = name, .unit = 1, .to_group = 1};
    return field;
}

orch_total *orch_add_total(orch_description *description, const char *name, int group)
{
    struct system *system = (struct system *)description;
    orch_total *total = &system->totals[MIN(system->total_count, ORCH_MAX_GROUPS)];
    system->total_count++;
    *total = (orch_total){name, group, .power = 1};
    return total;
}

static bool is_name(const char *name)
{
    return name && *name && strlen(name) < 48 &&
           !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-")];
}

static bool is_judged_group(const struct system *system, int group)
{
    return group >= 0 && group < system->group_count && !system->groups[group].derived;
}

static const char *flaw_in_groups(struct system *system)
{
    bool any_judged = false;
    for (int index = 0; index < system->group_count; index++) {
        const orch_group *group = &system->groups[index];
        if (!is_name(group->name))
            return "a group's name must be a short word, with no dot or space";
        for (int earlier = 0; earlier < index; earlier++)
            if (strcmp(system->groups[earlier].name, group->name) == 0)
                return "two groups have one name";
        if (group->components < 1 ||
            group->components > ORCH_MAX_COMPONENTS - system->components[VIEW_STATE])
            return "each group needs a component, and all together may have 4096";
        if (!(group->scale >= 0 && group->jump >= 0 && isfinite(group->scale + group->jump)))
            return "a group's scale must be finite, and not negative, and so must its jump";
        system->components[VIEW_STATE] += group->components;
        any_judged |= !group->derived;
    }
    return any_judged ? NULL : "it needs a group of state that is not derived: call orch_add_group";
}

static const char *flaw_in_fields(struct system *system)
{
    if (system->field_count > 0 && !system->model->export_fields)
        return "it has fields, but no export_fields";
    for (const orch_field *field = system->fields; field < system->fields + system->field_count;
         field++) {
        if (!is_name(field->name) || !field->title)
            return "a field's name must be a short word, with no dot or space";
        if (field->components < 1 ||
            field->components > ORCH_MAX_COMPONENTS - system->components[VIEW_FIELDS])
            return "each field needs a component, and all together may have 4096";
        if (!is_judged_group(system, field->group))
            return "a field's group must be one that is judged";
        system->components[VIEW_FIELDS] += field->components;
    }
    for (const orch_total *total = system->totals; total < system->totals + system->total_count;
         total++)
        if (!is_judged_group(system, total->group) || total->power < 1)
            return "a total needs a group that is judged, and a power of at least 1";
    return (system->total_count > 0) == (system->model->summarise != NULL)
               ? NULL
               : "it must have both totals and summarise, or neither";
}

static const char *flaw_in_domain(const struct system *system)
{
    const orch_description *description = &system->description;
    const int *cells = description->cells;
    if (description->dimensions < 1 || description->dimensions > 3)
        return "it must have 1 to 3 dimensions";
    for (int axis = 0; axis < 3; axis++)
        if (cells[axis] < 1 ||
            cells[axis] > (axis < description->dimensions ? MAX_CELLS_ALONG_AXIS : 1))
            return "it must have 1 to 2^28 cells along each of its dimensions, and 1 along others";
    const double row = (double)cells[0] * system_widest_view(system);
    if (row > MAX_ROW_VALUES || row * cells[1] * cells[2] > MAX_VALUES)
        return "a row along x may hold 2^28 values, and the domain 2^48";
    if (!(description->dt > 0 && isfinite(description->dt)))
        return "its dt must be above 0";
    if (description->reach < 0 || !(description->relaxation_steps > 0) || !description->subject)
        return "its reach must not be negative, nor its relaxation_steps 0, nor its subject NULL";
    if (!description->cell_name || description->iterations < 0)
        return "its cell_name must not be NULL, nor its iterations negative";
    return description->tiers == 0 || description->tiers >> TIER_COUNT
               ? "its tiers must have the bit 1 << tier for each"
               : NULL;
}

static const char *flaw_in(struct system *system)
{
    if (MAX(MAX(system->group_count, system->field_count), system->total_count) > ORCH_MAX_GROUPS)
        return "it may have 32 groups, and as many fields and totals";
    const char *flaw = flaw_in_groups(system);
    flaw = flaw ? flaw : flaw_in_fields(system);
    return flaw ? flaw : flaw_in_domain(system);
}

/* The fields' view is then the state itself, derived groups included. */
static void let_groups_be_fields(struct system *system)
{
    for (int index = 0; index < system->group_count; index++) {
        const orch_group *group = &system->groups[index];
        orch_field *field = orch_add_field(&system->description, group->name, group->components);
        field->group = index;
        field->vector = group->vector;
    }
    system->components[VIEW_FIELDS] = system->components[VIEW_STATE];
}

status system_describe(struct system *system, const orch_model *model, void *config,
                       orch_error *error)
{
    *system = (struct system){.model = model, .config = config};
    orch_description *description = &system->description;
    *description = (orch_description){
        .cells = {1, 1, 1},
        .spacing = {1, 1, 1},
        .dt = 1,
        .tiers = 1U << TIER_F32 | 1U << TIER_F64,
        .relaxation_steps = INFINITY,
        .subject = "model",
        .cell_name = "cell",
    };
    model->describe(config, description);
    if (description->dimensions == 0)
        description->dimensions = description->cells[2] > 1 ? 3 : description->cells[1] > 1 ? 2 : 1;
    const char *flaw = flaw_in(system);
    if (flaw)
        return FAIL(error, STATUS_BAD_INPUT, "the model \"%s\" describes itself wrongly: %s",
                    model->name, flaw);
    system->has_own_fields = system->field_count > 0;
    if (!system->has_own_fields)
        let_groups_be_fields(system);

    struct grid *grid = &system->grid;
    *grid = (struct grid){.dimensions = description->dimensions, .mirror_axis = NO_AXIS};
    memcpy(grid->cells, description->cells, sizeof grid->cells);
    memcpy(grid->origin, description->origin, sizeof grid->origin);
    memcpy(grid->spacing, description->spacing, sizeof grid->spacing);
    memcpy(grid->periodic, description->periodic, sizeof grid->periodic);
    if (description->active_cells == 0)
        description->active_cells = grid_cells(grid);
    return STATUS_OK;
}

status system_reflect(const struct system *system, int axis, struct system *image,
                      orch_error *error)
{
    *image = (struct system){.model = system->model};
    TRY(system->model->reflect(system->config, axis, &image->config, error));
    TRY(system_describe(image, system->model, image->config, error));
    image->grid.mirror_axis = axis;
    image->description.active_cells = system->description.active_cells;
    return STATUS_OK;
}

status system_resize(const struct system *system, const int cells[3], struct system *sample,
                     orch_error *error)
{
    *sample = (struct system){.model = system->model};
    TRY(system->model->resize(system->config, cells, &sample->config, error));
    return system_describe(sample, system->model, sample->config, error);
}

void system_free(struct system *system)
{
    if (system->config)
        system->model->release(system->config);
    system->config = NULL;
}

bool system_runs_on(const struct system *system, enum card_code code)
{
    const orch_description *description = &system->description;
    const struct module_code *own = &system->kernels.tiers[TIER_F32];
    if (system->kernels.name)
        return code == CODE_OPENCL ? own->opencl != NULL : own->fatbin != NULL;
    return description->uses_devices || (description->drives_cards && code == CODE_FATBIN);
}

bool system_runs_on_cards(const struct system *system)
{
    return system_runs_on(system, CODE_FATBIN) || system_runs_on(system, CODE_OPENCL);
}

bool system_odd_components(const struct system *system, int axis, uint64_t *odd)
{
    *odd = 0;
    for (int index = 0, first = 0; index < system->field_count;
         first += system->fields[index++].components) {
        if (!system->fields[index].vector || axis >= system->fields[index].components)
            continue;
        if (first + axis >= 64)
            return false;
        *odd |= UINT64_C(1) << (first + axis);
    }
    return true;
}

int system_quantity(const struct system *system, enum view view, int component)
{
    for (int index = 0;; index++) {
        component -= view == VIEW_STATE ? system->groups[index].components
                                        : system->fields[index].components;
        if (component < 0)
            return index;
    }
}

orch_cost system_cost(const struct system *system, const orch_box *box, orch_tier tier,
                      bool on_host)
{
    orch_cost cost = {
        .bytes = 2 * system_state_bytes(system, &box->region, tier),
        .values_moved = 2.0 * system->components[VIEW_STATE],
        .operations = 10.0 * system->components[VIEW_STATE],
    };
    if (system->model->cost)
        system->model->cost(system->config, box, tier, on_host, &cost);
    return cost;
}

status system_mask(const struct system *system, const orch_region *region, uint8_t *inactive,
                   orch_error *error)
{
    memset(inactive, 0, (size_t)region_cells(region));
    return system->model->mask ? system->model->mask(system->config, region, inactive, error)
                               : STATUS_OK;
}

struct short_text grid_cell_name(const struct grid *grid, const int cell[3])
{
    struct short_text name;
    if (snprintf(name.text, sizeof name.text, grid->dimensions < 3 ? "%d:%d" : "%d:%d:%d", cell[0],
                 cell[1], cell[2]) < 0)
        *name.text = '\0';
    return name;
}

status model_result(const orch_model *model, status result, orch_error *error)
{
    if (result != STATUS_OK && !*error->message)
        error_set(error,
                  "a function of the model \"%s\" failed and gave no message; it should return "
                  "orch_fail(error, ...)",
                  model->name);
    return (unsigned)result <= STATUS_DEVICE_LOST ? result : STATUS_SYSTEM_FAILED;
}
