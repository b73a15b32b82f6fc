/* `orchestrate bench gemm`: the rate and the error of each precision on each device. */
#include <math.h>
#include <stdio.h>

#include "commands/audit/sweep.h"
#include "support/json.h"

struct benchmark {
    struct command *command;
    json_t *rows;
    struct sweep host[GEMM_FP32 + 1]; /* to compare cards with; no sizes until it is measured */
};

static status measure_host(struct workbench *bench, void *context, orch_error *error)
{
    struct benchmark *benchmark = context;
    struct sweep wide, single;
    TRY(sweep_measure(bench, GEMM_FP64, &wide, error));
    TRY(sweep_measure(bench, GEMM_FP32, &single, error));
    benchmark->host[GEMM_FP64] = wide;
    benchmark->host[GEMM_FP32] = single;
    return STATUS_OK;
}

static double gflops(const struct sweep *sweep, int index)
{
    return 2e-9 * pow(sweep_size(index), 3) / sweep->seconds[index][RESIDENT];
}

static json_t *sizes_json(const struct sweep *sweep, bool is_card)
{
    json_t *sizes = json_array();
    for (int index = 0; index < sweep->count; index++)
        json_array_append_new(
            sizes, json_pack("{si so so}", "size", sweep_size(index), "seconds",
                             json_figure(sweep->seconds[index][RESIDENT]), "seconds_with_copies",
                             json_figure(is_card ? sweep->seconds[index][WITH_COPIES] : NAN)));
    return sizes;
}

static struct short_text crossover_text(double size, const struct sweep *sweep)
{
    struct short_text shown = {"never"};
    if (isnan(size))
        snprintf(shown.text, sizeof shown.text, "over %d", sweep_size(sweep->count - 1));
    else if (size > 0)
        snprintf(shown.text, sizeof shown.text, "%.0f", size);
    return shown;
}

static void report(struct benchmark *benchmark, const struct device *device,
                   enum gemm_precision precision, const struct sweep *sweep)
{
    int best = 0;
    for (int index = 1; index < sweep->count; index++)
        best = gflops(sweep, index) > gflops(sweep, best) ? index : best;
    struct text *text = &benchmark->command->text;
    text_add(text, "  %s %-9s %10.1f %8d %9.1e", gemm_precision_name(precision),
             sweep->emulated ? "emulated" : "", gflops(sweep, best), sweep_size(best),
             sweep->error);

    /* A host has nothing to gain from a shorter format, so it would use FP32. */
    const struct sweep *host = &benchmark->host[precision == GEMM_FP64 ? GEMM_FP64 : GEMM_FP32];
    const bool is_card = !device->capabilities.is_host;
    double crossovers[PLACEMENT_COUNT] = {NAN, NAN};
    for (int placement = 0; placement < PLACEMENT_COUNT && is_card && host->count; placement++) {
        crossovers[placement] = sweep_crossover(sweep, host, (enum placement)placement);
        text_add(text, " %*s", placement == RESIDENT ? 18 : 12,
                 crossover_text(crossovers[placement], sweep).text);
    }
    text_add(text, "\n");

    // clang-format off
    json_array_append_new(benchmark->rows, json_pack("{ss ss sb so si so so so so}",
        "device", device->id,
        "precision", gemm_precision_name(precision),
        "emulated", sweep->emulated,
        "gflops", json_figure(gflops(sweep, best)),
        "size", sweep_size(best),
        "error", json_figure(sweep->error),
        "host_faster_below", json_figure(crossovers[RESIDENT]),
        "host_faster_below_with_copies", json_figure(crossovers[WITH_COPIES]),
        "sizes", sizes_json(sweep, is_card)));
    // clang-format on
}

static status measure_device(struct workbench *bench, void *context, orch_error *error)
{
    struct benchmark *benchmark = context;
    struct text *text = &benchmark->command->text;
    const struct device *device = bench->device;
    text_add(text, "%s%s, %s\n  %-14s %10s %8s %9s%s\n", text->length ? "\n" : "", device->id,
             device->name, "precision", "GFLOP/s", "at size", "error",
             device->capabilities.is_host ? "" : "  host faster below  with copies");
    for (enum gemm_precision precision = 0; precision < GEMM_PRECISION_COUNT; precision++) {
        struct sweep sweep;
        TRY(sweep_measure(bench, precision, &sweep, error));
        report(benchmark, device, precision, &sweep);
    }
    return STATUS_OK;
}

status command_bench_gemm(struct command *command)
{
    struct benchmark benchmark = {.command = command, .rows = json_array()};
    if (json_object_set_new(command->json, "gemm", benchmark.rows) != 0)
        return OUT_OF_MEMORY(&command->error);
    struct inventory chosen;
    TRY(workbench_choose(command, &chosen));

    bool any_card = false;
    for (int i = 0; i < chosen.count; i++)
        any_card |= !chosen.devices[i].capabilities.is_host;
    orch_error error;
    if (any_card && workbench_run("cpu", command->request.options.threads, measure_host, &benchmark,
                                  &error) != STATUS_OK)
        orch_warn(&command->request.warnings, "the cards are not compared with the host: %s",
                  error.message);
    return workbench_run_on_each(command, &chosen, measure_device, &benchmark);
}
