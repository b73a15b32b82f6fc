#include "orchestrator/plan/model_trial.h"

#include <float.h>

#include "orchestrator/lanes/views.h"
#include "orchestrator/plan/arithmetic_trial.h"

bool model_trial_fits(const struct plan *plan)
{
    const struct system *system = &plan->run_case.system;
    const orch_box domain = grid_box(&system->grid);
    struct machine_device host = {0};
    machine_find(&plan->machine, "cpu", &host, &(orch_error){0});
    return 2 * system_cost(system, &domain, TIER_F64, true).bytes +
               TRIAL_ARRAYS * system_state_bytes(system, &domain.region, TIER_F64) <
           host.memory_bytes / MAX(plan->sharing.ranks.count, 2);
}

/* Kernels in the dialect give the same bits everywhere, but a model's own may vary only on a card.
 */
static status choose_device(const struct plan *plan, const orch_options *options,
                            struct machine_device *device, orch_error *error)
{
    const orch_description *description = &plan->run_case.system.description;
    const char *named = options->devices;
    struct list_name name;
    if (!description->drives_cards || description->uses_devices)
        return machine_find(&plan->machine, "cpu", device, error);
    if (next_name(&named, &name))
        return machine_find(&plan->machine, name.text, device, error);
    int index = 0;
    while (index + 1 < plan->machine.count && *plan->machine.devices[index].unusable)
        index++;
    *device = plan->machine.devices[index];
    return STATUS_OK;
}

static status scan_initial_state(struct lane *lane, void *context, orch_error *error)
{
    TRY(lane_initialise(lane, NULL, error));
    return lane_scan_state(lane, &lane->instance.box.region, context, (int[3]){0}, error);
}

/* By the initial state in doubles. */
static status drop_narrow_tiers(struct lane *lane, struct system *system, orch_warnings *warnings,
                                orch_error *error)
{
    const unsigned doubles = 1U << TIER_F64 | 1U << TIER_F64_PRECISE;
    unsigned *tiers = &system->description.tiers;
    orch_summary summary;
    if (!(*tiers >> TIER_F64 & 1) || !(*tiers & ~doubles))
        return STATUS_OK;
    lane->tier = TIER_F64;
    TRY(lane_call(lane, scan_initial_state, &summary, error));
    for (int group = 0; group < system->group_count && !summary.unstable; group++) {
        const double size = summary.largest[group];
        if (size == 0 || (size >= FLT_MIN / FLT_EPSILON && size <= FLT_MAX))
            continue;
        orch_warn(warnings,
                  "%s starts at a size of %.0e, which floats cannot hold, so only tiers in doubles "
                  "can run this case",
                  system->groups[group].name, size);
        *tiers &= doubles;
    }
    return STATUS_OK;
}

/* A lane that nothing checks can come to no other tier than its role's. */
static unsigned tiers_in_use(const struct plan *plan, const orch_options *options)
{
    const struct tier_list *listed = &plan->policy.roles[0].tiers;
    const char *named = options->tiers;
    struct list_name name;
    orch_tier tier;
    if (plan->lane_count > 1 || plan->run_case.system.description.workload)
        return ~0U;
    if (next_name(&named, &name) && tier_from_name(name.text, &tier))
        return 1U << tier;
    unsigned tiers = 0;
    for (int index = 0; index < listed->count; index++)
        tiers |= 1U << listed->tiers[index];
    return tiers;
}

/* A model that blows up so soon is left to the run to report. */
static status unless_unstable(status result)
{
    return result == STATUS_UNSTABLE ? STATUS_OK : result;
}

static status try_tiers(struct plan *plan, struct request *request, struct lane lanes[2],
                        orch_error *error)
{
    struct system *system = &plan->run_case.system;
    struct rehearsal rehearsal = {lanes, plan->run_case.schedule.steps,
                                  plan->policy.mode == MODE_ENSEMBLE, &plan->trial};
    TRY(drop_narrow_tiers(lanes, system, &request->warnings, error));
    const unsigned tiers = system->description.tiers & tiers_in_use(plan, &request->options);
    /* The finest first, since it shows the faintest noise for what it is. */
    static const orch_tier in_order[] = {TIER_F64, TIER_F64_PRECISE, TIER_DF64, TIER_F32,
                                         TIER_F16S};
    for (int index = 0; index < COUNT_OF(in_order); index++) {
        lanes[0].tier = lanes[1].tier = in_order[index];
        if (tiers >> lanes->tier & 1 && plan->trial.repeats != REPEATS_NOT)
            TRY(unless_unstable(lane_call(lanes, rehearse, &rehearsal, error)));
    }
    /* The dialect's arithmetic is the tier's own. */
    const bool in_doubt = plan->lane_count > 1 && tiers >> TIER_F64 & 1 && !system->kernels.name &&
                          plan->trial.repeats != REPEATS_NOT;
    return in_doubt ? unless_unstable(lane_call(lanes, try_arithmetic, &rehearsal, error))
                    : STATUS_OK;
}

static const char *first_of(const char *list, struct list_name *name)
{
    return next_name(&list, name) ? name->text : NULL;
}

/* The lane gets the model's finest tier, unless one is named. */
static status leave_one_lane(struct plan *plan, orch_options *options, orch_error *error)
{
    struct policy *policy = &plan->policy;
    if (policy->mode == MODE_SHARE || policy->validate.digits != POLICY_AUTO || options->inject)
        return FAIL(error, STATUS_BAD_INPUT,
                    "in a trial of its first steps, the model \"%s\" %s, so it can be neither "
                    "checked nor shared. Without %s it runs unchecked, and the verdict says more",
                    plan->run_case.system.model->name,
                    plan->trial.noisy_group ? "did not compute in f64" : "was not repeatable",
                    options->inject              ? "--inject"
                    : policy->mode == MODE_SHARE ? "this policy"
                                                 : "validate.digits");
    policy->mode = MODE_SINGLE;
    policy->role_count = plan->lane_count = plan->moving = 1;
    policy->roles[0].order = ORDER_LISTED;
    policy->roles[0].tiers =
        (struct tier_list){4, {TIER_F64, TIER_F64_PRECISE, TIER_DF64, TIER_F32}};
    policy->validate.given = policy->validate.guard = false;
    plan->mirror_axis = NO_AXIS;
    options->devices = first_of(options->devices, &plan->only_device);
    options->tiers = first_of(options->tiers, &plan->only_tier);
    options->vary = NULL;
    options->members = 0;
    options->seed = 0;
    return STATUS_OK;
}

status model_trial(struct plan *plan, struct request *request, orch_error *error)
{
    const struct system *system = &plan->run_case.system;
    struct machine_device device;
    struct worker worker;
    TRY(choose_device(plan, &request->options, &device, error));
    status result = worker_open(&worker, &device, system, error);
    if (result == STATUS_OK) {
        struct lane lanes[2] = {lane_make(&worker, system, TIER_F64, NULL)};
        lanes->trial = true;
        lanes[1] = lanes[0];
        result = try_tiers(plan, request, lanes, error);
        lanes_call(lanes, 2, lane_dismantle, NULL, &(orch_error){0});
    }
    worker_close(&worker);
    TRY(result);
    plan->trial.held = true;
    const bool ruled_out = trial_rules_out_checks(&plan->trial) && plan->policy.mode != MODE_SINGLE;
    return ruled_out ? leave_one_lane(plan, &request->options, error) : STATUS_OK;
}
