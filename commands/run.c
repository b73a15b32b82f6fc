/* `orchestrate CASE`: runs it, and writes report.json and report.html. */
#include "orchestrator/run/run.h"

#include <stdio.h>
#include <string.h>

#include "commands/command.h"
#include "orchestrator/store/folder.h"
#include "report/json.h"
#include "report/page/page.h"
#include "report/text.h"
#include "support/files.h"

/* Frees the text. */
static status write_file(const struct outcome *outcome, const char *name, struct text text,
                         orch_error *error)
{
    const status result = text.characters && !text.truncated
                              ? file_replace(path_in(outcome->folder, name).text, text.characters,
                                             strlen(text.characters), error)
                              : OUT_OF_MEMORY(error);
    if (result != STATUS_OK)
        path_substitute(error->message, sizeof error->message, outcome->folder,
                        outcome->folder_name);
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
    const bool whole = !verdict.headline.truncated && !verdict.evidence.truncated &&
                       !verdict.caveat.truncated && !outcome->outline.facts.truncated;
    status result =
        whole ? write_file(outcome, FILE_REPORT, (struct text){command_json_text(command)}, error)
              : OUT_OF_MEMORY(error);
    if (result == STATUS_OK) {
        struct text page = {0};
        page_html(outcome, &verdict, &page);
        result = write_file(outcome, FILE_PAGE, page, error);
    }
    verdict_free(&verdict);
    if (result != STATUS_OK && !outcome_is_a_failure(outcome)) {
        outcome->status = RUN_FAILED;
        outcome->error = error;
        verdict = fill_report(command, outcome);
        verdict_free(&verdict);
        /* What is on the disk may call it a success. */
        remove(path_in(outcome->folder, FILE_PAGE).text);
        remove(path_in(outcome->folder, FILE_REPORT).text);
        write_file(outcome, FILE_REPORT, (struct text){command_json_text(command)},
                   &(orch_error){0});
    }
    return result;
}

status command_run(struct command *command)
{
    command->request.handed_on = &command->folder;
    command->request.warnings.keeps_doubts = true;
    return run_case(&command->request, tell, command, &command->continuation, &command->error);
}
