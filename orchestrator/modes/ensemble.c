/* Ensemble mode: members run the case with different last-bit noise, and their spread gives the
 * significant digits. The first two also show how a difference grows. */
#include <math.h>
#include <stdlib.h>

#include "orchestrator/modes/modes.h"
#include "orchestrator/modes/monitor.h"
#include "orchestrator/modes/outcomes.h"
#include "orchestrator/modes/significance.h"
#include "support/common.h"
#include "support/json.h"

static status begin(struct run *run)
{
    struct monitor *monitor = run->mode_state = calloc(1, sizeof *monitor);
    return monitor ? monitor_open(monitor, run) : OUT_OF_MEMORY(run->error);
}

static void end(struct run *run)
{
    monitor_close(run->mode_state);
    free(run->mode_state);
}

static status after_leg(struct run *run, bool settle)
{
    struct comparison comparison;
    if (!monitor_is_due(run->mode_state, run, settle))
        return STATUS_OK;
    TRY(monitor_measure(run->mode_state, run, &comparison));
    return monitor_record(run->mode_state, run, &comparison);
}

static json_t *save(const struct run *run)
{
    return monitor_save(run->mode_state);
}

static status restore(struct run *run, const json_t *saved)
{
    return monitor_restore(run->mode_state, run, saved);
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

static double digits_of(const struct run *run, double squares, double mean_squared)
{
    const int members = run->plan.lane_count;
    const double most = monitor_most_digits(run->mode_state);
    if (squares <= 0)
        return most;
    const double digits =
        significant_digits(sqrt(squares / (members - 1) / fabs(mean_squared)), members);
    return MAX(MIN(digits, most), 0);
}

static void add_result_digits(const struct run *run, json_t *noise)
{
    json_t *members = json_array(), *digits = json_object(), *spreads = json_object();
    for (int member = 0; member < run->plan.lane_count; member++)
        json_array_append_new(members,
                              recorder_results(run->lanes[member].recorder, &run->plan.survey));

    struct outcome outcome;
    for (int index = 0; outcome_at(json_array_get(members, 0), index, &outcome); index++) {
        struct spread spread = {0};
        json_t *values = json_array();
        for (int member = 0; member < run->plan.lane_count; member++) {
            const double value =
                json_figure_at(json_array_get(members, (size_t)member), outcome.path);
            spread_add(&spread, value, member);
            json_array_append_new(values, json_figure(value));
        }
        if (!isnan(spread.mean)) {
            json_object_set_new(
                digits, outcome.path,
                json_figure(digits_of(run, spread.squares, spread.mean * spread.mean)));
            json_object_set(spreads, outcome.path, values);
        }
        json_decref(values);
    }
    json_object_set_new(noise, "result_digits", digits);
    json_object_set_new(noise, "result_samples", spreads);
    json_decref(members);
}

/* The spread of every value in a chunk of the flow. */
struct field_spread {
    struct region region;
    int member;
    enum tier tier;
    struct spread *values;
};

static status add_values(void *context, const struct chunk *chunk, void *values,
                         struct error *error)
{
    (void)error;
    const struct field_spread *field = context;
    for (int index = 0; index < chunk->values; index++)
        spread_add(&field->values[chunk->first_value + index],
                   tier_get(field->tier, values, (size_t)index), field->member);
    return STATUS_OK;
}

static status add_member(struct lane *lane, void *context, struct error *error)
{
    struct field_spread *field = context;
    field->member = lane->index;
    field->tier = lane->tier;
    return lane_read(lane, VIEW_FLOW, &field->region, add_values, field, error);
}

/* Sums over the cells, for velocity and for pressure. */
struct field_sums {
    double squares[2], mean_squared[2];
};

static status sum_fields(struct run *run, struct chunk chunk, struct spread *values,
                         struct field_sums *sums)
{
    for (; chunk.rows; chunk_next(&chunk)) {
        struct field_spread field = {.region = chunk.region, .values = values};
        memset(values, 0, (size_t)chunk.values * sizeof *values);
        for (int member = 0; member < run->plan.lane_count; member++)
            TRY(lane_call(&run->lanes[member], add_member, &field, run->error));
        for (int index = 0; index < chunk.values; index++) {
            const bool pressure = index / chunk.region.size[0] % FLOW_FIELD_COUNT == FIELD_PRESSURE;
            sums->squares[pressure] += values[index].squares;
            sums->mean_squared[pressure] += values[index].mean * values[index].mean;
        }
    }
    return STATUS_OK;
}

static status add_field_digits(struct run *run, json_t *noise)
{
    const struct region domain = grid_region(&run->plan.flow_case.problem.grid);
    const struct chunk first =
        chunk_first(&domain, FLOW_FIELD_COUNT, (struct chunk_limit){1 << 18, 1 << 18});
    struct spread *values = malloc((size_t)first.values * sizeof *values);
    struct field_sums sums = {0};
    const status result =
        values ? sum_fields(run, first, values, &sums) : OUT_OF_MEMORY(run->error);
    free(values);
    TRY(result);

    /* Each member's pressure is taken about its own mean. */
    const double cells = (double)run->plan.survey.fluid_cells;
    struct spread level = {0};
    for (int member = 0; member < run->plan.lane_count; member++)
        spread_add(&level,
                   recorder_summary(run->lanes[member].recorder).totals.sum[FIELD_PRESSURE] / cells,
                   member);
    sums.squares[1] -= cells * level.squares;
    sums.mean_squared[1] -= cells * level.mean * level.mean;

    json_object_set_new(
        noise, "digits",
        json_pack("{s:o, s:o}", "velocity",
                  json_figure(digits_of(run, sums.squares[0], sums.mean_squared[0])), "pressure",
                  json_figure(digits_of(run, sums.squares[1], sums.mean_squared[1]))));
    return STATUS_OK;
}

static status report(struct run *run, bool complete)
{
    const struct monitor *monitor = run->mode_state;
    if (!complete || !monitor_has_evidence(monitor))
        return STATUS_OK;
    json_t *noise = monitor_json(monitor, run);
    json_object_set_new(run->command->json, "noise", noise);
    json_object_update_new(noise, json_pack("{s:[s], s:i, s:I, s:f, s:f}", "differs", "noise",
                                            "members", run->plan.lane_count, "seed",
                                            (json_int_t)run->command->options.seed, "probability",
                                            SIGNIFICANCE_PROBABILITY, "confidence",
                                            SIGNIFICANCE_CONFIDENCE));
    if (monitor->since == 0)
        add_result_digits(run, noise);
    return add_field_digits(run, noise);
}

const struct mode_ops ensemble_mode = {
    .begin = begin,
    .end = end,
    .after_leg = after_leg,
    .save = save,
    .restore = restore,
    .report = report,
};
