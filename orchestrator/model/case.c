#include "orchestrator/model/case.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "support/common.h"
#include "support/files.h"
#include "support/formula.h"
#include "support/numbers.h"
#include "support/spelling.h"

enum { DEFAULT_SAMPLES = 200, SAMPLES_A_PERIOD = 12 };

static const char *const own_keys[] = {"solver",
                                       "time.end",
                                       "time.steps",
                                       "output.every",
                                       "output.checkpoint",
                                       "output.average_from",
                                       "validate",
                                       NULL};

/* It owns all that is not plainly the policy's, since a slip is far likelier in a key of its
 * own. */
bool case_owns_override(const char *override)
{
    static const char *const policy_keys[] = {"mode",  "throttle_threshold", "roles", "link",
                                              "order", "workloads",          NULL};
    char first_step[64];
    override += strspn(override, " ");
    snprintf(first_step, sizeof first_step, "%.*s", (int)strcspn(override, ".[= "), override);
    return nearest_word(first_step, policy_keys) < 0;
}

static status load_settings(const struct case_source *source, orch_settings *settings,
                            orch_error *error)
{
    TRY(source->text ? config_from_text(source->path, source->text, strlen(source->text),
                                        &settings->given, error)
                     : config_from_file(source->path, &settings->given, error));
    TRY(config_from_text(source->path, "", 0, &settings->resolved, error));
    config_use_calculator(settings->given, formula_calculate);
    for (int i = 0; i < source->override_count; i++)
        if (case_owns_override(source->overrides[i]))
            TRY(config_override(settings->given, source->overrides[i], error));
    return STATUS_OK;
}

static status choose_model(const orch_model *const *models, const struct setting *root,
                           const orch_model **model, orch_error *error)
{
    size_t count = 0;
    while (models[count])
        count++;
    const char **names = calloc(count + 1, sizeof *names);
    if (!names)
        return OUT_OF_MEMORY(error);
    for (size_t index = 0; index < count; index++)
        names[index] = models[index]->name;
    int chosen = 0;
    const status result = setting_choice(root, "solver", names, &chosen, error);
    free(names);
    *model = models[chosen];
    return result;
}

static status check_keys(const orch_model *model, const struct setting *root, orch_error *error)
{
    size_t count = 0;
    while (model->keys && model->keys[count])
        count++;
    const char **keys = malloc(count * sizeof *keys + sizeof own_keys);
    if (!keys)
        return OUT_OF_MEMORY(error);
    for (size_t index = 0; index < count; index++)
        keys[index] = model->keys[index];
    memcpy(keys + count, own_keys, sizeof own_keys);
    const status result = setting_check_keys(root, keys, error);
    free(keys);
    return result;
}

static status take_fingerprint(struct run_case *run_case, orch_error *error)
{
    struct config *resolved = run_case->settings.resolved;
    if (!setting_find(config_root(resolved), "solver"))
        TRY(config_put_string(resolved, "solver", run_case->system.model->name, error));
    char *text = config_text(resolved);
    if (!text)
        return OUT_OF_MEMORY(error);
    run_case->fingerprint =
        XXH3_64bits_withSeed(text, strlen(text), run_case->system.description.files_hash);
    free(text);
    return STATUS_OK;
}

static status read_end(struct run_case *run_case, orch_error *error)
{
    const double slack = 1e-12; /* what rounding may add to a quotient that is meant to be whole */
    double end = 0;
    TRY(settings_read_number(&run_case->settings, "time.end", POSITIVE, &end, error));
    const double dt = run_case->system.description.dt, quotient = end / dt;
    const double steps = ceil(quotient - MIN(slack * quotient, 1e-3));
    if (!(steps <= (double)MAX_STEPS))
        return orch_refuse(
            &run_case->settings, "time.end", error,
            "time.end is %.3g steps of %.3g, and the limit is %.0e. Check the units.", quotient, dt,
            (double)MAX_STEPS);
    run_case->schedule.steps = (int64_t)MAX(steps, 1);
    return STATUS_OK;
}

static status read_duration(struct run_case *run_case, orch_error *error)
{
    orch_settings *settings = &run_case->settings;
    const struct setting *end = setting_find(config_root(settings->given), "time.end");
    const struct setting *steps = setting_find(config_root(settings->given), "time.steps");
    const int lead = setting_override_number(steps) - setting_override_number(end);
    run_case->schedule.steps = run_case->system.description.iterations;
    if (!end && !steps && run_case->schedule.steps == 0)
        return orch_refuse(settings, "time", error,
                           "the run has no end. Give time.end or time.steps, as in time = { end = "
                           "10.0; };");
    if (end && steps && lead == 0)
        return orch_refuse(settings, "time.steps", error,
                           "time.end and time.steps both end the run. Keep one of them.");
    if (end && !(steps && lead > 0))
        return read_end(run_case, error);
    return orch_read_integer(settings, "time.steps", 1, MAX_STEPS, &run_case->schedule.steps,
                             error);
}

static status read_sampling(struct run_case *run_case, orch_warnings *warnings, orch_error *error)
{
    orch_settings *settings = &run_case->settings;
    orch_schedule *schedule = &run_case->schedule;
    const double end = system_time(&run_case->system, schedule->steps);
    const double longest = run_case->system.description.period / SAMPLES_A_PERIOD;
    int64_t usual = MAX((schedule->steps + DEFAULT_SAMPLES / 2) / DEFAULT_SAMPLES, 1);
    if (longest > 0 && longest < (double)usual)
        usual = MAX((int64_t)longest, 1);
    schedule->every = usual;
    TRY(orch_read_integer(settings, "output.every", 1, MAX_STEPS, &schedule->every, error));
    run_case->usual_sampling = schedule->every == usual;
    schedule->average_from = end / 2;
    if (orch_count(settings, "output.average_from"))
        TRY(orch_read_number(settings, "output.average_from", 0, INFINITY, &schedule->average_from,
                             error));
    if (schedule->average_from > end)
        orch_warn(warnings,
                  "output.average_from is %g, but the run ends at %g, so it gathers no statistics.",
                  schedule->average_from, end);
    return STATUS_OK;
}

/* All that a resumed run may change. */
static status read_schedule(struct run_case *run_case, orch_warnings *warnings, orch_error *error)
{
    orch_settings *settings = &run_case->settings;
    const struct setting *root = config_root(settings->given);
    const struct system *system = &run_case->system;
    TRY(read_duration(run_case, error));
    TRY(read_sampling(run_case, warnings, error));
    if (system->model->configure_output)
        TRY(system->model->configure_output(system->config, settings, &run_case->schedule, warnings,
                                            error));
    run_case->checkpoint_every = CHECKPOINT_BY_DEFAULT;
    if (setting_find(root, "output.checkpoint"))
        TRY(orch_read_integer(settings, "output.checkpoint", 0, MAX_STEPS,
                              &run_case->checkpoint_every, error));
    return config_put_setting(settings->resolved, "validate", setting_find(root, "validate"),
                              error);
}

/* The same times as before, in the coarse grid's steps. */
static status reschedule(struct run_case *run_case, orch_error *error)
{
    orch_settings *settings = &run_case->settings;
    const orch_schedule fine = run_case->schedule;
    const double share = run_case->finer.description.dt / run_case->system.description.dt;
    config_remove(settings->given, "time.end");
    config_remove(settings->resolved, "time.end");
    config_remove(settings->given, "output.checkpoint");
    TRY(config_put_integer(settings->given, "time.steps",
                           MAX(llround((double)fine.steps * share), 1), error));
    TRY(config_put_integer(settings->given, "output.every",
                           MAX(llround((double)fine.every * share), 1), error));
    return read_schedule(run_case, NULL, error);
}

static status coarsen(struct run_case *run_case, double ratio, orch_warnings *warnings,
                      orch_error *error)
{
    struct system *system = &run_case->system;
    const orch_model *model = system->model;
    const double duration = system_time(system, run_case->schedule.steps);
    run_case->finer = *system;
    *system = (struct system){.model = model};
    run_case->coarsening = ratio;
    *error->message = '\0';
    TRY(model_result(model,
                     model->coarsen(run_case->finer.config, &run_case->settings, duration,
                                    &run_case->coarsening, warnings, &system->config, error),
                     error));
    TRY(system_describe(system, model, system->config, error));
    if (!(run_case->coarsening > 1) || !isfinite(run_case->coarsening))
        return FAIL(error, STATUS_BAD_INPUT, "the model \"%s\" gave no coarser grid", model->name);
    const double changes[] = {run_case->coarsening, system->description.dt};
    run_case->fingerprint = XXH3_64bits_withSeed(changes, sizeof changes, run_case->fingerprint);
    return reschedule(run_case, error);
}

static status read_parts(const struct case_source *source, struct run_case *run_case,
                         orch_warnings *warnings, orch_error *error)
{
    orch_settings *settings = &run_case->settings;
    struct system *system = &run_case->system;
    settings->path = strdup(source->path);
    run_case->name = path_stem(source->path);
    if (!settings->path || !run_case->name)
        return OUT_OF_MEMORY(error);
    settings->first_defaults = source->first_defaults;
    TRY(load_settings(source, settings, error));
    TRY(choose_model(source->models, config_root(settings->given), &system->model, error));
    TRY(check_keys(system->model, config_root(settings->given), error));
    *error->message = '\0';
    TRY(model_result(system->model,
                     system->model->configure(settings, warnings, &system->config, error), error));
    TRY(system_describe(system, system->model, system->config, error));
    TRY(take_fingerprint(run_case, error));
    TRY(read_schedule(run_case, warnings, error));
    /* What changes no bit, such as the storage, has been read since. */
    TRY(system_describe(system, system->model, system->config, error));
    return source->coarsening > 0 ? coarsen(run_case, source->coarsening, warnings, error)
                                  : STATUS_OK;
}

status case_read(const struct case_source *source, struct run_case *run_case,
                 orch_warnings *warnings, orch_error *error)
{
    *run_case = (struct run_case){0};
    const locale_t previous = c_locale_enter();
    const status result = read_parts(source, run_case, warnings, error);
    if (result != STATUS_OK)
        case_free(run_case);
    c_locale_leave(previous);
    return result;
}

char *case_resolved_text(const struct run_case *run_case)
{
    char *settings = config_text(run_case->settings.resolved), *text = NULL;
    if (settings && asprintf(&text, "# The case as it was run: %lld steps of %s.\n%s",
                             (long long)run_case->schedule.steps,
                             format_exact(run_case->system.description.dt).text, settings) < 0)
        text = NULL;
    free(settings);
    return text;
}

void case_blame(const struct run_case *run_case, const char *key, orch_error *error)
{
    setting_blame(config_root(run_case->settings.given), key ? key : "", error);
}

void case_free(struct run_case *run_case)
{
    system_free(&run_case->system);
    system_free(&run_case->finer);
    config_free(run_case->settings.given);
    config_free(run_case->settings.resolved);
    free(run_case->settings.path);
    free(run_case->name);
    *run_case = (struct run_case){0};
}
