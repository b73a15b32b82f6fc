#include "commands/models.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/model/arrays.h"
#include "physics/flow/model.h"
#include "physics/particles/model.h"
#include "physics/stokes/model.h"
#include "support/common.h"
#include "support/float_mode.h"
#include "support/spelling.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t built_in_added = PTHREAD_ONCE_INIT;
static orch_model models[MAX_MODELS];
static int model_count;

struct function {
    const char *name;
    bool present;
};

#define FUNCTION(member)                                                                           \
    {                                                                                              \
#member, model->member != NULL                                                             \
    }

/* The first that is missing, if `required` or if any other is there. */
static const char *missing(const struct function *functions, int count, bool required)
{
    const char *first = NULL;
    for (int index = count - 1; index >= 0; index--) {
        required |= functions[index].present;
        first = functions[index].present ? first : functions[index].name;
    }
    return required ? first : NULL;
}

static const char *missing_function(const orch_model *model)
{
    const struct function always[] = {
        FUNCTION(describe),
        FUNCTION(create),
        FUNCTION(initialise),
        FUNCTION(advance),
        FUNCTION(export_state),
        FUNCTION(import_state),
        {"observe", model->observe || model->record},
    };
    const struct function recorder[] = {
        FUNCTION(open_recorder),    FUNCTION(close_recorder),   FUNCTION(next_record),
        FUNCTION(record),           FUNCTION(recorded_results), FUNCTION(save_recorder),
        FUNCTION(restore_recorder), FUNCTION(sync_recorder),
    };
    const struct function passing[] = {FUNCTION(next_stop), FUNCTION(catch_up)};
    const struct function measuring[] = {FUNCTION(start_measuring), FUNCTION(finish_measuring)};
    const char *name = missing(always, COUNT_OF(always), true);
    name = name ? name : missing(recorder, COUNT_OF(recorder), model->next_stop != NULL);
    name = name ? name : missing(passing, COUNT_OF(passing), false);
    return name ? name : missing(measuring, COUNT_OF(measuring), false);
}

/* Copies the table, with its defaults. Returns why it is refused, or NULL. */
static const char *complete(const orch_model *given, const struct model_list *known,
                            orch_model *model)
{
    static _Thread_local char reason[160];
    if (!given || given->size < offsetof(orch_model, perturb) || given->size > sizeof *given)
        return "a model's size must be sizeof(orch_model), of this version's header or an earlier "
               "one";
    *model = (orch_model){0};
    memcpy(model, given, given->size);
    model_add_defaults(model);
    if (!model->name || !*model->name || strlen(model->name) > 31 ||
        model->name[strspn(model->name, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
        return "a model's name must be 1 to 31 lower-case letters, digits, hyphens or underscores";
    *reason = '\0';
    for (const orch_model *const *other = known->models; *other; other++)
        if (same_word((*other)->name, model->name))
            snprintf(reason, sizeof reason, "there is a model \"%s\" already", model->name);
    if (missing_function(model))
        snprintf(reason, sizeof reason, "the model \"%s\" lacks the function %s", model->name,
                 missing_function(model));
    return *reason ? reason : NULL;
}

/* Under the lock, as is the next. */
static struct model_list list_models(void)
{
    struct model_list list = {{NULL}};
    for (int index = 0; index < model_count; index++)
        list.models[index] = &models[index];
    return list;
}

static const char *add(const orch_model *given)
{
    if (model_count == MAX_MODELS)
        return "there can be at most 64 models";
    const struct model_list known = list_models();
    const char *reason = complete(given, &known, &models[model_count]);
    model_count += !reason;
    return reason;
}

static void add_built_in_models(void)
{
    orch_model flow;
    for (int index = 0; flow_model(index, &flow); index++)
        add(&flow);
    const orch_model others[] = {particle_model(), stokes_model()};
    for (int index = 0; index < COUNT_OF(others); index++)
        add(&others[index]);
}

orch_status orch_register_model(const orch_model *model, const char **message)
{
    pthread_once(&built_in_added, add_built_in_models);
    pthread_mutex_lock(&lock);
    const char *reason = add(model);
    pthread_mutex_unlock(&lock);
    if (message)
        *message = reason ? reason : "";
    return reason ? ORCH_BAD_INPUT : ORCH_OK;
}

struct model_list known_models(void)
{
    pthread_once(&built_in_added, add_built_in_models);
    pthread_mutex_lock(&lock);
    const struct model_list list = list_models();
    pthread_mutex_unlock(&lock);
    return list;
}

/* By its whole path, or the loader would search its own folders for a bare name. It is never
 * unloaded, since a report may point into it. */
static status load(const char *file, const orch_model **model, orch_error *error)
{
    char path[PATH_MAX];
    if (!realpath(file, path))
        return FAIL(error, STATUS_BAD_INPUT, "--model: cannot read %s: %s", file, strerror(errno));
    const femode_t mode = float_mode_reset(); /* one that was built with fast-math changes it */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    float_mode_restore(mode);
    if (!library)
        return FAIL(error, STATUS_BAD_INPUT,
                    "--model takes a shared library, as orchestrate-build makes: %s", dlerror());
    __typeof__(orch_define_model) *define = dlsym(library, "orch_define_model");
    if (!define)
        return FAIL(error, STATUS_BAD_INPUT, "--model: %s has no function orch_define_model", file);
    *model = define();
    return STATUS_OK;
}

status models_add_callers(struct model_list *list, const orch_options *options, orch_model *own,
                          orch_error *error)
{
    const orch_model *given = options->model;
    if (!given && !options->model_file)
        return STATUS_OK;
    if (given && options->model_file)
        return FAIL(error, STATUS_BAD_INPUT, "give a model, or a model's file, but not both");
    if (!given)
        TRY(load(options->model_file, &given, error));
    const char *reason = complete(given, list, own);
    if (reason)
        return FAIL(error, STATUS_BAD_INPUT, "%s", reason);
    for (int index = MAX_MODELS; index > 0; index--)
        list->models[index] = list->models[index - 1];
    list->models[0] = own;
    return STATUS_OK;
}

status read_flow_case(struct case_source source, struct run_case *run_case,
                      const struct flow_case **flow_case, orch_warnings *warnings,
                      orch_error *error)
{
    const struct model_list known = known_models();
    source.models = known.models;
    TRY(case_read(&source, run_case, warnings, error));
    *flow_case = run_case->system.config;
    if (run_case->system.model->configure == flow_case_read)
        return STATUS_OK;
    orch_refuse(&run_case->settings, "solver", error,
                "this command takes only a flow's case; `plan` times any model");
    case_free(run_case);
    return STATUS_BAD_INPUT;
}
