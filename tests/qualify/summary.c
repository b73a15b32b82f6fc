#include "tests/qualify/summary.h"

#include "report/page/html.h"
#include "support/files.h"

#define EACH_RESULT(result, session)                                                               \
    for (const struct stage_result *(result) = (session)->results;                                 \
         (result) < (session)->results + (session)->result_count; (result)++)

#define EACH_FINDING(finding, result)                                                              \
    for (const struct finding *(finding) = (result)->findings; (finding);                          \
         (finding) = (finding)->next)

static int count_missed_targets(const struct session *session)
{
    int count = 0;
    EACH_RESULT(result, session)
    {
        EACH_FINDING(finding, result)
        {
            count += finding->verdict == VERDICT_TARGET_MISSED;
        }
    }
    return count;
}

void summary_headline(const struct session *session, struct text *text)
{
    const int failed = count_stages(session, VERDICT_FAILED);
    const int missed = count_missed_targets(session);
    if (process_interruption())
        text_add(text, "Interrupted: ");
    else if (session->card_count == 0)
        text_add(text, "No usable NVIDIA card: ");
    else if (failed > 0)
        text_add(text, "Failed: ");
    text_add(text, "%d of %d stages passed, %d failed, %d not run",
             count_stages(session, VERDICT_PASSED), session->result_count, failed,
             count_stages(session, VERDICT_NOT_RUN));
    if (missed > 0)
        text_add(text, "; %d target%s missed", missed, missed == 1 ? "" : "s");
}

/* A stage that needs a tool which is not installed leaves nothing of the card untested. */
static bool is_incomplete(const struct session *session)
{
    EACH_RESULT(result, session)
    {
        if (stage_verdict(result) == VERDICT_NOT_RUN && result->commands.length == 0)
            return true;
    }
    return false;
}

const char *summary_advice(const struct session *session)
{
    if (process_interruption())
        return "It is not known whether the card is fit to use. Run qualify again, to its end.";
    if (session->card_count == 0)
        return "Nothing was tested. `orchestrate devices` says why no card can be used.";
    if (count_stages(session, VERDICT_FAILED) > 0)
        return "Not fit to use: do not rely on results from a card that a failed stage names. Stop "
               "other work on it, check its driver and libraries, and run qualify again. If it "
               "still fails, use another card or --devices cpu, and attach the archive to a bug "
               "report.";
    if (session->quick || is_incomplete(session))
        return "No fault was found, but the test was partial. Run qualify without --quick or "
               "--only before you rely on the card.";
    return count_missed_targets(session) > 0
               ? "Fit to use, but slower than it should be. Stop other work on the card and run "
                 "qualify again, or attach the archive to a bug report."
               : "Fit to use. Nothing more is needed.";
}

static const char *tone_of(enum verdict verdict)
{
    static const char *const tones[] = {
        [VERDICT_NOT_RUN] = " class=care",
        [VERDICT_PASSED] = " class=good",
        [VERDICT_FAILED] = " class=bad",
        [VERDICT_NOTE] = "",
        [VERDICT_TARGET_MET] = " class=good",
        [VERDICT_TARGET_MISSED] = " class=care",
        [VERDICT_TARGET_NOT_JUDGED] = " class=care",
    };
    return tones[verdict];
}

static void add_row(struct text *html, enum verdict verdict, const char *subject, const char *text)
{
    text_add(html, "<tr><td width=110>");
    html_element(html, "b", tone_of(verdict), verdict == VERDICT_NOTE ? "" : verdict_name(verdict));
    text_add(html, "<td width=28%%>");
    html_text(html, subject);
    text_add(html, "<td style=white-space:pre-wrap>");
    html_text(html, text);
    text_add(html, "</tr>\n");
}

static void add_header(struct text *html, const struct session *session)
{
    enum verdict tone = VERDICT_PASSED;
    if (count_stages(session, VERDICT_NOT_RUN) + count_missed_targets(session) > 0)
        tone = VERDICT_NOT_RUN;
    if (count_stages(session, VERDICT_FAILED) > 0)
        tone = VERDICT_FAILED;
    struct text headline = {0};
    summary_headline(session, &headline);
    text_add(html, "<header%s><small>orchestrate %s, qualify%s, %s</small>", tone_of(tone),
             ORCHESTRATE_VERSION, session->quick ? " --quick" : "", session->date);
    html_element(html, "h1", "", text_string(&headline));
    text_free(&headline);
    html_element(html, "p", "", summary_advice(session));
    for (int index = 0; index < session->card_count; index++)
        html_element(html, "p", "", session->cards[index].name);
    if (session->quick)
        text_add(html, "<p class=note>A quick run has tiny cases. Its rates say nothing about "
                       "a card's speed.</p>");
    text_add(html, "</header>\n");
}

static void add_overview(struct text *html, const struct session *session)
{
    text_add(html, "<section class=wide><h2>Stages and targets</h2><table>\n");
    EACH_RESULT(result, session)
    {
        add_row(html, stage_verdict(result), result->stage->name, result->stage->title);
    }
    EACH_RESULT(result, session)
    {
        EACH_FINDING(finding, result)
        {
            if (finding->verdict >= VERDICT_TARGET_MET)
                add_row(html, finding->verdict, finding->subject, text_string(&finding->text));
        }
    }
    text_add(html, "</table></section>\n");
}

static void add_stage(struct text *html, const struct stage_result *result)
{
    text_add(html, "<section class=wide><h2>%s <span>%s, %.1f s</span></h2><table>\n",
             result->stage->title, verdict_name(stage_verdict(result)), result->seconds);
    EACH_FINDING(finding, result)
    {
        add_row(html, finding->verdict, finding->subject, text_string(&finding->text));
    }
    text_add(html, "</table>");
    if (result->commands.length > 0) {
        text_add(html, "<details><summary class=note>Commands, numbered as in output/</summary>");
        html_element(html, "pre", "", text_string(&result->commands));
        text_add(html, "</details>");
    }
    text_add(html, "</section>\n");
}

static status write_page(const struct session *session, orch_error *error)
{
    struct text html = {0};
    text_add(&html,
             "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport "
             "content=\"width=device-width\"><title>orchestrate: qualify</title>\n"
             "<style>%s</style>\n",
             page_style);
    add_header(&html, session);
    text_add(&html, "<main>");
    add_overview(&html, session);
    EACH_RESULT(result, session)
    {
        add_stage(&html, result);
    }
    text_add(&html, "</main></html>\n");
    const status written = html.truncated ? OUT_OF_MEMORY(error)
                                          : file_replace(session_path(session, "qualify.html").text,
                                                         html.characters, html.length, error);
    text_free(&html);
    return written;
}

static json_t *describe_stage(const struct stage_result *result)
{
    json_t *findings = json_array();
    EACH_FINDING(finding, result)
    {
        json_array_append_new(findings, json_pack("{s:s, s:o, s:o}", "verdict",
                                                  verdict_name(finding->verdict), "subject",
                                                  json_text(finding->subject), "text",
                                                  json_text(text_string(&finding->text))));
    }
    return json_pack("{s:s, s:s, s:f, s:o}", "name", result->stage->name, "verdict",
                     verdict_name(stage_verdict(result)), "seconds", result->seconds, "findings",
                     findings);
}

static status write_json(const struct session *session, orch_error *error)
{
    json_t *stages = json_array();
    EACH_RESULT(result, session)
    {
        json_array_append_new(stages, describe_stage(result));
    }
    json_t *root = json_pack("{s:i, s:s, s:b, s:o}", "format", 1, "version", ORCHESTRATE_VERSION,
                             "quick", session->quick, "stages", stages);
    const struct path path = session_path(session, "qualify.json");
    const bool written = json_dump_file(root, path.text, JSON_INDENT(2)) == 0;
    json_decref(root);
    return written ? STATUS_OK : FAIL(error, STATUS_SYSTEM_FAILED, "cannot write %s", path.text);
}

status summary_write(const struct session *session, orch_error *error)
{
    TRY(write_page(session, error));
    return write_json(session, error);
}
