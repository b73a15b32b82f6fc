#include "orchestrator/run/coarse_runs.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "orchestrator/checks/extrapolation.h"
#include "orchestrator/run/run.h"
#include "orchestrator/store/folder.h"
#include "support/common.h"
#include "support/files.h"

struct coarse_run {
    struct coarse_grid *grid;
    char *folder;
    const char *policy; /* the main run's, which it may have recalled */
    bool interrupted;
};

static status keep_results(void *context, struct outcome *outcome, orch_error *error)
{
    struct coarse_run *run = context;
    run->interrupted = outcome->status == RUN_INTERRUPTED;
    if (run->interrupted || outcome_is_a_failure(outcome))
        return STATUS_OK;
    results_append(&run->grid->results, &outcome->results);
    run->grid->steps = outcome->outline.steps;
    run->grid->finished = !run->grid->results.truncated;
    return run->grid->finished ? STATUS_OK : OUT_OF_MEMORY(error);
}

/* Of the program's own files, and then the folder itself if that leaves it empty. */
static void remove_folder(const struct request *request, const char *path)
{
    const struct folder_request emptied = {path, .force = true, .models = request->models};
    struct output_folder folder;
    if (access(path, F_OK) != 0 || output_folder_open(&emptied, &folder, &(orch_error){0}))
        return;
    output_folder_close(&folder);
    rmdir(path);
}

/* Its warnings are dropped: they repeat the main run's, or say that the grid is coarse. */
static status attempt(const struct request *main, struct coarse_run *run, double deadline)
{
    struct request request = {main->options, main->case_path, main->models, WARNINGS_INIT,
                              .coarsening = run->grid->asked};
    orch_options *options = &request.options;
    options->grid_study = options->force = false;
    options->resume = true;
    options->out = run->folder;
    options->policy = options->policy ? options->policy : run->policy;
    options->inject = NULL;
    options->on_warning = NULL;
    if (options->max_seconds > 0)
        options->max_seconds = MAX(deadline - wall_seconds(), 1e-9);
    char *continuation = NULL;
    const status result = run_case(&request, keep_results, run, &continuation, &run->grid->failure);
    free(continuation);
    warnings_free(&request.warnings);
    return result;
}

static void run_grid(struct request *request, struct coarse_run *run, double deadline)
{
    if (!request->options.resume)
        remove_folder(request, run->folder);
    const bool resumed = access(run->folder, F_OK) == 0;
    status result = attempt(request, run, deadline);
    if (result == STATUS_BAD_INPUT && resumed) { /* another end has changed its time step */
        remove_folder(request, run->folder);
        result = attempt(request, run, deadline);
    }
    if (result == STATUS_OK) {
        *run->grid->failure.message = '\0';
        return;
    }
    run->grid->finished = false;
    orch_warn(&request->warnings, "the grid study's run on a grid %.2g times as coarse failed: %s",
              run->grid->ratio, run->grid->failure.message);
}

/* How far a value may be off for other reasons than its grid. Runs that have `settled` end at
 * different times; others are compared at one, steady or not. */
static double noise_of(const struct result *result, bool settled)
{
    const struct uncertainty *known = &result->uncertainty;
    const double unmeasured = 1e-6 * fmax(fabs(result->number), result->traits.scale);
    return (isfinite(known->rounding) ? known->rounding : unmeasured) + fmax(known->sampling, 0) +
           (settled && isfinite(known->convergence) ? known->convergence : 0);
}

static void add_grid_error(const struct grid_study *study, struct result *result, int index,
                           const struct outcome *outcome)
{
    const bool settled = outcome->settled;
    struct grid_values values = {1,
                                 {1},
                                 {result->number},
                                 noise_of(result, settled),
                                 outcome->outline.system->description.irregular};
    for (const struct coarse_grid *grid = study->grids; grid < study->grids + COARSE_GRIDS;
         grid++) {
        const struct result *coarse = results_find(&grid->results, result->path, index);
        if (!grid->finished || !coarse || !isfinite(coarse->number))
            continue;
        values.spacing[values.count] = grid->ratio;
        values.value[values.count++] = coarse->number;
        values.noise = fmax(values.noise, noise_of(result, settled) + noise_of(coarse, settled));
    }
    if (values.count > 1)
        extrapolate(&values, &result->uncertainty);
}

/* As a share, and without what the phase of an oscillation explains. A minor component is judged
 * on its group. */
static double grid_error_share(const struct result *result)
{
    const orch_result *traits = &result->traits;
    if (traits->show != ORCH_SHOW_MAIN || !traits->compared ||
        result->uncertainty.trend <= TREND_UNCHANGED)
        return 0;
    const double size = fmax(fabs(result->number), fmax(traits->scale, traits->group_scale / 10));
    return size > 0 ? (result->uncertainty.grid - 2 * result->swing) / size : 0;
}

static void doubt_a_large_error(const orch_results *results, const orch_description *description,
                                orch_warnings *warnings)
{
    const double large = 0.1;
    const struct result *worst = results->entries;
    for (int index = 0; index < results->count; index++)
        if (grid_error_share(&results->entries[index]) > grid_error_share(worst))
            worst = &results->entries[index];
    if (results->count > 0 && grid_error_share(worst) > large)
        orch_doubt(
            warnings, "grid-study", NULL,
            "the grid study puts the error of %s, which is %.3g, at %.2g. Use at least twice "
            "as many %ss%s",
            worst->path, worst->number, worst->uncertainty.grid, description->cell_name,
            description->irregular ? "" : " along each axis");
}

void coarse_runs_perform(struct request *request, struct outcome *outcome)
{
    struct grid_study *study = &outcome->outline.study;
    const double start = wall_seconds();
    const double deadline = start + request->options.max_seconds - outcome->seconds;
    const struct file_path policy = path_in(outcome->folder, FILE_POLICY);
    struct coarse_run runs[COARSE_GRIDS] = {0};
    bool interrupted = false;
    for (int index = 0; index < COARSE_GRIDS && !interrupted; index++) {
        char name[32];
        snprintf(name, sizeof name, FOLDER_COARSE "%d", index + 1);
        runs[index] = (struct coarse_run){&study->grids[index], path_join(outcome->folder, name),
                                          policy.text};
        if (runs[index].folder && study->grids[index].ratio > 0)
            run_grid(request, &runs[index], deadline);
        interrupted = runs[index].interrupted;
    }
    for (int index = 0; index < COARSE_GRIDS; index++) {
        if (runs[index].folder && !interrupted)
            remove_folder(request, runs[index].folder);
        free(runs[index].folder);
    }

    study->seconds = wall_seconds() - start;
    study->over = !interrupted;
    if (interrupted)
        outcome->status = RUN_INTERRUPTED;
    for (int index = 0; study->over && index < outcome->results.count; index++) {
        struct result *result = &outcome->results.entries[index];
        if (result->kind == RESULT_NUMBER && isfinite(result->number))
            add_grid_error(study, result, index, outcome);
    }
    doubt_a_large_error(&outcome->results, &outcome->outline.system->description,
                        &request->warnings);
}
