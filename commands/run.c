/* `orchestrate CASE`: runs it, and writes report.json and report.html. */
#include "orchestrator/run/run.h"

#include <string.h>

#include "commands/command.h"
#include "orchestrator/store/folder.h"
#include "report/json.h"
#include "report/page/page.h"
#include "report/text.h"
#include "support/files.h"

/* Frees the text. */
static status write_file(const char *folder, const char *name, struct text text, orch_error *error)
{
    char *path = path_join(folder, name);
    const status result = path && text.characters && !text.truncated
                              ? file_replace(path, text.characters, strlen(text.characters), error)
                              : OUT_OF_MEMORY(error);
    free(path);
    text_free(&text);
    return result;
}

static struct verdict fill_report(struct command *command, const struct outcome *outcome)
{
    const struct verdict verdict = verdict_of(outcome);
    outcome_add_json(outcome, &verdict, command->json);
    command_seal(command, outcome_is_a_failure(outcome) ? outcome->error : NULL);
    text_free(&command->text);
    summary_text(outcome, &verdict, &command->text);
    return verdict;
}

static status tell(void *context, struct outcome *outcome, orch_error *error)
{
    struct command *command = context;
    struct verdict verdict = fill_report(command, outcome);
    status result =
        write_file(outcome->folder, FILE_REPORT, (struct text){command_json_text(command)}, error);
    if (result == STATUS_OK) {
        struct text page = {0};
        page_html(outcome, &verdict, &page);
        result = write_file(outcome->folder, FILE_PAGE, page, error);
    }
    verdict_free(&verdict);
    if (result != STATUS_OK && !outcome_is_a_failure(outcome)) {
        outcome->status = RUN_FAILED;
        outcome->error = error;
        verdict = fill_report(command, outcome);
        verdict_free(&verdict);
    }
    return result;
}

status command_run(struct command *command)
{
    return run_case(&command->request, tell, command, &command->continuation, &command->error);
}
