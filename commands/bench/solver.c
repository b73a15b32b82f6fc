/* `orchestrate bench solver`: a case's rate in each tier, against what the device's memory
 * allows. */
#include <math.h>
#include <stdlib.h>

#include "commands/bench/solver_rounds.h"
#include "commands/hardware/hardware.h"
#include "commands/models.h"
#include "support/json.h"

static const double usable_memory = 0.8;

struct solver_bench {
    struct run_case run_case;
    const struct flow_case *flow_case;
    bool tiers[TIER_COUNT];
    json_t *rows;
};

struct figure {
    double median, spread; /* (largest - smallest) / median */
};

/* Of scale * above / below, round by round. NULL stands for ones. */
static struct figure ratio(double scale, const double *above, const double *below)
{
    double sorted[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const double value = scale * (above ? above[round] : 1) / (below ? below[round] : 1);
        int place = round;
        for (; place > 0 && sorted[place - 1] > value; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    const double median = sorted[ROUNDS / 2];
    return (struct figure){median, (sorted[ROUNDS - 1] - sorted[0]) / median};
}

/* Into the row as `key` and `key`_spread, and into the table as a column. */
static void show(struct command *command, json_t *row, const char *key, struct figure figure,
                 double scale, const char *unit)
{
    char text[64];
    snprintf(text, sizeof text, "%s_spread", key);
    json_object_set_new(row, key, json_figure(figure.median));
    json_object_set_new(row, text, json_figure(figure.spread));
    if (isfinite(figure.median))
        snprintf(text, sizeof text, "%.1f%s (%.0f%%)", scale * figure.median, unit,
                 100 * figure.spread);
    else
        snprintf(text, sizeof text, "-");
    text_add(&command->text, " %15s", text);
}

/* `f64` is NULL unless that tier ran in the same rounds. */
static void show_tier(struct command *command, const struct solver_bench *bench,
                      const struct machine_device *device, orch_tier tier,
                      const struct tier_rounds *rounds, const struct tier_rounds *f64)
{
    const struct problem *problem = &bench->flow_case->problem;
    const double cells = (double)grid_cells(&problem->grid);
    const double moved =
        problem->solver->step_work(problem, tier).values_moved * (double)tier_packed_bytes(tier);
    json_t *row = json_pack("{s:s, s:o, s:i, s:s, s:f, s:f}", "device", device->id, "name",
                            json_text(device->name), "threads", device->threads, "tier",
                            tier_name(tier), "bytes_moved_per_cell", moved, "memory_per_cell",
                            rounds_solver_bytes(problem, tier, &device->capabilities) / cells);
    json_array_append_new(bench->rows, row);

    double gbs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        gbs[round] = 1e-9 * moved * cells / rounds->step_seconds[round];
    text_add(&command->text, "  %-11s", tier_name(tier));
    show(command, row, "mlups", ratio(1e-6 * cells, NULL, rounds->step_seconds), 1, "");
    show(command, row, "bandwidth_gbs", ratio(1, rounds->bandwidth_gbs, NULL), 1, "");
    show(command, row, "bandwidth_share", ratio(1, gbs, rounds->bandwidth_gbs), 100, "%");
    show(command, row, "share_of_f64",
         ratio(f64 ? 1 : NAN, f64 ? f64->step_seconds : NULL, rounds->step_seconds), 100, "%");
    if (problem->solver->reach(problem) == REACH_EVERYWHERE)
        show(command, row, "poisson_solves",
             ratio(1, rounds->step_seconds, rounds->poisson_seconds), 1, "");
    text_add(&command->text, "\n");
}

/* Moves from `waiting` into the request as many tiers as fit in memory together. One that cannot
 * run at all is dropped, with the reason in `why`. Returns whether it found any. */
static bool take_tiers(const struct machine_device *device, bool waiting[TIER_COUNT],
                       struct rounds_request *request, orch_error *why)
{
    const double room = usable_memory * fmin(device->memory_free_bytes, device->memory_bytes);
    double taken = 0;
    for (orch_tier tier = 0; tier < TIER_COUNT; tier++) {
        request->tiers[tier] = false;
        if (!waiting[tier])
            continue;
        if (!solver_has_tier(request->problem->solver, tier)) {
            error_set(why, "the solver \"%s\" has no tier %s", request->problem->solver->name,
                      tier_name(tier));
            continue;
        }
        const double bytes = rounds_solver_bytes(request->problem, tier, &device->capabilities);
        const double needed = bytes + rounds_sweep_bytes(bytes);
        if (device_figures(device, tier)->ok && taken + needed <= room) {
            request->tiers[tier] = true;
            taken += bytes;
        } else if (!device_figures(device, tier)->ok) {
            error_set(why, "%s cannot run %s: %s", device->id, tier_name(tier),
                      *device->unusable ? device->unusable : device_figures(device, tier)->reason);
        } else if (needed > room) {
            error_set(why, "timing %s takes %s, and %s has %s to spare: use fewer domain.cells",
                      tier_name(tier), format_bytes(needed).text, device->id,
                      format_bytes(room).text);
        } else {
            continue;
        }
        waiting[tier] = false;
        if (!request->tiers[tier])
            orch_warn(request->warnings, "%s", why->message);
    }
    return taken > 0;
}

static status bench_device(struct command *command, const struct solver_bench *bench,
                           const struct machine_device *device)
{
    const struct problem *problem = &bench->flow_case->problem;
    text_add(&command->text, "\n%s, %s", device->id, device->name);
    if (device->capabilities.is_host)
        text_add(&command->text, ", %d thread%s", device->threads, device->threads == 1 ? "" : "s");
    text_add(&command->text, "\n  %-11s %15s %15s %15s %15s%s\n", "tier", "MLUPS", "memory, GB/s",
             "share of that", "of f64's rate",
             problem->solver->reach(problem) == REACH_EVERYWHERE ? "  Poisson solves" : "");

    struct rounds_request request = {.problem = problem,
                                     .device = device->id,
                                     .threads = device->threads,
                                     .warnings = &command->request.warnings};
    bool waiting[TIER_COUNT], any = false;
    memcpy(waiting, bench->tiers, sizeof waiting);
    orch_error why = {""};
    for (; take_tiers(device, waiting, &request, &why); any = true) {
        struct tier_rounds rounds[TIER_COUNT];
        TRY(solver_rounds(&request, rounds, &command->error));
        for (orch_tier tier = 0; tier < TIER_COUNT; tier++)
            if (request.tiers[tier])
                show_tier(command, bench, device, tier, &rounds[tier],
                          request.tiers[TIER_F64] ? &rounds[TIER_F64] : NULL);
    }
    return any ? STATUS_OK : FAIL(&command->error, STATUS_BAD_INPUT, "%s", why.message);
}

/* The working card with the most bandwidth, or else the CPU, which is listed last. */
static const struct machine_device *best_device(const struct machine *machine)
{
    const struct machine_device *best = NULL;
    for (int index = 0; index < machine->count; index++) {
        const struct machine_device *device = &machine->devices[index];
        if (!device->capabilities.is_host && device->tiers[TIER_F32].ok &&
            (!best || device->bandwidth_gbs > best->bandwidth_gbs))
            best = device;
    }
    return best ? best : &machine->devices[machine->count - 1];
}

static status bench_machine(struct command *command, const struct machine *machine,
                            const void *context)
{
    const struct solver_bench *bench = context;
    const struct problem *problem = &bench->flow_case->problem;
    const json_int_t cells = grid_cells(&problem->grid);
    json_object_update_new(command->json,
                           json_pack("{s:s, s:I, s:i, s:O}", "solver", problem->solver->name,
                                     "cells", cells, "rounds", ROUNDS, "rates", bench->rows));
    text_add(&command->text,
             "%s: %s, %lld cells. Medians of %d alternating runs, with their spread.\n",
             bench->run_case.name, problem->solver->name, (long long)cells, ROUNDS);
    if (!command->request.options.devices)
        return bench_device(command, bench, best_device(machine));

    struct list_name name;
    for (const char *list = command->request.options.devices; next_name(&list, &name);) {
        struct machine_device device;
        TRY(machine_find(machine, name.text, &device, &command->error));
        TRY(bench_device(command, bench, &device));
    }
    return STATUS_OK;
}

static status read_options(const orch_options *options, bool tiers[TIER_COUNT], orch_error *error)
{
    if (options->machine)
        return FAIL(error, STATUS_BAD_INPUT,
                    "bench solver times this machine; `plan --machine` estimates for another");
    for (int index = 0; index < options->override_count; index++)
        if (!case_owns_override(options->overrides[index]))
            return FAIL(error, STATUS_BAD_INPUT, "--set %s: bench solver takes only a case's keys",
                        options->overrides[index]);
    for (orch_tier tier = 0; tier < TIER_COUNT; tier++)
        tiers[tier] = !options->tiers || !*options->tiers;
    struct list_name name;
    for (const char *list = options->tiers; next_name(&list, &name);) {
        orch_tier tier;
        if (!tier_from_name(name.text, &tier))
            return FAIL(error, STATUS_BAD_INPUT,
                        "--tiers: there is no tier \"%s\"; choose from " TIER_CHOICES, name.text);
        tiers[tier] = true;
    }
    return STATUS_OK;
}

status command_bench_solver(struct command *command)
{
    const orch_options *options = &command->request.options;
    struct solver_bench bench = {0};
    TRY(read_options(options, bench.tiers, &command->error));
    status result = read_flow_case(
        (struct case_source){command->request.case_path, options->case_text, options->overrides,
                             options->override_count},
        &bench.run_case, &bench.flow_case, &command->request.warnings, &command->error);
    if (result == STATUS_OK && !(bench.rows = json_array()))
        result = OUT_OF_MEMORY(&command->error);
    if (result == STATUS_OK)
        result = hardware_show(command, AS_OPTIONS_SAY, bench_machine, &bench);
    json_decref(bench.rows);
    case_free(&bench.run_case);
    return result;
}
