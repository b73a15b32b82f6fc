#include "orchestrator/report/verdict.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "orchestrator/report/phrases.h"
#include "support/json.h"

struct verdict {
    const char *headline, *caveat;
    struct text evidence;
};

static bool says(const json_t *json, const char *path, const char *word)
{
    return strcmp(json_text_at(json, path), word) == 0;
}

static void of_windows(const json_t *report, struct verdict *verdict)
{
    const json_t *validation = json_at(report, "validation");
    const double passed =
        json_figure_at(validation, "windows") - json_figure_at(validation, "failed");
    if (!(passed > 0)) {
        verdict->headline = "Unchecked";
        text_add(&verdict->evidence, "No second lane checked any step of this run.");
        verdict->caveat = says(report, "mode", "single")
                              ? "Use --policy auto to have a second device check it."
                          : says(report, "mode", "share")
                              ? "Add --set validate.every=auto to have tiles of it audited."
                              : "";
        return;
    }
    const json_t *lanes = json_at(report, "lanes");
    const json_t *validator = json_array_get(lanes, json_array_size(lanes) - 1);
    verdict->headline = "Validated";
    text_add(&verdict->evidence,
             "%s replayed %.0f window%s of the %s run in %s, %s of its cell steps. The worst error "
             "was %.2g (tolerance %.2g) and the drift %.2g (limit %.2g).",
             json_text_at(validator, "device"), passed, passed == 1 ? "" : "s",
             json_text_at(report, "lanes.0.tier"), json_text_at(validator, "tier"),
             phrase_share(json_figure_at(validation, "coverage")).text,
             json_figure_at(validation, "max_error"), json_figure_at(validation, "tolerance"),
             json_figure_at(validation, "drift"), json_figure_at(validation, "max_drift"));
    verdict->caveat = json_figure_at(validation, "coverage") < 1
                          ? "A pass bounds the error made within the windows. It does not see a "
                            "fault between them, and does not bound the error of the final answer, "
                            "which --policy redundant measures."
                          : "A pass bounds the error made within each window. It does not bound "
                            "the error of the final answer, which --policy redundant measures.";
}

static void of_chaos(const json_t *noise, struct verdict *verdict)
{
    verdict->headline = "Chaotic";
    text_add(&verdict->evidence,
             "The flow amplifies rounding: the lanes part exponentially, at a rate of %.3g a unit "
             "of time, and one digit of the velocity %s left at t = %.4g.",
             json_figure_at(noise, "growth_rate"),
             json_is_true(json_at(noise, "horizon_reached")) ? "was" : "would be",
             json_figure_at(noise, "horizon"));
    const json_t *agree = json_at(noise, "time_averages.agree");
    if (json_is_boolean(agree))
        text_add(&verdict->evidence, json_is_true(agree)
                                         ? " Their time averages agree within their sampling error."
                                         : " Their time averages differ by more than their "
                                           "sampling error: average for longer.");
    verdict->caveat = "That is the flow's nature and not a fault. No precision holds one "
                      "trajectory for long, so rely on statistics.";
}

static void of_noise(const json_t *report, struct verdict *verdict)
{
    const json_t *noise = json_at(report, "noise");
    if (says(noise, "verdict", "identical")) {
        verdict->headline = "Identical";
        text_add(&verdict->evidence, "The lanes had the same values at every sample.");
        verdict->caveat =
            *json_text_at(report, "one_card")
                ? "To learn how many digits are real, compare two tiers."
                : "That tests the devices. To learn how many digits are real, compare two tiers.";
    } else if (says(noise, "verdict", "chaotic")) {
        of_chaos(noise, verdict);
    } else {
        verdict->headline = "Rounding";
        text_add(&verdict->evidence,
                 "The lanes differ by %.2g, and that has grown no faster than a power of time.",
                 json_figure_at(noise, "error"));
        verdict->caveat =
            "These digits are free of rounding. They say nothing of the grid's own error.";
    }

    const bool ensemble = json_at(noise, "members") != NULL;
    if (ensemble)
        text_add(&verdict->evidence,
                 " Over %.0f members, with %.0f%% probability at %.0f%% confidence:",
                 json_figure_at(noise, "members"), 100 * json_figure_at(noise, "probability"),
                 100 * json_figure_at(noise, "confidence"));
    if (ensemble || !says(noise, "verdict", "identical"))
        text_add(&verdict->evidence, " %s velocity has %.1f digits and the pressure %.1f.",
                 ensemble ? "the" : "The", json_figure_at(noise, "digits.velocity"),
                 json_figure_at(noise, "digits.pressure"));
    if (ensemble)
        verdict->caveat = "An ensemble sees random error, and cannot tell a fault from the flow. "
                          "Comparing tiers, with --policy redundant, can, and also sees bias.";
    if (json_figure_at(noise, "since_step") > 0) {
        text_add(&verdict->evidence, " That counts only from step %.0f.",
                 json_figure_at(noise, "since_step"));
        verdict->caveat =
            "The error made before that step was not measured, so fewer digits may be real.";
    }
}

static void of_failure(const json_t *report, struct verdict *verdict)
{
    verdict->headline = says(report, "status", "unstable")       ? "Unstable"
                        : says(report, "noise.verdict", "fault") ? "Fault"
                                                                 : "Failed";
    const char *error = json_text_at(report, "error");
    if (*error)
        text_add(&verdict->evidence, "%c%s%s",
                 strncmp(error, "cuda:", 5) ? toupper((unsigned char)*error) : *error, error + 1,
                 error[strlen(error) - 1] == '.' ? "" : ".");
}

static json_t *caveat_json(const json_t *report, const char *caveat)
{
    const char *card = json_text_at(report, "one_card");
    if (!*card)
        return json_string(caveat);
    return json_sprintf("%s%sEvery lane ran on %s, so this cannot show a faulty card's "
                        "arithmetic: a check on another device can.",
                        caveat, *caveat ? " " : "", card);
}

json_t *verdict_json(const json_t *report)
{
    struct verdict verdict = {.caveat = ""};
    if (says(report, "status", "failed") || says(report, "status", "unstable"))
        of_failure(report, &verdict);
    else if (json_is_object(json_at(report, "noise")))
        of_noise(report, &verdict);
    else
        of_windows(report, &verdict);

    const char *aside = says(report, "status", "recovered")     ? ", after a recovery"
                        : says(report, "status", "interrupted") ? ", and interrupted"
                                                                : "";
    json_t *json = json_pack(
        "{s:o, s:o, s:o}", "headline", json_sprintf("%s%s", verdict.headline, aside), "evidence",
        json_text(text_string(&verdict.evidence)), "caveat", caveat_json(report, verdict.caveat));
    text_free(&verdict.evidence);
    return json;
}
