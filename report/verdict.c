#include "report/verdict.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "report/limits.h"
#include "report/phrases.h"

static enum verdict_kind kind_of(const struct outcome *outcome)
{
    const enum noise_verdict noise = outcome->findings.noise.verdict;
    if (outcome->status == RUN_UNSTABLE)
        return VERDICT_UNSTABLE;
    if (outcome->status == RUN_FAILED && noise != NOISE_FAULT)
        return VERDICT_FAILED;
    switch (noise) {
    case NOISE_FAULT:
        return VERDICT_FAULT;
    case NOISE_IDENTICAL:
        return VERDICT_IDENTICAL;
    case NOISE_ROUNDING:
        return VERDICT_ROUNDING;
    case NOISE_CHAOTIC:
        return VERDICT_CHAOTIC;
    case NOISE_PARTED:
        return VERDICT_PARTED;
    case NOISE_UNMEASURED:
        break;
    }
    const struct shadow_findings *shadow = &outcome->findings.shadow;
    if (outcome->findings.windows.passed == 0)
        return VERDICT_UNCHECKED;
    const bool too_few = shadow->steps > 0 && shadow->digits < outcome->outline.windows.digits;
    return too_few && outcome->status != RUN_INTERRUPTED ? VERDICT_IMPRECISE : VERDICT_VALIDATED;
}

static const char free_of_rounding[] =
    "These digits are free of rounding. They say nothing of the grid's own error.";

static const char parted_on_the_way[] =
    "The two parted on the way, so rounding may have chosen this end in both. These are only the "
    "digits on which they agree.";

/* Each of these adds the evidence, and returns the caveat. */

static const char *of_no_check(const struct outcome *outcome, struct text *evidence)
{
    text_add(evidence, "No second lane checked any step of this run.");
    if (trial_rules_out_checks(&outcome->outline.trial))
        return outcome->outline.trial.noisy_group
                   ? "It can have no windows, no healing and no bound on its rounding."
                   : "It can have no windows, no healing and no bound on its rounding, and a "
                     "resumed run will not go on as this one would.";
    return outcome->outline.mode == MODE_SINGLE
               ? "Use --policy auto to have a second device check it."
           : outcome->outline.mode == MODE_SHARE
               ? "Add --set validate.every=auto to have tiles of it validated."
               : "";
}

static const char *of_shadow(const struct outcome *outcome, struct text *evidence)
{
    const struct shadow_findings *shadow = &outcome->findings.shadow;
    if (shadow->steps == 0)
        return "The results' rounding error was not measured: that needs a shadow, which is a "
               "second "
               "tier with room for the whole domain, over enough of the last steps. See "
               "validate.shadow.";
    const bool whole = shadow->from == 0 && shadow->to == shadow->steps;
    text_add(evidence, " %s ran ", shadow->device);
    if (whole)
        text_add(evidence, "the whole case");
    else
        text_add(evidence, "steps %lld to %lld", (long long)shadow->from, (long long)shadow->to);
    text_add(evidence, " in %s as well", tier_name(shadow->tier));
    if (shadow->tier == outcome->outline.lanes->tier)
        text_add(evidence, ", with errors of that rounding's size put in");
    if (shadow->blown_up) {
        text_add(evidence, ", and there it blew up.");
        return "Trust none of the results.";
    }
    if (shadow->chaotic || shadow->amplified) {
        text_add(evidence, ", and the two part exponentially.");
        return "No precision holds such a trajectory for long, so rely on the averages over time, "
               "within their sampling error.";
    }
    if (isfinite(shadow->digits))
        text_add(evidence,
                 ": against rounding the main results keep %.1f digits or more (limit %g), the "
                 "fewest in %s%s",
                 floor(10 * shadow->digits) / 10, outcome->outline.windows.digits, shadow->weakest,
                 shadow->on_larger_scale ? ", counted from the size of its group" : "");
    text_add(evidence, ".");
    if (*shadow->unjudged)
        text_add(evidence,
                 " No limit holds for %s, which is not finite or cannot be told from 0; give it a "
                 "scale if it should be 0.",
                 shadow->unjudged);
    if (shadow->parted)
        return parted_on_the_way;
    if (shadow->unsteady)
        return "The results go to and fro, and rounding in the earlier steps may have started "
               "that, or set its phase. So rely on the averages over time, once they no longer "
               "drift, or measure the rest with validate.shadow = 1.";
    return whole
               ? "The results' digits are free of rounding. They say nothing of the model's own "
                 "error."
               : "The results' digits are free of rounding, if errors grew before those steps as "
                 "they "
                 "did within "
                 "them; validate.shadow = 1 makes sure. They say nothing of the model's own error.";
}

static const char *of_windows(const struct outcome *outcome, struct text *evidence)
{
    const struct outline *outline = &outcome->outline;
    const struct window_findings *windows = &outcome->findings.windows;
    const struct lane_outline *validator = &outline->lanes[outline->lane_count - 1];
    text_add(evidence,
             "%s replayed %lld window%s of the %s run in %s, %s of its cell steps. The worst error "
             "was %.2g (tolerance %.2g) and the drift %.2g (limit %.2g).",
             validator->device, (long long)windows->passed, windows->passed == 1 ? "" : "s",
             tier_name(outline->lanes[0].tier), tier_name(validator->tier),
             phrase_share(windows->coverage).text, windows->max_error, outline->windows.tolerance,
             windows->drift, outline->windows.max_drift);
    return of_shadow(outcome, evidence);
}

static const char *of_equal_lanes(const struct outcome *outcome, struct text *evidence)
{
    text_add(evidence, "The lanes had the same values at every sample.");
    return outcome->outline.one_card
               ? "To learn how many digits are real, compare two tiers."
               : "That tests the devices. To learn how many digits are real, compare two tiers.";
}

/* "The heat has settled: ..." */
static void add_settling(const struct outcome *outcome, struct text *evidence)
{
    text_add(evidence,
             "The %s has settled, to rest or to a cycle, and is not chaotic: %sa small disturbance "
             "of a lane's final state "
             "does not grow. ",
             outcome->outline.system->description.subject,
             outcome->findings.noise.growth.exponential
                 ? "a passing instability amplified rounding, but "
                 : "");
}

/* Lanes that have settled apart may still share their results. */
static void add_a_result(const orch_results *results, struct text *evidence)
{
    for (const struct result *entry = results->entries; entry < results->entries + results->count;
         entry++)
        if (entry->traits.show == ORCH_SHOW_MAIN && !isnan(entry->real_digits)) {
            text_add(evidence, " They agree to %.1f digits in %s.", entry->real_digits,
                     entry->path);
            return;
        }
}

static const char *of_rounding(const struct outcome *outcome, struct text *evidence)
{
    const struct noise_findings *noise = &outcome->findings.noise;
    if (noise->growth.exponential)
        add_settling(outcome, evidence);
    text_add(evidence, "The lanes differ by %.2g%s.", noise->error,
             noise->growth.exponential ? ""
                                       : ", and that has grown no faster than a power of time");
    if (noise->growth.exponential)
        add_a_result(&outcome->results, evidence);
    return noise->growth.exponential && noise->horizon_reached ? parted_on_the_way
                                                               : free_of_rounding;
}

static const char *of_parted_lanes(const struct outcome *outcome, struct text *evidence)
{
    if (outcome->findings.noise.settled) {
        add_settling(outcome, evidence);
        text_add(evidence, "Yet the lanes' states have no digit in common.");
        add_a_result(&outcome->results, evidence);
        return "Rounding chose among several states, or the tier is too coarse for the case. A "
               "result that those states share keeps its digits.";
    }
    text_add(evidence,
             "The lanes have had no digit in common, by t = %.4g, and the samples do not show an "
             "exponential growth.",
             outcome->findings.noise.horizon);
    return "That is chaos too quick for the samples, or a tier too coarse for the case. Lower "
           "output.every, or compare finer tiers.";
}

/* With the first that differs as the example, or else the first of all. */
static void add_averages(const struct noise_findings *noise, struct text *evidence)
{
    if (noise->average_count == 0) {
        text_add(evidence, " There are too few samples to judge a time average.");
        return;
    }
    const struct compared_average *average = noise->averages;
    while (!averages_agree(noise) && average->agree)
        average++;
    text_add(evidence,
             " Their time averages %s their sampling error%s: those of %s are %.4g and %.4g, with "
             "a standard error of %.2g.",
             average->agree ? "agree within" : "differ by more than",
             average->agree ? "" : ", so average for longer", average->path, average->means[0],
             average->means[1], average->standard_error);
}

static const char *of_chaos(const struct outcome *outcome, struct text *evidence)
{
    const struct system *system = outcome->outline.system;
    const struct noise_findings *noise = &outcome->findings.noise;
    text_add(evidence,
             "The %s amplifies rounding: the lanes part exponentially, at a rate of %.3g a unit of "
             "time, and one digit of the %s %s left at t = %.4g.",
             system->description.subject, noise->growth.rate / system->description.dt,
             system->fields[weakest_field(system, noise->fields)].name,
             noise->horizon_reached ? "was" : "would be", noise->horizon);
    add_averages(noise, evidence);
    return "That is no fault of a device. No precision holds a chaotic trajectory for long, so "
           "rely on statistics, once you know that the scheme itself is stable.";
}

static const char *of_failure(const struct outcome *outcome, struct text *evidence)
{
    const char *error = outcome->error->message;
    if (!*error)
        return "";
    const size_t first_word = strcspn(error, ": ");
    const bool starts_with_a_name = /* such as cuda:0 or cuFFT */
        (error[first_word] == ':' && isdigit((unsigned char)error[first_word + 1])) ||
        strcspn(error, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") < first_word;
    text_add(evidence, "%c%s%s", starts_with_a_name ? *error : toupper((unsigned char)*error),
             error + 1, error[strlen(error) - 1] == '.' ? "" : ".");
    return "";
}

/* "The heat has 5.1 digits and the strain 4.2." */
static void add_digits(const struct outcome *outcome, const char *article, struct text *evidence)
{
    const struct system *system = outcome->outline.system;
    const double *digits = outcome->findings.noise.digits;
    text_add(evidence, " %s %s has %.1f digits", article, system->fields[0].name, digits[0]);
    for (int field = 1; field < system->field_count; field++)
        text_add(evidence, "%s the %s %.1f", field + 1 < system->field_count ? "," : " and",
                 system->fields[field].name, digits[field]);
    text_add(evidence, ".");
}

/* What holds for every verdict on two or more whole runs. */
static const char *of_noise(const struct outcome *outcome, const char *caveat,
                            struct text *evidence)
{
    const struct noise_findings *noise = &outcome->findings.noise;
    if (noise->has_finer_lane)
        text_add(evidence, " A further lane in f64 measured the bias that they share.");
    if (noise->members)
        text_add(evidence,
                 " Over %d members, with %.0f%% probability at %.0f%% confidence:", noise->members,
                 100 * noise->probability, 100 * noise->confidence);
    if (noise->members || noise->has_finer_lane || noise->verdict != NOISE_IDENTICAL)
        add_digits(outcome, noise->members ? "the" : "The", evidence);
    if (noise->verdict == NOISE_IDENTICAL && noise->has_finer_lane)
        caveat = free_of_rounding;
    if (noise->verdict == NOISE_ROUNDING && !noise->tiers_differ && !noise->has_finer_lane)
        caveat = "These are only the digits on which the lanes agree. A bias that they share was "
                 "not measured, so fewer may be real.";
    if (noise->since_step == 0)
        return caveat;
    text_add(evidence, " That counts only from step %lld.", (long long)noise->since_step);
    return "The error made before that step was not measured, so fewer digits may be real.";
}

struct verdict verdict_of(const struct outcome *outcome)
{
    static const struct {
        const char *headline;
        const char *(*explain)(const struct outcome *, struct text *);
    } kinds[] = {
        [VERDICT_UNCHECKED] = {"Unchecked", of_no_check},
        [VERDICT_VALIDATED] = {"Validated", of_windows},
        [VERDICT_IMPRECISE] = {"Too few digits", of_windows},
        [VERDICT_IDENTICAL] = {"Identical", of_equal_lanes},
        [VERDICT_ROUNDING] = {"Rounding", of_rounding},
        [VERDICT_CHAOTIC] = {"Chaotic", of_chaos},
        [VERDICT_PARTED] = {"Parted", of_parted_lanes},
        [VERDICT_FAULT] = {"Fault", of_failure},
        [VERDICT_UNSTABLE] = {"Unstable", of_failure},
        [VERDICT_FAILED] = {"Failed", of_failure},
    };
    struct verdict verdict = {.kind = kind_of(outcome)};
    const int64_t checked_from = stretches_checked_from(outcome->stretches, outcome->outline.steps);
    verdict.partial =
        checked_from > 0 && verdict.kind != VERDICT_UNCHECKED && !outcome_is_a_failure(outcome);
    text_add(&verdict.headline, "%s%s",
             verdict.partial && verdict.kind == VERDICT_VALIDATED ? "Partly validated"
                                                                  : kinds[verdict.kind].headline,
             outcome->status == RUN_RECOVERED     ? ", after a recovery"
             : outcome->status == RUN_INTERRUPTED ? ", and interrupted"
                                                  : "");
    const char *caveat = kinds[verdict.kind].explain(outcome, &verdict.evidence);
    if (!outcome_is_a_failure(outcome) && outcome->findings.noise.verdict != NOISE_UNMEASURED)
        caveat = of_noise(outcome, caveat, &verdict.evidence);
    text_add(&verdict.caveat, "%s", caveat);
    if (trial_rules_out_checks(&outcome->outline.trial)) {
        limits_add_findings(&outcome->outline, &verdict.evidence);
    } else {
        limits_add_findings(&outcome->outline, &verdict.caveat);
        limits_add_missing_checks(outcome, &verdict.caveat);
    }
    if (verdict.partial)
        text_add(&verdict.caveat,
                 " Some steps before step %lld were not checked, and this does not cover them.",
                 (long long)checked_from);
    if (outcome->outline.one_card)
        text_add(&verdict.caveat,
                 "%sEvery lane ran on %s, so this cannot show a faulty card's arithmetic: a check "
                 "on another device can.",
                 verdict.caveat.length ? " " : "", outcome->outline.one_card);
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    text_free(&verdict->headline);
    text_free(&verdict->evidence);
    text_free(&verdict->caveat);
}
