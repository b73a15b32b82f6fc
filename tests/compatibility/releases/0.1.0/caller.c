/* A user's program of this release: it calls each function, and sets each option. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "orchestrate.h"

#define CAVITY "in/cases/cavity.cfg"

/* They end where memory does, so a library that reads its own, longer struct crashes. */
static orch_options *fresh_options(void)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0)
        abort();
    orch_options *options = (orch_options *)(pages + page) - 1;
    *options = (orch_options)ORCH_OPTIONS_INIT;
    return options;
}

/* Prints the values at the paths, which spaces part, and frees the report. */
static void show(const char *name, orch_status status, orch_report **report, const char *paths)
{
    printf("%s: status %d, json %d, text %d, error %d, continuation %d\n", name, status,
           *orch_report_json(*report) == '{', *orch_report_text(*report) != 0,
           *orch_report_error(*report) != 0, orch_report_continuation(*report) != NULL);
    char path[96];
    for (int length; sscanf(paths, "%95s%n", path, &length) == 1; paths += length) {
        const char *text = orch_report_string(*report, path);
        printf("%s, %s: %.12g, %s\n", name, path, orch_report_number(*report, path),
               text ? text : "no string");
    }
    orch_report_free(*report);
}

static bool stop(const orch_progress *progress, void *context)
{
    *(orch_progress *)context = *progress;
    return false;
}

static void count_warning(const char *warning, void *context)
{
    *(int *)context += *warning != 0;
}

static void run_with_a_drill(void)
{
    orch_report *report;
    orch_options *options = fresh_options();
    options->policy = "split";
    options->devices = "cpu:1,cpu:0";
    options->tiers = "f32,f64";
    options->overrides = (const char *const[]){"validate.every=20", "time.steps=60", "unread"};
    options->override_count = 2;
    options->threads = 2;
    options->out = "drill";
    options->inject = "step=37,cell=4:6,bit=22";
    options->command_line = "as the caller gave it";
    show(
        "drill", orch_run(options, CAVITY, &report), &report,
        "status state_hash steps command folder lanes.0.device lanes.0.tier portable_bits "
        "results.probes.0.velocity.1 validation.windows validation.events.0.kind noise absent.key");

    options->inject = NULL;
    show("folder in use", orch_run(options, CAVITY, &report), &report, "format");
    options->resume = true;
    show("resume", orch_run(options, CAVITY, &report), &report, "resumed_from state_hash");
    options->resume = false;
    options->force = true;
    show("force", orch_run(options, CAVITY, &report), &report, "resumed_from status");
}

static void run_with_noise(void)
{
    orch_report *report;
    orch_options *options = fresh_options();
    options->policy = "ensemble";
    options->members = 4;
    options->seed = 7;
    show("ensemble", orch_run(options, CAVITY, &report), &report,
         "folder state_hash noise.members noise.seed noise.digits.velocity");

    int warnings = 0;
    options = fresh_options();
    options->policy = "redundant";
    options->vary = "mirror-x";
    options->on_warning = count_warning;
    options->context = &warnings;
    show("mirror", orch_run(options, "in/cases/wake.cfg", &report), &report,
         "noise.verdict results.bodies.0.name results.bodies.0.force.0");
    printf("warned: %d\n", warnings > 0);
}

static void stop_runs(void)
{
    orch_report *report;
    orch_options *options = fresh_options();
    options->policy = "single";
    options->overrides = (const char *const[]){"time.steps=1000000000"};
    options->override_count = 1;
    options->max_seconds = 0.1;
    show("out of time", orch_run(options, CAVITY, &report), &report, "status");

    orch_progress progress = {0};
    options->max_seconds = 0;
    options->on_progress = stop;
    options->context = &progress;
    show("stopped", orch_run(options, CAVITY, &report), &report, "status");
    printf("progress: of %lld steps, error %g\n", (long long)progress.steps, progress.error);

    options->override_count = 0;
    options->on_progress = NULL;
    show("unstable", orch_run(options, "in/cases/doomed.cfg", &report), &report,
         "instability.step");
}

static void ask_of_a_machine(void)
{
    orch_report *report;
    orch_options *options = fresh_options();
    options->machine = "in/examples/machines/rtx3090-titanv.json";
    show("plan", orch_plan(options, CAVITY, &report), &report, "lanes.1.device cells grid.1");
    show("routes", orch_routes(options, &report), &report, "routes.0.tier");
    show("devices", orch_devices(options, &report), &report, "devices.0.name");

    options = fresh_options();
    options->recalibrate = true;
    options->probe_program = "absent-probe";
    show("no helper", orch_devices(options, &report), &report, "format");
}

/* These measure for long, and the command line's tests run them in full. */
static void refuse_to_measure(void)
{
    orch_report *report;
    orch_options *options = fresh_options();
    options->devices = "abacus";
    show("bench throttle", orch_bench_throttle(options, &report), &report, "format");
    show("bench link", orch_bench_link(options, &report), &report, "format");
    show("bench gemm", orch_bench_gemm(options, &report), &report, "format");
    show("bench solver", orch_bench_solver(options, CAVITY, &report), &report, "format");
    show("audit", orch_audit(options, &report), &report, "format");
    show("selftest", orch_selftest(options, &report), &report, "format");
}

int main(void)
{
    printf("size of the options: %zu\n", sizeof(orch_options));
    printf("rank: %d\n", orch_rank());
    printf("has a version: %d\n", strchr(orch_version(), '.') != NULL);
    run_with_a_drill();
    run_with_noise();
    stop_runs();
    ask_of_a_machine();
    refuse_to_measure();

    orch_report *report;
    show("no options", orch_plan(NULL, CAVITY, &report), &report, "policy");
    show("no size", orch_plan(&(orch_options){0}, CAVITY, &report), &report, "format");
    report = NULL;
    show("no report", ORCH_OK, &report, "format");
    return 0;
}
