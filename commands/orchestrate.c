/* The public functions. */
#include "include/orchestrate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands/caller.h"
#include "commands/command.h"
#include "commands/models.h"
#include "devices/address_space.h"
#include "devices/ranks/ranks.h"
#include "support/common.h"
#include "support/json.h"
#include "support/output/hdf5_file.h"

struct orch_report {
    struct command command;
    char *json_text;
};

static status take_options(struct command *command, const orch_options *options)
{
    if (!options)
        return STATUS_OK;
    if (options->size < sizeof options->size || options->size > sizeof *options)
        return FAIL(&command->error, STATUS_BAD_INPUT,
                    "the options must start from ORCH_OPTIONS_INIT, of this version's header or an "
                    "earlier one");
    memcpy(&command->request.options, options, options->size);
    options = &command->request.options;
    if (options->threads < 0 || options->override_count < 0 || !(options->max_seconds >= 0) ||
        (options->override_count > 0 && !options->overrides))
        return FAIL(&command->error, STATUS_BAD_INPUT,
                    "an option is negative, or overrides are counted but not given");
    return STATUS_OK;
}

static orch_status perform(status (*function)(struct command *), const orch_options *options,
                           const char *case_path, orch_report **report)
{
    *report = malloc(sizeof **report);
    if (!*report)
        return ORCH_SYSTEM_FAILED;
    struct command *command = &(*report)->command;
    struct model_list known = known_models();
    orch_model callers_model;
    *command = (struct command){
        .request = {.case_path = case_path, .models = known.models, .warnings = WARNINGS_INIT},
        .json = json_pack("{s:i}", "format", 1)};

    struct caller caller;
    caller_enter(&caller);
    status result = take_options(command, options);
    caller_wrap_callbacks(&caller, &command->request.options);
    if (result == STATUS_OK)
        result = address_space_check(&command->error);
    if (result == STATUS_OK)
        result =
            models_add_callers(&known, &command->request.options, &callers_model, &command->error);
    if (result == STATUS_OK)
        result = function(command);
    command_seal(command, result == STATUS_OK ? NULL : &command->error);
    (*report)->json_text = command->request.silent ? strdup("") : command_json_text(command);
    if (command->request.silent || result == STATUS_OK)
        command->error.message[0] = '\0';
    request_deliver_warnings(&command->request);
    caller_leave(&caller);
    return result == STATUS_DEVICE_LOST ? ORCH_SYSTEM_FAILED : (orch_status)result;
}

static status refuse_for_lack_of_a_case(struct command *command)
{
    return FAIL(&command->error, STATUS_BAD_INPUT, "a case file is needed");
}

static orch_status perform_on_case(status (*function)(struct command *),
                                   const orch_options *options, const char *case_path,
                                   orch_report **report)
{
    return perform(case_path ? function : refuse_for_lack_of_a_case, options, case_path, report);
}

orch_status orch_run(const orch_options *options, const char *case_path, orch_report **report)
{
    return perform_on_case(command_run, options, case_path, report);
}

orch_status orch_plan(const orch_options *options, const char *case_path, orch_report **report)
{
    return perform_on_case(command_plan, options, case_path, report);
}

orch_status orch_bench_solver(const orch_options *options, const char *case_path,
                              orch_report **report)
{
    return perform_on_case(command_bench_solver, options, case_path, report);
}

orch_status orch_devices(const orch_options *options, orch_report **report)
{
    return perform(command_devices, options, NULL, report);
}

orch_status orch_routes(const orch_options *options, orch_report **report)
{
    return perform(command_routes, options, NULL, report);
}

orch_status orch_bench_throttle(const orch_options *options, orch_report **report)
{
    return perform(command_bench_throttle, options, NULL, report);
}

orch_status orch_bench_link(const orch_options *options, orch_report **report)
{
    return perform(command_bench_link, options, NULL, report);
}

orch_status orch_bench_gemm(const orch_options *options, orch_report **report)
{
    return perform(command_bench_gemm, options, NULL, report);
}

orch_status orch_audit(const orch_options *options, orch_report **report)
{
    return perform(command_audit, options, NULL, report);
}

orch_status orch_selftest(const orch_options *options, orch_report **report)
{
    return perform(command_selftest, options, NULL, report);
}

const char *orch_report_json(const orch_report *report)
{
    return report && report->json_text ? report->json_text
                                       : "{\"format\": 1, \"error\": \"out of memory\"}\n";
}

const char *orch_report_text(const orch_report *report)
{
    return report ? text_string(&report->command.text) : "";
}

const char *orch_report_error(const orch_report *report)
{
    return report ? report->command.error.message : "out of memory";
}

double orch_report_number(const orch_report *report, const char *path)
{
    return report ? json_figure_at(report->command.json, path) : NAN;
}

const char *orch_report_string(const orch_report *report, const char *path)
{
    return report ? json_string_value(json_at(report->command.json, path)) : NULL;
}

const char *orch_report_continuation(const orch_report *report)
{
    return report ? report->command.continuation : NULL;
}

void orch_report_free(orch_report *report)
{
    if (!report)
        return;
    json_decref(report->command.json);
    text_free(&report->command.text);
    warnings_free(&report->command.request.warnings);
    free(report->command.continuation);
    output_folder_close(&report->command.folder);
    free(report->json_text);
    free(report);
}

orch_status orch_load_array(const char *file, const char *name, int64_t shape[ORCH_MAX_RANK],
                            double *values, const char **message)
{
    static _Thread_local orch_error error;
    *error.message = '\0';
    if (message)
        *message = error.message;
    return hdf5_load_array(file, name, shape, values, &error);
}

int orch_rank(void)
{
    return launcher_own_rank();
}

const char *orch_version(void)
{
    return ORCHESTRATE_VERSION;
}
