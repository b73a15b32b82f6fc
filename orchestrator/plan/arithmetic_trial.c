#include "orchestrator/plan/arithmetic_trial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/boxes/mix.h"

enum { FIRST_STEPS = 3, STEPS_OF_A_LONG_CALL = 24, MOST_STEPS = 1000, ORDER = 6 };

struct arithmetic_trial {
    const struct system *system;
    struct lane *doubles, *singles; /* the latter is NULL if the model has no f32 */
    struct trial_findings *found;
    int64_t step, last_step, stride;
    size_t count;
    double *start, *end, *single_end; /* of a step */
    double *fourth, *sixth;           /* differences of its end, along a line of starts */
    void *staged;
    orch_error *error;
};

static int group_at(const struct arithmetic_trial *trial, size_t index)
{
    const struct system *system = trial->system;
    const size_t line = index / (size_t)system->grid.cells[0];
    return system_quantity(system, VIEW_STATE,
                           (int)(line % (size_t)system->components[VIEW_STATE]));
}

static status fetch(struct arithmetic_trial *trial, struct lane *lane, double *values)
{
    TRY(lane->model->export_state(&lane->instance, &lane->instance.box.region, trial->staged,
                                  trial->error));
    for (size_t index = 0; index < trial->count; index++)
        values[index] = tier_get(lane->tier, trial->staged, index);
    return STATUS_OK;
}

/* From the start, with each value moved by `shift` times a few of a float's last bits. */
static status take_step(struct arithmetic_trial *trial, struct lane *lane, int shift, double *end)
{
    const orch_box domain = grid_box(&trial->system->grid);
    for (size_t index = 0; index < trial->count; index++) {
        const bool moved = shift > 0 && !trial->system->groups[group_at(trial, index)].whole;
        const double share = moved ? 3e-7 * (0.5 + 0x1p-64 * (double)mix_bits(index)) : 0;
        tier_set(lane->tier, trial->staged, index,
                 trial->start[index] + shift * share * trial->start[index]);
    }
    TRY(lane_prepare(lane, &domain, trial->error));
    lane->instance.step = trial->step;
    TRY(lane->model->import_state(&lane->instance, &domain.region, trial->staged, trial->error));
    TRY(lane_queue_steps(lane, trial->step + trial->stride, trial->error));
    return fetch(trial, lane, end);
}

/* High differences of a smooth function leave only its noise (More and Wild 2011). Each is scaled
 * to the size of that. */
static status take_differences(struct arithmetic_trial *trial)
{
    static const double fourth[ORDER + 1] = {1, -4, 6, -4, 1};
    static const double sixth[ORDER + 1] = {1, -6, 15, -20, 15, -6, 1};
    for (int point = 0; point <= ORDER; point++) {
        TRY(take_step(trial, trial->doubles, point + 1, trial->end));
        for (size_t index = 0; index < trial->count; index++) {
            trial->fourth[index] += fourth[point] / sqrt(70) * trial->end[index];
            trial->sixth[index] += sixth[point] / sqrt(924) * trial->end[index];
        }
    }
    return STATUS_OK;
}

struct group_noise {
    double size, change; /* the largest value, and the most by which the step changed one */
    double single_gap;   /* the largest between the step in f32 and in f64 */
    double noise;        /* the sum, over the values that are noisy */
    int64_t moving, noisy;
};

/* A faint noise, as from an iterative solver, only widens the bounds. */
static void conclude_group(struct arithmetic_trial *trial, int which,
                           const struct group_noise *group)
{
    const double faint = 1e-11;
    const orch_group *traits = &trial->system->groups[which];
    const bool noisy = 2 * group->noisy > group->moving && !traits->whole;
    const double noise = noisy ? group->noise / (double)group->noisy : 0;
    const double lost = fmin(group->single_gap / fmax(group->size, DBL_MIN), 1);
    if (trial->singles || noisy)
        trial->found->roundings[which] =
            fmax(fmax(lost / tier_traits(TIER_F32).roundoff, 2), 4 * noise / DBL_EPSILON);
    if (noise > faint) {
        trial->found->noisy_group = traits->name;
        trial->found->noise = noise;
    }
}

/* A kink or a jump in the step shows in a few values, and rounding in most. A step that is only
 * sensitive has a far smaller sixth difference than fourth, and magnifies f32's rounding too. */
static void judge_noise(struct arithmetic_trial *trial)
{
    struct group_noise groups[ORCH_MAX_GROUPS] = {0};
    for (size_t index = 0; index < trial->count; index++) {
        struct group_noise *group = &groups[group_at(trial, index)];
        group->size = fmax(group->size, fabs(trial->end[index]));
        group->change = fmax(group->change, fabs(trial->end[index] - trial->start[index]));
        if (trial->singles)
            group->single_gap =
                fmax(group->single_gap, fabs(trial->end[index] - trial->single_end[index]));
    }
    for (size_t index = 0; index < trial->count; index++) {
        const int which = group_at(trial, index);
        struct group_noise *group = &groups[which];
        if (!(fabs(trial->end[index] - trial->start[index]) > group->change / 100))
            continue;
        const double size = fmax(group->size, trial->system->groups[which].scale);
        const double noise = fabs(trial->sixth[index]);
        const bool noisy = noise > fmax(300 * DBL_EPSILON * size, 1e-6 * group->single_gap) &&
                           noise > fabs(trial->fourth[index]) / 100;
        group->moving++;
        group->noisy += noisy;
        group->noise += noisy ? noise / size : 0;
    }
    for (int which = 0; which < trial->system->group_count; which++)
        conclude_group(trial, which, &groups[which]);
}

/* Steps in floats round an increment before they add it, and so miss the nearest float with a
 * chance of about a third of increment / value. Returns the sum of those ratios, or -1 if one has
 * missed. */
static double chances_of_a_miss(const struct arithmetic_trial *trial)
{
    double sum = 0;
    for (size_t index = 0; index < trial->count; index++) {
        const double single = trial->single_end[index], exact = trial->end[index];
        if ((float)exact != single)
            return -1;
        if (exact != single)
            sum += fmin(fabs((single - trial->start[index]) / exact), 1);
    }
    return sum;
}

static status step_in_both(struct arithmetic_trial *trial)
{
    if (trial->singles)
        TRY(take_step(trial, trial->singles, 0, trial->single_end));
    return take_step(trial, trial->doubles, 0, trial->end);
}

/* It gives up once the steps that are left would not be enough. */
static status try_singles(struct arithmetic_trial *trial)
{
    const double enough = 40;
    for (double sum = 0;;) {
        const double chances = chances_of_a_miss(trial);
        sum += chances;
        if (chances >= 0 && sum >= enough)
            trial->found->singles = SINGLES_SEEM_WIDE;
        const double left = (double)(trial->last_step - ++trial->step);
        if (chances < 0 || sum >= enough || sum + 4 * left * chances < enough)
            return STATUS_OK;
        memcpy(trial->start, trial->single_end, trial->count * sizeof(double));
        TRY(step_in_both(trial));
    }
}

/* For a model that depends on where a call ends, but only in f32. */
static status try_a_long_call(struct arithmetic_trial *trial)
{
    trial->stride = MIN(STEPS_OF_A_LONG_CALL, trial->last_step - trial->step);
    TRY(step_in_both(trial));
    if (chances_of_a_miss(trial) > 0)
        trial->found->singles = SINGLES_ARE_WIDE;
    return STATUS_OK;
}

/* A few steps in, since many a first state is all zeros, or in numbers that never round. */
static status try_both(struct arithmetic_trial *trial)
{
    struct lane *first = trial->singles ? trial->singles : trial->doubles;
    TRY(lane_initialise(first, NULL, trial->error));
    TRY(lane_queue_steps(first, trial->step, trial->error));
    TRY(fetch(trial, first, trial->start));
    TRY(take_differences(trial));
    TRY(step_in_both(trial));
    judge_noise(trial);
    const struct trial_findings *found = trial->found;
    if (!trial->singles || found->noisy_group || found->singles != SINGLES_AS_CLAIMED)
        return STATUS_OK;
    const bool at_ends = found->variation == VARIES_BY_CALLS && found->varying_tier == TIER_F32;
    return at_ends ? try_a_long_call(trial) : try_singles(trial);
}

status try_arithmetic(struct lane *lane, void *context, orch_error *error)
{
    const struct rehearsal *rehearsal = context;
    const struct system *system = lane->system;
    const size_t count = (size_t)grid_cells(&system->grid) * (size_t)system->components[VIEW_STATE];
    double *arrays = calloc(TRIAL_ARRAYS * count, sizeof *arrays);
    if (!arrays)
        return OUT_OF_MEMORY(error);
    rehearsal->lanes[0].tier = TIER_F64;
    rehearsal->lanes[1].tier = TIER_F32;
    struct arithmetic_trial trial = {
        .system = system,
        .doubles = &rehearsal->lanes[0],
        .singles = system->description.tiers >> TIER_F32 & 1 ? &rehearsal->lanes[1] : NULL,
        .found = rehearsal->found,
        .step = MIN(FIRST_STEPS, rehearsal->run_steps - 1),
        .last_step = MIN(MOST_STEPS, rehearsal->run_steps),
        .stride = 1,
        .count = count,
        .start = arrays,
        .end = arrays + count,
        .single_end = arrays + 2 * count,
        .fourth = arrays + 3 * count,
        .sixth = arrays + 4 * count,
        .staged = arrays + 5 * count,
        .error = error,
    };
    const status result = try_both(&trial);
    free(arrays);
    return result;
}
