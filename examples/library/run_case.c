/* Runs a case through liborchestrate, and stops it with a checkpoint after a number of steps.
 *
 *     cc run_case.c $(pkg-config --cflags --libs orchestrate) -o run_case
 *     ./run_case ../cavity.cfg 1000 */
#include <orchestrate.h>
#include <stdio.h>
#include <stdlib.h>

static bool on_progress(const orch_progress *progress, void *context)
{
    const int64_t *last_step = context;
    return progress->step < *last_step;
}

static orch_status finish(orch_status status, orch_report *report)
{
    if (status != ORCH_OK)
        fprintf(stderr, "%s\n", orch_report_error(report));
    orch_report_free(report);
    return status;
}

/* The first call on a machine measures it; later ones read the cache. */
static orch_status show_route(void)
{
    const orch_options options = ORCH_OPTIONS_INIT;
    orch_report *report;
    const orch_status status = orch_routes(&options, &report);
    const char *tier = orch_report_string(report, "routes.0.tier");
    if (tier)
        printf("route: %s on %s in %s\n", orch_report_string(report, "routes.0.workload"),
               orch_report_string(report, "routes.0.device"), tier);
    return finish(status, report);
}

static orch_status run(const char *case_path, int64_t last_step)
{
    orch_options options = ORCH_OPTIONS_INIT;
    options.policy = "split";
    options.on_progress = on_progress;
    options.context = &last_step;
    orch_report *report;
    const orch_status status = orch_run(&options, case_path, &report);
    if (status == ORCH_OK)
        printf("%s after %.0f steps; results in %s\n", orch_report_string(report, "status"),
               orch_report_number(report, "steps"), orch_report_string(report, "folder"));
    return finish(status, report);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: run_case CASE LAST-STEP\n", stderr);
        return ORCH_BAD_INPUT;
    }
    const orch_status status = show_route();
    return (int)(status == ORCH_OK ? run(argv[1], strtoll(argv[2], NULL, 10)) : status);
}
