#include "orchestrator/plan/abilities.h"

static status check_functions(const struct plan *plan, orch_error *error)
{
    const orch_model *model = plan->run_case.system.model;
    const bool mirrored = plan->mirror_axis != NO_AXIS, shared = plan->policy.mode == MODE_SHARE;
    static const char *const uncut = "its domain cannot be cut across devices";
    const struct {
        bool lacking;
        const char *name, *so;
    } needs[] = {
        {plan->policy.mode == MODE_ENSEMBLE && !model->perturb, "perturb",
         "its members cannot differ"},
        {mirrored && !model->reflect, "reflect", "--vary cannot mirror it"},
        {mirrored && !model->reflect_state, "reflect_state", "--vary cannot mirror it"},
        {shared && !model->step_planes, "step_planes", uncut},
        {shared && !model->halo_bytes, "halo_bytes", uncut},
        {shared && !model->pack_halo, "pack_halo", uncut},
        {shared && !model->unpack_halo, "unpack_halo", uncut},
        {shared && !model->finish_step, "finish_step", uncut},
    };
    for (int index = 0; index < COUNT_OF(needs); index++)
        if (needs[index].lacking)
            return orch_refuse(
                &plan->run_case.settings, "solver", error,
                "the model \"%s\" lacks the function %s, so %s. Use another solver, or %s",
                model->name, needs[index].name, needs[index].so,
                mirrored ? "leave --vary out" : "another policy");
    return STATUS_OK;
}

status abilities_check(const struct plan *plan, const orch_options *options, orch_error *error)
{
    const struct system *system = &plan->run_case.system;
    const char *name = system->model->name;
    TRY(check_functions(plan, error));
    if (options->grid_study && !system->model->coarsen)
        return orch_refuse(
            &plan->run_case.settings, "solver", error,
            "the model \"%s\" lacks the function coarsen, so it has no coarser grids "
            "to study. Leave --grid-study out",
            name);
    if (plan->policy.mode == MODE_SHARE && system->grid.dimensions < 2)
        return FAIL(
            error, STATUS_BAD_INPUT,
            "a domain is cut across y or z, and the model \"%s\" has only x. Use another policy",
            name);
    if (plan->mirror_axis != NO_AXIS &&
        !system_odd_components(system, plan->mirror_axis, &(uint64_t){0}))
        return FAIL(error, STATUS_BAD_INPUT,
                    "--vary needs the vectors of the model \"%s\" among the first 64 components of "
                    "its fields",
                    name);

    if (plan_has_validator(plan) &&
        !(system->description.tiers & ~(1U << TIER_F32 | 1U << TIER_F16S)))
        return FAIL(error, STATUS_BAD_INPUT,
                    "a validator needs a tier finer than f32, and the model \"%s\" has none. Give "
                    "it f64, or use --policy single --tiers f32",
                    name);

    const char *named = system_runs_on_cards(system) ? NULL : options->devices;
    for (struct list_name device; next_name(&named, &device);)
        if (*device.text && !device_is_listed("cpu", "", device.text))
            return FAIL(error, STATUS_BAD_INPUT,
                        "--devices names %s, but the model \"%s\" runs only on the CPU: choose "
                        "from cpu, cpu:0 and cpu:1",
                        device.text, name);
    named = options->devices;
    struct capabilities card;
    for (struct list_name device; next_name(&named, &device);)
        if (device_typical_capabilities(device.text, &card) && !card.is_host &&
            !system_runs_on(system, card.code))
            return FAIL(error, STATUS_BAD_INPUT,
                        "--devices names %s, but the model \"%s\" has no code for such a device",
                        device.text, name);
    return STATUS_OK;
}

void abilities_narrow_machine(struct plan *plan, const char *named)
{
    struct machine *machine = &plan->machine;
    int kept = 0;
    for (int index = 0; index < machine->count; index++) {
        const struct machine_device *device = &machine->devices[index];
        const struct capabilities *can = &device->capabilities;
        if (can->is_host || (system_runs_on(&plan->run_case.system, can->code) &&
                             (!can->named_only || device_is_listed(device->id, "", named))))
            machine->devices[kept++] = *device;
    }
    machine->count = kept;
}
