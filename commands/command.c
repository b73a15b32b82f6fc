#include "commands/command.h"

#include <stdlib.h>

#include "support/json.h"

void command_seal(struct command *command, const orch_error *failure)
{
    json_t *warnings = json_array();
    const char *warning;
    for (int index = 0; (warning = warnings_get(&command->request.warnings, index)); index++)
        json_array_append_new(warnings, json_text(warning));
    json_object_set_new(command->json, "warnings", warnings);
    if (failure)
        json_object_set_new(command->json, "error", json_text(failure->message));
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
