/* Ensemble mode: members run the case with different last-bit noise, and their spread gives the
 * significant digits. The first two also show how a difference grows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/checks/noise.h"
#include "orchestrator/checks/significance.h"
#include "orchestrator/lanes/recording.h"
#include "orchestrator/lanes/views.h"

static status after_leg(struct check *check, const struct moment *now, struct decision *decision,
                        orch_error *error)
{
    (void)decision;
    struct monitor *monitor = (struct monitor *)check;
    struct comparison comparison;
    if (monitor_is_due(monitor, now)) {
        TRY(monitor_measure(monitor, &comparison, error));
        TRY(monitor_record(monitor, now->step, &comparison, error));
    }
    return noise_follow(monitor, now, error);
}

/* Welford's running mean and sum of squared deviations. */
struct spread {
    double mean, squares;
};

static void spread_add(struct spread *spread, double value, int earlier)
{
    const double offset = value - spread->mean;
    spread->mean += offset / (earlier + 1);
    spread->squares += offset * (value - spread->mean);
}

static double digits_of(const struct check *check, double squares, double mean_squared)
{
    const int members = check->plan->lane_count;
    const double most = monitor_most_digits((const struct monitor *)check);
    if (squares <= 0)
        return most;
    const double digits =
        significant_digits(sqrt(squares / (members - 1) / fabs(mean_squared)), members);
    return MAX(MIN(digits, most), 0);
}

static status find_result_digits(const struct check *check, orch_results *results,
                                 struct noise_findings *noise, orch_error *error)
{
    const int members = noise->members;
    noise->samples = calloc((size_t)results->count * (size_t)members + 1, sizeof *noise->samples);
    if (!noise->samples)
        return OUT_OF_MEMORY(error);
    for (int member = 0; member < members; member++) {
        orch_results own = {0};
        lane_results(&check->lanes[member], &own);
        for (int index = 0; index < results->count; index++) {
            const struct result *entry = &results->entries[index];
            const struct result *found =
                entry->traits.compared ? results_find(&own, entry->path, index) : NULL;
            noise->samples[index * members + member] = found ? found->number : NAN;
        }
        results_free(&own);
    }
    for (int index = 0; index < results->count; index++) {
        struct spread spread = {0};
        for (int member = 0; member < members; member++)
            spread_add(&spread, noise->samples[index * members + member], member);
        /* Noise that moves nothing, as in a value that has underflowed, measures nothing. */
        if (isfinite(spread.mean) && (spread.squares > 0 || spread.mean == 0))
            results->entries[index].real_digits =
                digits_of(check, spread.squares, spread.mean * spread.mean);
    }
    noise->has_result_digits = true;
    return STATUS_OK;
}

/* The spread of the fields over the members, a chunk at a time. */
struct field_spread {
    const struct system *system;
    struct chunk chunk;
    struct spread *values; /* of the chunk */
    const struct lane *member;
    double squares[ORCH_MAX_GROUPS], mean_squared[ORCH_MAX_GROUPS]; /* summed over the cells */
    double sums[ORCH_MAX_MEMBERS][ORCH_MAX_GROUPS];                 /* likewise */
};

static status add_values(void *context, const struct chunk *chunk, void *values, orch_error *error)
{
    (void)error;
    const struct field_spread *fields = context;
    for (int index = 0; index < chunk->values; index++)
        spread_add(&fields->values[chunk->first_value + index],
                   tier_get(fields->member->tier, values, (size_t)index), fields->member->index);
    return STATUS_OK;
}

static status add_member(struct lane *lane, void *context, orch_error *error)
{
    struct field_spread *fields = context;
    fields->member = lane;
    TRY(lane_sum_fields(lane, &fields->chunk.region, fields->sums[lane->index], error));
    return lane_read(lane, VIEW_FIELDS, &fields->chunk.region, add_values, fields, error);
}

static status sum_fields(const struct check *check, struct field_spread *fields, orch_error *error)
{
    for (struct chunk *chunk = &fields->chunk; chunk->rows; chunk_next(chunk)) {
        memset(fields->values, 0, (size_t)chunk->values * sizeof *fields->values);
        for (int member = 0; member < check->plan->lane_count; member++)
            TRY(lane_call(&check->lanes[member], add_member, fields, error));
        for (int line = 0, index = 0; line < chunk->lines; line++) {
            const int field =
                system_quantity(fields->system, VIEW_FIELDS, line % chunk->components);
            for (int x = 0; x < chunk->region.size[0]; x++, index++) {
                fields->squares[field] += fields->values[index].squares;
                fields->mean_squared[field] +=
                    fields->values[index].mean * fields->values[index].mean;
            }
        }
    }
    return STATUS_OK;
}

static double field_digits(const struct check *check, const struct field_spread *fields, int index)
{
    const orch_field *field = &fields->system->fields[index];
    const double values = (double)fields->system->description.active_cells * field->components;
    struct spread level = {0};
    for (int member = 0; field->about_mean && member < check->plan->lane_count; member++)
        spread_add(&level, fields->sums[member][index] / values, member);
    if (!field->about_mean && fields->squares[index] == 0 && fields->mean_squared[index] > 0)
        return 0;
    return digits_of(check, fields->squares[index] - values * level.squares,
                     fields->mean_squared[index] - values * level.mean * level.mean);
}

/* The members' RMS deviation in a field, as an error of the state. */
static double field_error(const struct check *check, const struct field_spread *fields, int index)
{
    const orch_field *field = &fields->system->fields[index];
    const double values = (double)fields->system->description.active_cells * field->components;
    double scales[ORCH_MAX_GROUPS];
    monitor_scales((const struct monitor *)check, scales);
    const double variance = fields->squares[index] / values / (check->plan->lane_count - 1);
    return field->about_mean || fields->system->groups[field->group].derived
               ? 0
               : relative_error(sqrt(variance) * field->to_group, scales[field->group]);
}

static status find_field_digits(const struct check *check, struct noise_findings *noise,
                                orch_error *error)
{
    const struct system *system = check_system(check);
    const orch_region domain = grid_region(&system->grid);
    struct field_spread *fields = calloc(1, sizeof *fields);
    if (!fields)
        return OUT_OF_MEMORY(error);
    fields->system = system;
    fields->chunk = chunk_first(&domain, system->components[VIEW_FIELDS],
                                (struct chunk_limit){1 << 18, 1 << 18});
    fields->values = malloc((size_t)fields->chunk.values * sizeof *fields->values);
    const status result = fields->values ? sum_fields(check, fields, error) : OUT_OF_MEMORY(error);
    for (int field = 0; result == STATUS_OK && field < system->field_count; field++) {
        noise->digits[field] = field_digits(check, fields, field);
        noise->error = MAX(noise->error, field_error(check, fields, field));
    }
    free(fields->values);
    free(fields);
    return result;
}

/* The first member's time averages against the mean of all the others'. */
static status compare_averages(const struct check *check, orch_results *results,
                               struct noise_findings *noise, orch_error *error)
{
    const double others = noise->members - 1;
    orch_results pooled = {0};
    lane_results(&check->lanes[1], &pooled);
    for (int member = 2; member < noise->members; member++) {
        orch_results own = {0};
        lane_results(&check->lanes[member], &own);
        for (int index = 0; index < MIN(own.count, pooled.count); index++) {
            orch_result *sum = &pooled.entries[index].traits;
            sum->mean += own.entries[index].traits.mean;
            sum->standard_error =
                hypot(sum->standard_error, own.entries[index].traits.standard_error);
        }
        results_free(&own);
    }
    for (struct result *entry = pooled.entries; entry < pooled.entries + pooled.count; entry++) {
        entry->traits.mean /= others;
        entry->traits.standard_error /= others;
    }
    const status result =
        agreement_of_averages(&(struct two_results){results, &pooled, NO_AXIS}, noise, error);
    results_free(&pooled);
    return result;
}

/* The first member may lie near the finer lane by luck, so a bound also covers the others. */
static void widen_bounds(orch_results *results, const struct noise_findings *noise)
{
    for (int index = 0; index < results->count; index++) {
        struct result *entry = &results->entries[index];
        double *bound = &entry->uncertainty.rounding;
        for (int member = 1; !isnan(*bound) && member < noise->members; member++)
            *bound =
                fmax(*bound, fabs(noise->samples[index * noise->members + member] - entry->number));
    }
}

static status conclude(struct check *check, int64_t step, bool complete, orch_results *results,
                       struct findings *findings, orch_error *error)
{
    (void)step;
    struct monitor *monitor = (struct monitor *)check;
    if (!complete || !monitor_has_evidence(monitor))
        return STATUS_OK;
    struct noise_findings *noise = &findings->noise;
    *noise = noise_findings_of(monitor);
    noise->members = check->plan->lane_count;
    noise->seed = check->lanes[0].seed;
    noise->probability = SIGNIFICANCE_PROBABILITY;
    noise->confidence = SIGNIFICANCE_CONFIDENCE;
    if (noise->since_step == 0)
        TRY(find_result_digits(check, results, noise, error));
    TRY(find_field_digits(check, noise, error));
    TRY(noise_conclude(monitor, results, noise, error));
    if (noise->samples)
        widen_bounds(results, noise);
    return noise->verdict == NOISE_CHAOTIC ? compare_averages(check, results, noise, error)
                                           : STATUS_OK;
}

const struct check_ops ensemble_check = {
    .bytes = sizeof(struct monitor),
    .begin = monitor_begin,
    .end = monitor_end,
    .after_leg = after_leg,
    .save = monitor_save,
    .restore = monitor_restore,
    .conclude = conclude,
};
