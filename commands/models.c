#include "commands/models.h"

#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "physics/flow/model.h"
#include "support/common.h"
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
        FUNCTION(configure),    FUNCTION(release),
        FUNCTION(describe),     FUNCTION(create),
        FUNCTION(destroy),      FUNCTION(initialise),
        FUNCTION(advance),      FUNCTION(export_state),
        FUNCTION(import_state), {"observe", model->observe || model->record},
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

static bool is_taken(const char *name)
{
    for (int index = 0; index < model_count; index++)
        if (same_word(models[index].name, name))
            return true;
    return false;
}

/* Returns why not, or NULL. Under the lock. */
static const char *add(const orch_model *given)
{
    static _Thread_local char reason[160];
    if (!given || given->size < offsetof(orch_model, perturb) || given->size > sizeof *given)
        return "a model's size must be sizeof(orch_model), of this version's header or an earlier "
               "one";
    orch_model model = {0};
    memcpy(&model, given, given->size);
    if (!model.name || !*model.name || strlen(model.name) > 31 ||
        model.name[strspn(model.name, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
        return "a model's name must be 1 to 31 lower-case letters, digits, hyphens or underscores";
    if (missing_function(&model))
        snprintf(reason, sizeof reason, "the model \"%s\" lacks the function %s", model.name,
                 missing_function(&model));
    else if (is_taken(model.name))
        snprintf(reason, sizeof reason, "there is a model \"%s\" already", model.name);
    else if (model_count == MAX_MODELS)
        snprintf(reason, sizeof reason, "there can be at most %d models", MAX_MODELS);
    else {
        models[model_count++] = model;
        return NULL;
    }
    return reason;
}

static void add_built_in_models(void)
{
    orch_model flow;
    for (int index = 0; flow_model(index, &flow); index++)
        add(&flow);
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
    struct model_list list = {{NULL}};
    pthread_once(&built_in_added, add_built_in_models);
    pthread_mutex_lock(&lock);
    for (int index = 0; index < model_count; index++)
        list.models[index] = &models[index];
    pthread_mutex_unlock(&lock);
    return list;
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
