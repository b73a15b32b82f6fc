/* `orchestrate plan`. */
#include <math.h>
#include <stdlib.h>

#include "orchestrator/plan/describe.h"
#include "orchestrator/plan/memory.h"
#include "orchestrator/report/phrases.h"
#include "orchestrator/share/describe.h"
#include "support/common.h"
#include "support/json.h"

/* The first entry that has the lane's device, since a card may be named twice. */
static int device_index(const struct plan *plan, int lane)
{
    int index = 0;
    while (strcmp(plan->casting.lanes[index].device.id, plan_cast(plan, lane)->device.id) != 0)
        index++;
    return index;
}

/* Adds each lane's rate. The run takes as long as the busiest device that follows the
 * trajectory. */
static status add_rates(struct plan *plan, json_t *json, struct error *error)
{
    const double cell_steps =
        (double)grid_cells(&plan->flow_case.problem.grid) * (double)plan->flow_case.steps;
    double busy[MAX_LANES] = {0}, longest = 0;
    for (int lane = 0; lane < plan->lane_count; lane++) {
        double rate;
        TRY(plan_rate(plan, lane, &rate, error));
        json_object_set_new(json_array_get(json_object_get(json, "lanes"), (size_t)lane), "mlups",
                            json_figure(1e-6 * rate));
        double *seconds = &busy[device_index(plan, lane)];
        *seconds += lane < plan->moving ? cell_steps / rate : 0;
        longest = MAX(longest, *seconds);
    }
    json_object_set_new(json, "rates",
                        json_string(plan->rates.estimate ? "estimated" : "measured"));
    json_object_set_new(json, "expected_seconds", json_figure(longest));
    return STATUS_OK;
}

static json_t *memory_json(const struct plan *plan)
{
    struct role_memory sum = {0};
    for (int lane = 0; lane < plan->lane_count; lane++) {
        const struct role_memory memory = lane_memory(plan, lane);
        sum.solver += memory.solver;
        sum.windows += memory.windows;
        sum.buffers += memory.buffers;
        sum.total += memory.total;
    }
    for (int index = 0; index < plan->sharing.slab_count; index++) {
        const struct slab_offer *slab = sharing_slab(&plan->sharing, index);
        sum.solver += sharing_slab_bytes(plan, &slab->device, slab->planes);
        sum.total += sharing_slab_bytes(plan, &slab->device, slab->planes);
    }
    const double snapshots = plan_keeps_snapshots(plan) ? 2 * snapshot_bytes(plan) : 0;
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "lanes_bytes", (json_int_t)sum.solver,
                     "windows_bytes", (json_int_t)sum.windows, "buffers_bytes",
                     (json_int_t)sum.buffers, "total_bytes", (json_int_t)sum.total,
                     "snapshots_bytes", (json_int_t)snapshots, "snapshot_budget_bytes",
                     (json_int_t)MIN(plan->snapshot_budget, 0x1p62));
}

static void describe_case(const json_t *json, struct text *text)
{
    static const struct {
        const char *key, *label;
    } figures[] = {{"dx", "dx"},     {"dt", "dt"},       {"tau", "tau"},
                   {"mach", "Mach"}, {"courant", "CFL"}, {"reynolds", "Re"}};
    phrase_case(json, text);
    text_add(text, "\n");
    for (int index = 0; index < COUNT_OF(figures); index++)
        if (!isnan(json_figure_at(json, figures[index].key)))
            text_add(text, "  %s %.5g", figures[index].label,
                     json_figure_at(json, figures[index].key));
    text_add(text, "\n");
}

static void describe_windows(const json_t *validation, struct text *text)
{
    text_add(text, "Windows   %.0f steps, ", json_figure_at(validation, "window"));
    if (isnan(json_figure_at(validation, "every")))
        text_add(text, "as often as the validator keeps up, ");
    else
        text_add(text, "every %.0f, ", json_figure_at(validation, "every"));
    if (json_figure_at(validation, "tiles") > 1)
        text_add(text, "each on one of %.0f tiles of %s cells", json_figure_at(validation, "tiles"),
                 phrase_size(json_at(validation, "tile")).text);
    else
        text_add(text, "on the whole domain");
    text_add(text, "; tolerance %g\n", json_figure_at(validation, "tolerance"));
}

static void describe_memory(const json_t *memory, struct text *text)
{
    text_add(text, "Memory    %s: %s for the lanes, %s for windows, %s for buffers\n",
             format_bytes(json_figure_at(memory, "total_bytes")).text,
             format_bytes(json_figure_at(memory, "lanes_bytes")).text,
             format_bytes(json_figure_at(memory, "windows_bytes")).text,
             format_bytes(json_figure_at(memory, "buffers_bytes")).text);
    if (json_figure_at(memory, "snapshots_bytes") > 0)
        text_add(text,
                 "          and in a long run %s of snapshots, on the host up to %s and on disk "
                 "beyond\n",
                 format_bytes(json_figure_at(memory, "snapshots_bytes")).text,
                 format_bytes(json_figure_at(memory, "snapshot_budget_bytes")).text);
}

static status plan_and_describe(struct plan *plan, struct command *command)
{
    json_t *json = command->json;
    struct text *text = &command->text, advice = {0};
    TRY(plan_read(plan, command));
    TRY(plan_place(plan, command, NULL));
    if (plan_only_serves(plan))
        return STATUS_OK;
    plan_add_json(plan, json);
    TRY(add_rates(plan, json, &command->error));
    if (plan->policy.mode == MODE_SHARE)
        sharing_add_json(plan, json);
    if (plan_has_validator(plan))
        json_object_set_new(json, "validation", plan_validation_json(plan));
    json_object_set_new(json, "memory", memory_json(plan));
    TRY(plan_tier_advice(plan, &advice, &command->error));
    json_object_set_new(json, "advice", json_text(advice.characters));
    text_free(&advice);

    describe_case(json, text);
    survey_describe(&plan->survey, text);
    text_add(text, "\n");
    phrase_lanes(json, text);
    text_add(text, "\n");
    if (plan_has_validator(plan))
        describe_windows(json_at(json, "validation"), text);
    describe_memory(json_at(json, "memory"), text);
    text_add(text, "Time      about %s, %s\n",
             format_duration(json_figure_at(json, "expected_seconds")).text,
             plan->rates.estimate ? "estimated from the machine file" : "from a few timed steps");
    phrase_paragraph(json_text_at(json, "advice"), 0, text);
    return STATUS_OK;
}

status command_plan(struct command *command)
{
    struct plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return OUT_OF_MEMORY(&command->error);
    const status result = plan_and_describe(plan, command);
    plan_free(plan, command, result);
    free(plan);
    return result;
}
