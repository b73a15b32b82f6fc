#include "orchestrator/plan/rehearsal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/lanes/views.h"
#include "support/results.h"

enum { STEPS = 2, UNWRITTEN = 0xff };

/* All that can be seen of an instance. */
struct seen {
    unsigned char *state; /* with room for doubles */
    orch_results results;
};

struct attempt {
    const struct rehearsal *rehearsal;
    struct lane *lanes;
    int64_t steps; /* of each half, so that both end within the run */
    size_t values, bytes;
    struct seen first, second, spare;
    orch_error *error;
};

static status require(const struct attempt *attempt, bool holds, const char *flaw)
{
    if (holds)
        return STATUS_OK;
    return FAIL(attempt->error, STATUS_BAD_INPUT,
                "the model \"%s\" cannot be checked. In a trial of its first steps in %s, %s",
                attempt->lanes->model->name, tier_name(attempt->lanes->tier), flaw);
}

static bool is_unwritten(const unsigned char *bytes, size_t count)
{
    return count == 0 || (*bytes == UNWRITTEN && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static status take_state(struct attempt *attempt, struct lane *lane, struct seen *seen)
{
    const size_t each = tier_bytes(lane->tier), room = attempt->values * sizeof(double);
    memset(seen->state, UNWRITTEN, room);
    TRY(lane->model->export_state(&lane->instance, &lane->instance.box.region, seen->state,
                                  attempt->error));
    bool whole = is_unwritten(seen->state + attempt->bytes, room - attempt->bytes);
    for (size_t start = 0; whole && start < attempt->bytes; start += each)
        whole = !is_unwritten(seen->state + start, each);
    return require(attempt, whole,
                   "export_state did not write exactly the region's values, in the tier's type");
}

static bool same_state(const struct attempt *attempt, const struct seen *seen)
{
    return memcmp(seen->state, attempt->spare.state, attempt->bytes) == 0;
}

static status look(struct attempt *attempt, struct lane *lane, struct seen *seen)
{
    TRY(take_state(attempt, lane, seen));
    results_free(&seen->results);
    if (!lane->model->observe)
        return STATUS_OK;
    TRY(lane->model->observe(&lane->instance, &seen->results, attempt->error));
    TRY(take_state(attempt, lane, &attempt->spare));
    return require(attempt, same_state(attempt, seen), "observe changed the state");
}

static double gap_between(double first, double second)
{
    if (first == second || (isnan(first) && isnan(second)))
        return 0;
    return isfinite(first - second) ? fabs(first - second) : INFINITY;
}

/* Each group is judged on its own size. */
static double state_gap(const struct attempt *attempt, double *largest)
{
    const struct system *system = attempt->lanes->system;
    const orch_tier tier = attempt->lanes->tier;
    const size_t width = (size_t)system->grid.cells[0];
    double gaps[ORCH_MAX_GROUPS] = {0}, sizes[ORCH_MAX_GROUPS] = {0}, worst = 0;
    for (size_t line = 0; line < attempt->values / width; line++) {
        const int group = system_quantity(system, VIEW_STATE,
                                          (int)(line % (size_t)system->components[VIEW_STATE]));
        for (size_t index = line * width; index < (line + 1) * width; index++) {
            const double value = tier_get(tier, attempt->first.state, index);
            const double gap = gap_between(value, tier_get(tier, attempt->second.state, index));
            gaps[group] = MAX(gaps[group], gap);
            sizes[group] = fmax(sizes[group], isfinite(value) ? fabs(value) : 0);
        }
    }
    for (int group = 0; group < system->group_count; group++) {
        worst = fmax(worst, gaps[group] / MAX(sizes[group], system->groups[group].scale));
        *largest = MAX(*largest, sizes[group]);
    }
    return worst;
}

/* A sum that cancels has no size of its own, so the state's stands in. */
static double results_gap(const struct attempt *attempt, double least_size)
{
    const orch_results *first = &attempt->first.results, *second = &attempt->second.results;
    double worst = 0;
    for (int index = 0; index < MIN(first->count, second->count); index++) {
        const struct result *entry = &first->entries[index];
        const double size = fmax(fmax(fabs(entry->number), least_size),
                                 fmax(entry->traits.scale, entry->traits.group_scale));
        if (entry->traits.compared)
            worst = fmax(worst, gap_between(entry->number, second->entries[index].number) / size);
    }
    return worst;
}

/* Sums in another order differ by far less than these limits, and noise by far more. */
static enum repeatability compare(const struct attempt *attempt)
{
    const double limit = tier_traits(attempt->lanes->tier).roundoff > 1e-10 ? 1e-4 : 1e-11;
    double largest = 0;
    const double in_state = state_gap(attempt, &largest);
    const double gap = in_state > 0 ? in_state : results_gap(attempt, largest);
    return gap == 0 ? REPEATS_EXACTLY : gap <= limit ? REPEATS_TO_ROUNDING : REPEATS_NOT;
}

static void note(struct attempt *attempt, enum variation variation)
{
    struct trial_findings *found = attempt->rehearsal->found;
    const enum repeatability repeats = compare(attempt);
    if (repeats > found->repeats) {
        found->repeats = repeats;
        found->variation = variation;
        found->varying_tier = attempt->lanes->tier;
    }
}

/* From the initial state, in calls of so many steps. */
static status run_afresh(struct attempt *attempt, struct lane *lane, int64_t stride,
                         struct seen *seen)
{
    lane_dismantle(lane, NULL, NULL);
    TRY(lane_initialise(lane, NULL, attempt->error));
    while (lane->instance.step < attempt->steps)
        TRY(lane_queue_steps(lane, lane->instance.step + stride, attempt->error));
    if (lane->instance.computes_wider)
        attempt->rehearsal->found->singles = SINGLES_ARE_WIDE;
    return look(attempt, lane, seen);
}

static status try_handing_over(struct attempt *attempt)
{
    struct lane *original = &attempt->lanes[0], *copy = &attempt->lanes[1];
    const orch_box domain = original->instance.box;
    lane_dismantle(copy, NULL, NULL);
    TRY(lane_prepare(copy, &domain, attempt->error));
    copy->instance.step = original->instance.step;
    TRY(copy->model->import_state(&copy->instance, &domain.region, attempt->first.state,
                                  attempt->error));
    TRY(look(attempt, copy, &attempt->second));
    TRY(require(attempt, state_gap(attempt, &(double){0}) == 0,
                "import_state did not undo export_state"));
    note(attempt, VARIES_BY_HISTORY);

    for (int lane = 0; lane < 2; lane++)
        TRY(lane_queue_steps(&attempt->lanes[lane], 2 * attempt->steps, attempt->error));
    TRY(look(attempt, original, &attempt->first));
    TRY(look(attempt, copy, &attempt->second));
    note(attempt, VARIES_BY_HISTORY);
    return STATUS_OK;
}

/* No one result is right for a model that fails this, since the clock divides a run into calls. */
static status try_single_steps(struct attempt *attempt)
{
    attempt->steps *= 2;
    TRY(run_afresh(attempt, &attempt->lanes[1], 1, &attempt->second));
    TRY(require(attempt, compare(attempt) != REPEATS_NOT,
                "one call of advance gave other values than a call for each step. It must take all "
                "its steps, and keep in the state all that passes from one to the next. The step "
                "number that it is given stays that of the call's start"));
    note(attempt, VARIES_BY_CALLS);
    return STATUS_OK;
}

static status try_perturbing(struct attempt *attempt)
{
    struct lane *lane = attempt->lanes;
    orch_summary summary;
    TRY(lane_scan_state(lane, &lane->instance.box.region, &summary, (int[3]){0}, attempt->error));
    for (uint64_t seed = 0; seed < 64; seed++) { /* one may round to no change */
        TRY(lane->model->perturb(&lane->instance, seed, attempt->error));
        TRY(take_state(attempt, lane, &attempt->spare));
        if (!same_state(attempt, &attempt->first))
            return STATUS_OK;
    }
    bool all_zero = true;
    for (int group = 0; group < lane->system->group_count; group++)
        all_zero &= summary.largest[group] == 0;
    return require(attempt, all_zero || summary.unstable, "perturb did not change the state");
}

static status try_all(struct attempt *attempt)
{
    TRY(run_afresh(attempt, &attempt->lanes[0], attempt->steps, &attempt->first));
    TRY(run_afresh(attempt, &attempt->lanes[1], attempt->steps, &attempt->second));
    note(attempt, VARIES_BY_INSTANCE);
    TRY(try_handing_over(attempt));
    if (attempt->rehearsal->found->repeats == REPEATS_NOT)
        return STATUS_OK;
    TRY(try_single_steps(attempt));
    return attempt->rehearsal->perturbed ? try_perturbing(attempt) : STATUS_OK;
}

status rehearse(struct lane *lane, void *context, orch_error *error)
{
    const struct rehearsal *rehearsal = context;
    const size_t values =
        (size_t)grid_cells(&lane->system->grid) * (size_t)lane->system->components[VIEW_STATE];
    const size_t room = values * sizeof(double);
    unsigned char *states = malloc(3 * room);
    if (!states)
        return OUT_OF_MEMORY(error);
    struct attempt attempt = {
        .rehearsal = rehearsal,
        .lanes = rehearsal->lanes,
        .steps = MIN(STEPS, rehearsal->run_steps / 2),
        .values = values,
        .bytes = values * tier_bytes(lane->tier),
        .first = {states},
        .second = {states + room},
        .spare = {states + 2 * room},
        .error = error,
    };
    const status result = try_all(&attempt);
    results_free(&attempt.first.results);
    results_free(&attempt.second.results);
    free(states);
    return result;
}
