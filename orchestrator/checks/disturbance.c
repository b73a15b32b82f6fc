#include "orchestrator/checks/disturbance.h"

#include <math.h>

/* Far above the rounding of f32, and small enough to grow linearly. */
#define SIZE 1e-4
#define GROWTH 30.0
#define DECAY 100.0
enum { LOOKS = 64 };

/* The lanes of a small model part in a few e-folds, whose rate scatters widely. So its disturbance
 * is followed for longer, and scaled back as it grows (Benettin et al. 1980). */
#define FEW_VALUE_STEPS 2e8
#define E_FOLDS_WANTED 100.0
#define FEWEST_E_FOLDS 10.0

struct disturbed_run {
    struct monitor *monitor;
    struct lane *lanes;
    struct saved_state finals[2], starts[2], mirrored;
};

static status mirror_back(struct disturbed_run *run, orch_error *error)
{
    const struct check *check = &run->monitor->check;
    const struct system *system = check_system(check);
    const orch_region domain = grid_region(&system->grid);
    TRY(states_save(check->store, &run->lanes[1], 1, &run->mirrored, error));
    system->model->reflect_state(system->config, check->plan->mirror_axis, run->mirrored.tier,
                                 run->mirrored.values, &domain, run->starts[1].values);
    return STATUS_OK;
}

/* Gives the first lane the present state of the lane `base`, and the second that state moved
 * towards the other's, from which it is so far `apart`, until they differ by SIZE. */
static status disturb(struct disturbed_run *run, int base, double apart, orch_error *error)
{
    const struct check *check = &run->monitor->check;
    struct saved_state *own = &run->starts[base], *other = &run->starts[!base];
    TRY(states_save(check->store, run->lanes, 2, run->starts, error));
    if (check->plan->mirror_axis != NO_AXIS)
        TRY(mirror_back(run, error));
    const double share = SIZE / apart;
    for (size_t index = 0; index < own->bytes / tier_bytes(own->tier); index++) {
        const double value = tier_get(own->tier, own->values, index);
        tier_set(other->tier, other->values, index,
                 value + share * (tier_get(other->tier, other->values, index) - value));
    }
    own->has_hash = other->has_hash = false;
    TRY(state_adopt(&run->lanes[0], own, error));
    return state_adopt(&run->lanes[1], other, error);
}

/* A model need not know of any step past the end, so the steps are numbered as the run's last. */
static status renumber(struct disturbed_run *run, int64_t step, orch_error *error)
{
    TRY(states_save(run->monitor->check.store, run->lanes, 2, run->starts, error));
    run->starts[0].step = run->starts[1].step = step;
    return states_restore(run->lanes, 2, run->starts, error);
}

/* Sets *growth to the lanes' difference over SIZE; to NaN if the run's time is up. */
static status step_on(struct disturbed_run *run, int64_t stride, double *growth, orch_error *error)
{
    const int64_t end = run->monitor->step;
    struct comparison comparison;
    *growth = NAN;
    if (!check_may_go_on(&run->monitor->check, end))
        return STATUS_OK;
    if (run->lanes->instance.step + stride > end)
        TRY(renumber(run, end / 2, error));
    TRY(lanes_call(run->lanes, 2, lane_advance, &(int64_t){run->lanes->instance.step + stride},
                   error));
    TRY(monitor_measure_error(run->monitor, &comparison, error));
    *growth = comparison.worst.error / SIZE;
    return STATUS_OK;
}

/* Goes on from a disturbance that has grown by so much, for at most twice the run's steps. */
static status measure_rate(struct disturbed_run *run, double growth, struct disturbance *found,
                           orch_error *error)
{
    const struct system *system = check_system(&run->monitor->check);
    const int64_t end = run->monitor->step;
    const int64_t stride = MAX(MIN((int64_t)(1 / found->rate), end / LOOKS), 1);
    double e_folds = 0;
    int64_t taken = 0;
    if ((double)grid_cells(&system->grid) * system->components[VIEW_STATE] * (double)end >
        FEW_VALUE_STEPS)
        return STATUS_OK;
    while (taken < 2 * end && e_folds < E_FOLDS_WANTED) {
        TRY(disturb(run, 0, growth * SIZE, error));
        TRY(step_on(run, stride, &growth, error));
        if (!isfinite(log(growth)))
            break;
        e_folds += log(growth);
        taken += stride;
    }
    if (e_folds >= FEWEST_E_FOLDS)
        *found = (struct disturbance){DISTURBANCE_GREW, e_folds / (double)taken, true};
    return STATUS_OK;
}

static status follow(struct disturbed_run *run, int64_t steps, double *growth,
                     struct disturbance *found, orch_error *error)
{
    const int64_t stride = MAX(steps / LOOKS, 1);
    for (int64_t taken = stride; taken <= steps; taken += stride) {
        TRY(step_on(run, stride, growth, error));
        if (!isfinite(*growth))
            return STATUS_OK;
        if (*growth > GROWTH) {
            *found = (struct disturbance){DISTURBANCE_GREW, log(*growth) / (double)taken};
            return STATUS_OK;
        }
        if (*growth < 1 / DECAY)
            break;
    }
    found->outcome = DISTURBANCE_STAYED_SMALL;
    return STATUS_OK;
}

/* Halves are too coarse for it, and a lane in f32 would part from a finer one by its bias. */
static status run_on(struct disturbed_run *run, int64_t steps, struct disturbance *found,
                     orch_error *error)
{
    const bool coarse = monitor_roundoff(run->monitor) >= tier_traits(TIER_F32).roundoff;
    const unsigned tiers = check_system(&run->monitor->check)->description.tiers;
    for (struct lane *lane = run->lanes; lane < run->lanes + 2; lane++) {
        lane->tier = !coarse ? lane->tier : tiers >> TIER_F32 & 1 ? TIER_F32 : TIER_F64;
        lane->perturbed = false;
    }
    /* One lane may have stalled in a state that is unstable, and that the other has left. */
    const double apart = run->monitor->latest.worst.error;
    const int bases = apart > FAR_APART ? 2 : 1;
    double growth = NAN;
    for (int base = 0; base < bases && (base == 0 || found->outcome == DISTURBANCE_GREW); base++) {
        TRY(states_restore(run->lanes, 2, run->finals, error));
        TRY(disturb(run, base, apart, error));
        TRY(follow(run, steps, &growth, found, error));
    }
    return found->outcome == DISTURBANCE_GREW && isfinite(growth)
               ? measure_rate(run, growth, found, error)
               : STATUS_OK;
}

static status run_and_return(struct disturbed_run *run, int64_t steps, struct disturbance *found,
                             orch_error *error)
{
    const bool perturbed = run->lanes->perturbed;
    TRY(states_save(run->monitor->check.store, run->lanes, 2, run->finals, error));
    const status result = run_on(run, steps, found, error);
    for (int lane = 0; lane < 2; lane++) {
        run->lanes[lane].tier = run->finals[lane].tier;
        run->lanes[lane].perturbed = perturbed;
    }
    TRY(result == STATUS_BAD_INPUT || result == STATUS_UNSTABLE ? STATUS_OK : result);
    return states_restore(run->lanes, 2, run->finals, error);
}

status disturbance_try(struct monitor *monitor, int64_t steps, struct disturbance *found,
                       orch_error *error)
{
    struct disturbed_run run = {monitor, monitor->check.lanes};
    const double apart = monitor->latest.worst.error;
    *found = (struct disturbance){apart == 0 ? DISTURBANCE_STAYED_SMALL : DISTURBANCE_UNTRIED};
    if (apart == 0 || !isfinite(apart) || !check_may_go_on(&monitor->check, monitor->step))
        return STATUS_OK;
    orch_error own;
    const status result = run_and_return(&run, steps, found, &own);
    states_free(monitor->check.store, run.finals, 2);
    states_free(monitor->check.store, run.starts, 2);
    states_free(monitor->check.store, &run.mirrored, 1);
    if (result != STATUS_OK)
        *error = own;
    return result;
}
