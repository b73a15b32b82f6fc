#include "orchestrator/command.h"

#include <stdlib.h>

#include "support/json.h"

void command_deliver_warnings(struct command *command)
{
    const orch_options *options = &command->options;
    for (const char *warning;
         (warning = warnings_get(&command->warnings, command->warnings_delivered));
         command->warnings_delivered++)
        if (options->on_warning && !command->silent)
            options->on_warning(warning, options->context);
}

void command_seal(struct command *command, status result)
{
    json_t *warnings = json_array();
    const char *warning;
    for (int index = 0; (warning = warnings_get(&command->warnings, index)); index++)
        json_array_append_new(warnings, json_text(warning));
    json_object_set_new(command->json, "warnings", warnings);
    if (result == STATUS_OK)
        command->error.message[0] = '\0';
    else
        json_object_set_new(command->json, "error", json_text(command->error.message));
}

char *command_json_text(const struct command *command)
{
    char *dumped = json_dumps(command->json, JSON_INDENT(2));
    struct text text = {0};
    if (dumped)
        text_add(&text, "%s\n", dumped);
    free(dumped);
    return text.characters;
}
