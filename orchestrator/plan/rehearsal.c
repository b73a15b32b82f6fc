#include "orchestrator/plan/rehearsal.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "orchestrator/lanes/views.h"
#include "support/results.h"

enum { STEPS = 3, UNWRITTEN = 0xff };

struct rehearsal {
    const struct system *system;
    int64_t steps; /* of each half, so that both end within the run */
    bool perturbed;
    struct lane lanes[2];
    unsigned char *state; /* the latest export, with room for doubles */
    size_t values;
    orch_error *error;
};

/* All that can be seen of an instance. */
struct seen {
    uint64_t state, results;
};

double rehearsal_bytes(const struct system *system)
{
    const orch_box domain = grid_box(&system->grid);
    return 2 * system_cost(system, &domain, TIER_F64, true).bytes +
           system_state_bytes(system, &domain.region, TIER_F64);
}

static status require(const struct rehearsal *rehearsal, bool holds, const char *flaw)
{
    if (holds)
        return STATUS_OK;
    return FAIL(rehearsal->error, STATUS_BAD_INPUT,
                "the model \"%s\" cannot be checked. In a trial of its first steps in %s, %s",
                rehearsal->system->model->name, tier_name(rehearsal->lanes->tier), flaw);
}

static bool is_unwritten(const unsigned char *bytes, size_t count)
{
    return count == 0 || (*bytes == UNWRITTEN && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static status hash_state(struct rehearsal *rehearsal, struct lane *lane, uint64_t *hash)
{
    const size_t each = tier_bytes(lane->tier), bytes = rehearsal->values * each;
    const size_t room = rehearsal->values * sizeof(double);
    memset(rehearsal->state, UNWRITTEN, room);
    TRY(lane->model->export_state(&lane->instance, &lane->instance.box.region, rehearsal->state,
                                  rehearsal->error));
    bool whole = is_unwritten(rehearsal->state + bytes, room - bytes);
    for (size_t start = 0; whole && start < bytes; start += each)
        whole = !is_unwritten(rehearsal->state + start, each);
    *hash = XXH3_64bits(rehearsal->state, bytes);
    return require(rehearsal, whole,
                   "export_state did not write exactly the region's values, in the tier's type");
}

static status look(struct rehearsal *rehearsal, struct lane *lane, struct seen *seen)
{
    *seen = (struct seen){0};
    TRY(hash_state(rehearsal, lane, &seen->state));
    if (!lane->model->observe)
        return STATUS_OK;
    orch_results results = {0};
    const status observed = lane->model->observe(&lane->instance, &results, rehearsal->error);
    for (int index = 0; index < results.count; index++)
        if (results.entries[index].traits.compared)
            seen->results =
                XXH3_64bits_withSeed(&results.entries[index].number, sizeof(double), seen->results);
    results_free(&results);
    TRY(observed);
    uint64_t after;
    TRY(hash_state(rehearsal, lane, &after));
    return require(rehearsal, after == seen->state, "observe changed the state");
}

/* From the initial state, in calls of so many steps. */
static status run_afresh(struct rehearsal *rehearsal, struct lane *lane, int64_t stride,
                         struct seen *seen)
{
    lane_dismantle(lane, NULL, NULL);
    TRY(lane_initialise(lane, NULL, rehearsal->error));
    while (lane->instance.step < rehearsal->steps)
        TRY(lane_queue_steps(lane, lane->instance.step + stride, rehearsal->error));
    return look(rehearsal, lane, seen);
}

static bool same(struct seen first, struct seen second)
{
    return first.state == second.state && first.results == second.results;
}

static status try_repeating(struct rehearsal *rehearsal, struct seen *first)
{
    struct seen again;
    TRY(run_afresh(rehearsal, &rehearsal->lanes[0], rehearsal->steps, first));
    TRY(run_afresh(rehearsal, &rehearsal->lanes[1], rehearsal->steps, &again));
    TRY(require(rehearsal, same(*first, again),
                "two instances gave different bits. Look for a global variable, a random generator "
                "outside the state, or memory that initialise leaves unset"));
    TRY(run_afresh(rehearsal, &rehearsal->lanes[1], 1, &again));
    return require(
        rehearsal, same(*first, again),
        "one call of advance gave other bits than a call for each step. It must take all its "
        "steps, and self->step stays that of the call's start");
}

static status try_handing_over(struct rehearsal *rehearsal, struct seen exported)
{
    struct lane *original = &rehearsal->lanes[0], *copy = &rehearsal->lanes[1];
    const orch_box domain = original->instance.box;
    struct seen own, copied;
    lane_dismantle(copy, NULL, NULL);
    TRY(lane_prepare(copy, &domain, rehearsal->error));
    TRY(hash_state(rehearsal, original, &own.state));
    copy->instance.step = original->instance.step;
    TRY(copy->model->import_state(&copy->instance, &domain.region, rehearsal->state,
                                  rehearsal->error));
    TRY(look(rehearsal, copy, &copied));
    TRY(require(rehearsal, copied.state == exported.state,
                "import_state did not undo export_state"));

    for (int lane = 0; lane < 2; lane++)
        TRY(lane_queue_steps(&rehearsal->lanes[lane], 2 * rehearsal->steps, rehearsal->error));
    const bool same_results = copied.results == exported.results;
    TRY(look(rehearsal, original, &own));
    TRY(look(rehearsal, copy, &copied));
    return require(
        rehearsal, same_results && same(own, copied),
        "a new instance that imported the state did not go on as the old one did. The state "
        "must hold all that a step or a result depends on, and none of it may be global");
}

static status try_perturbing(struct rehearsal *rehearsal)
{
    struct lane *lane = rehearsal->lanes;
    orch_summary summary;
    uint64_t before, after;
    TRY(lane_scan_state(lane, &lane->instance.box.region, &summary, (int[3]){0}, rehearsal->error));
    TRY(hash_state(rehearsal, lane, &before));
    for (uint64_t seed = 0; seed < 64; seed++) { /* one may round to no change */
        TRY(lane->model->perturb(&lane->instance, seed, rehearsal->error));
        TRY(hash_state(rehearsal, lane, &after));
        if (after != before)
            return STATUS_OK;
    }
    bool all_zero = true;
    for (int group = 0; group < rehearsal->system->group_count; group++)
        all_zero &= summary.largest[group] == 0;
    return require(rehearsal, all_zero || summary.unstable, "perturb did not change the state");
}

static status try_tier(struct lane *lane, void *context, orch_error *error)
{
    (void)lane;
    struct rehearsal *rehearsal = context;
    struct seen seen;
    rehearsal->error = error;
    TRY(try_repeating(rehearsal, &seen));
    TRY(try_handing_over(rehearsal, seen));
    return rehearsal->perturbed ? try_perturbing(rehearsal) : STATUS_OK;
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

/* A model that blows up so soon is left to the run to report. */
static status try_tiers(struct rehearsal *rehearsal, orch_error *error)
{
    for (orch_tier tier = 0; tier < TIER_COUNT; tier++) {
        if (!(rehearsal->system->description.tiers >> tier & 1))
            continue;
        rehearsal->lanes[0].tier = rehearsal->lanes[1].tier = tier;
        const status result = lane_call(rehearsal->lanes, try_tier, rehearsal, error);
        TRY(result == STATUS_UNSTABLE ? STATUS_OK : result);
    }
    return STATUS_OK;
}

status rehearse(struct run_case *run_case, const struct machine_device *host, bool perturbed,
                orch_warnings *warnings, orch_error *error)
{
    struct system *system = &run_case->system;
    struct rehearsal rehearsal = {system, MIN(STEPS, run_case->schedule.steps / 2), perturbed};
    rehearsal.values = (size_t)grid_cells(&system->grid) * (size_t)system->components[VIEW_STATE];
    rehearsal.state = malloc(rehearsal.values * tier_bytes(TIER_F64));
    if (!rehearsal.state)
        return OUT_OF_MEMORY(error);
    struct worker worker;
    status result = worker_open(&worker, host, system, error);
    if (result == STATUS_OK) {
        rehearsal.lanes[0] = rehearsal.lanes[1] = lane_make(&worker, system, TIER_F64, NULL);
        result = drop_narrow_tiers(rehearsal.lanes, system, warnings, error);
        if (result == STATUS_OK)
            result = try_tiers(&rehearsal, error);
        lanes_call(rehearsal.lanes, 2, lane_dismantle, NULL, &(orch_error){0});
    }
    worker_close(&worker);
    free(rehearsal.state);
    return result;
}
