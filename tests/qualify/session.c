#include "tests/qualify/session.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/common.h"

enum { TAIL_BYTES = 1200 };

void record(struct session *session, enum verdict verdict, const char *subject, const char *format,
            ...)
{
    struct finding *finding = calloc(1, sizeof *finding);
    if (!finding)
        abort(); /* a lost finding could turn a failure into a pass */
    char text[2 * TAIL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    finding->verdict = verdict;
    snprintf(finding->subject, sizeof finding->subject, "%s", subject);
    text_add(&finding->text, "%s", text);

    struct finding **end = &session->current->findings;
    while (*end)
        end = &(*end)->next;
    *end = finding;
}

void record_target(struct session *session, const char *subject, double measured, double target,
                   const char *whole)
{
    if (!isfinite(measured) || measured <= 0) {
        record(session, VERDICT_FAILED, subject, "the program gave no figure");
        return;
    }
    const enum verdict verdict = measured >= target ? VERDICT_TARGET_MET : VERDICT_TARGET_MISSED;
    record(session, session->quick ? VERDICT_TARGET_NOT_JUDGED : verdict, subject,
           "%.1f%% of %s. The target is %.0f%%%s.", floor(1000 * measured) / 10, whole,
           100 * target, session->quick ? ", for the full size, which --quick does not run" : "");
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_NOT_RUN] = "not run",
        [VERDICT_PASSED] = "passed",
        [VERDICT_FAILED] = "failed",
        [VERDICT_NOTE] = "note",
        [VERDICT_TARGET_MET] = "target met",
        [VERDICT_TARGET_MISSED] = "target missed",
        [VERDICT_TARGET_NOT_JUDGED] = "not judged",
    };
    return names[verdict];
}

enum verdict stage_verdict(const struct stage_result *result)
{
    enum verdict verdict = VERDICT_NOT_RUN;
    for (const struct finding *finding = result->findings; finding; finding = finding->next)
        if (finding->verdict <= VERDICT_FAILED)
            verdict = MAX(verdict, finding->verdict);
    return verdict;
}

int count_stages(const struct session *session, enum verdict verdict)
{
    int count = 0;
    for (int index = 0; index < session->result_count; index++)
        count += stage_verdict(&session->results[index]) == verdict;
    return count;
}

struct path session_path(const struct session *session, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", session->folder, name);
    return path;
}

struct path output_path(const struct session *session, const char *stream)
{
    char name[64];
    snprintf(name, sizeof name, "output/%02d-%s.%s", session->commands_run,
             session->current->stage->name, stream);
    return session_path(session, name);
}

static void add_tail(struct text *text, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char tail[TAIL_BYTES];
    if (fseek(file, -TAIL_BYTES, SEEK_END) != 0)
        fseek(file, 0, SEEK_SET);
    size_t length = fread(tail, 1, sizeof tail, file);
    fclose(file);
    while (length > 0 && tail[length - 1] == '\n')
        length--;
    if (length > 0)
        text_add(text, ". It said:\n%.*s", (int)length, tail);
}

static void describe_ending(struct text *text, struct process_result result)
{
    switch (result.ending) {
    case ENDING_EXIT:
        text_add(text, "exit status %d", result.code);
        break;
    case ENDING_SIGNAL:
        text_add(text, "ended by signal %d (%s)", result.code, strsignal(result.code));
        break;
    case ENDING_DEADLINE:
        text_add(text, "stopped at the stage's time limit");
        break;
    case ENDING_INTERRUPTED:
        text_add(text, "interrupted");
        break;
    case ENDING_NOT_STARTED:
        text_add(text, "could not start: %s", strerror(result.code));
        break;
    }
}

static void list_command(struct session *session, const char *const words[])
{
    struct text *commands = &session->current->commands;
    const size_t folder_length = strlen(session->folder);
    text_add(commands, "%02d  %s", session->commands_run, basename(words[0]));
    for (const char *const *word = words + 1; *word; word++) {
        const bool inside = strncmp(*word, session->folder, folder_length) == 0;
        text_add(commands, " %s", inside ? *word + folder_length + 1 : *word);
    }
    text_add(commands, "\n    ");
    describe_ending(commands, session->latest);
    text_add(commands, ", %.1f s\n", session->latest.seconds);
}

bool run_command(struct session *session, const char *subject, const char *const words[],
                 bool optional)
{
    session->commands_run++;
    const struct path output = output_path(session, "out"), errors = output_path(session, "err");
    struct process_result *result = &session->latest;
    if (process_interruption())
        *result = (struct process_result){ENDING_INTERRUPTED};
    else if (wall_seconds() >= session->deadline)
        *result = (struct process_result){ENDING_DEADLINE};
    else
        *result = process_run(words, output.text, errors.text, session->deadline);
    list_command(session, words);
    if (result->ending == ENDING_EXIT && result->code == 0)
        return true;
    if (optional && result->ending == ENDING_NOT_STARTED && result->code == ENOENT)
        return false;

    struct text text = {0};
    describe_ending(&text, *result);
    add_tail(&text, errors.text);
    record(session, VERDICT_FAILED, subject, "%s", text_string(&text));
    text_free(&text);
    return false;
}

json_t *run_program(struct session *session, const char *subject, const char *const arguments[])
{
    const char *words[WORD_LIMIT] = {session->program};
    int count = 1;
    while (*arguments && count < WORD_LIMIT - 2)
        words[count++] = *arguments++;
    words[count] = "--json";
    const bool succeeded = run_command(session, subject, words, false);
    json_t *answer = json_load_file(output_path(session, "out").text, 0, NULL);
    if (succeeded && !answer)
        record(session, VERDICT_FAILED, subject, "it printed no JSON");

    size_t index = 0;
    const json_t *warning = NULL;
    json_array_foreach(json_at(answer, "warnings"), index, warning)
    {
        if (json_is_string(warning))
            record(session, VERDICT_NOTE, subject, "Warning: %s", json_string_value(warning));
    }
    return answer;
}
