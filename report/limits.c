#include "report/limits.h"

static void add_repeatability(const struct trial_findings *trial, struct text *text)
{
    static const struct {
        const char *seen, *causes[2]; /* of a difference in rounding, and of a larger one */
    } variations[] = {
        [VARIES_BY_INSTANCE] =
            {"two runs from the start",
             {"Atomics, or threads that add in any order, do that",
              "Look for random numbers, or for hidden state outside its arrays"}},
        [VARIES_BY_HISTORY] = {"a run and a copy that was given its state",
                               {"Some hidden state, or the layout of its arrays, affects its "
                                "rounding",
                                "It has hidden state, such as a time, an earlier step or a "
                                "generator of random numbers"}},
        [VARIES_BY_CALLS] = {"the same steps in one call and in several",
                             {"Its rounding depends on where a call ends"}},
    };
    const bool grossly = trial->repeats == REPEATS_NOT;
    text_add(text,
             " The model is not repeatable%s: in a trial, %s differed%s. %s; it is no "
             "device's fault.",
             grossly ? "" : " bit for bit", variations[trial->variation].seen,
             grossly ? "" : " by rounding", variations[trial->variation].causes[grossly]);
    if (grossly)
        text_add(text, " Keep all that a step depends on in the state, and seed random numbers by "
                       "the step's number.");
}

void limits_add_findings(const struct outline *outline, struct text *text)
{
    const struct trial_findings *trial = &outline->trial;
    if (trial->repeats != REPEATS_EXACTLY)
        add_repeatability(trial, text);
    if (trial->noisy_group)
        text_add(text,
                 " The model claims f64, but in a trial its step left a noise of %.0e in %s, far "
                 "above that of doubles. Some of it computes in f32, or solves to a loose "
                 "tolerance, and "
                 "every lane would share that error.",
                 trial->noise, trial->noisy_group);
    if (trial->singles == SINGLES_ARE_WIDE)
        text_add(text, " The model claims f32 but computes in f64, and only its stored values are "
                       "rounded.");
    if (trial->singles == SINGLES_SEEM_WIDE)
        text_add(text,
                 " In a trial its f32 steps gave just the f64 ones, rounded. Unless its step is "
                 "very simple, it claims f32 but computes in f64, and would lose more digits in "
                 "true f32.");
}

static bool drives_a_card(const struct outline *outline)
{
    bool on_a_card = false;
    for (int lane = 0; lane < outline->lane_count; lane++)
        on_a_card |= outline->lanes[lane].on_a_card;
    return on_a_card && !outline->system->description.uses_devices;
}

void limits_add_missing_checks(const struct outcome *outcome, struct text *text)
{
    const struct outline *outline = &outcome->outline;
    const struct trial_findings *trial = &outline->trial;
    if (trial->repeats == REPEATS_TO_ROUNDING)
        text_add(text, " So no replay could search for a fault, and a healed or resumed run ends "
                       "with other last bits.");
    if (trial->singles == SINGLES_ARE_WIDE)
        text_add(text, " So nothing here shows what arithmetic in f32 would lose.");
    const struct shadow_findings *shadow = &outcome->findings.shadow;
    const bool shadowed = shadow->steps > 0 && shadow->from == 0;
    if (outline->has_windows && !outline->system->model->guard &&
        outcome->findings.windows.coverage < 1)
        text_add(text, " The model has no guard, so a bit that flips between the windows %s.",
                 shadowed ? "would count as rounding"
                          : "may go unseen; validate.every = validate.window replays every step");
    if (drives_a_card(outline))
        text_add(text, " It drives its cards itself, so they had no third opinion.");
    if (outcome->log->count > 0 && !outline->system->description.tested)
        for (int index = 0; index < outcome->log->count; index++)
            if (outcome->log->events[index].kind == EVENT_TRANSIENT ||
                outcome->log->events[index].kind == EVENT_FAULT) {
                text_add(text, " A model that stops being repeatable after its first steps would "
                               "look like such a fault.");
                break;
            }
}

json_t *limits_json(const struct outline *outline)
{
    static const char *const repeats[] = {"exactly", "to-rounding", "no"};
    const struct trial_findings *trial = &outline->trial;
    const bool none = trial_rules_out_checks(trial);
    const struct {
        const char *name;
        bool missing;
    } checks[] = {
        {"guard", !outline->system->model->guard},
        {"windows", none},
        {"rounding", none},
        {"replay", trial->repeats != REPEATS_EXACTLY},
        {"f32-arithmetic", trial->singles == SINGLES_ARE_WIDE},
        {"third-opinion", drives_a_card(outline)},
    };
    json_t *missing = json_array();
    for (int index = 0; index < COUNT_OF(checks); index++)
        if (checks[index].missing)
            json_array_append_new(missing, json_string(checks[index].name));
    return json_pack("{s:s?, s:o}", "repeatable", trial->held ? repeats[trial->repeats] : NULL,
                     "missing_checks", missing);
}
