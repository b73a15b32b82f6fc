#include "orchestrator/modes/agreement.h"

#include <math.h>

#include "orchestrator/modes/outcomes.h"
#include "support/common.h"
#include "support/json.h"

#define STANDARD_ERRORS 3.0

json_t *agreement_digits(const struct two_results *results, double most)
{
    json_t *digits = json_object();
    struct outcome outcome;
    for (int index = 0; outcome_at(results->first, index, &outcome); index++) {
        const double first = json_figure_at(results->first, outcome.path);
        const double second = outcome_sign(&outcome, results->mirror_axis) *
                              json_figure_at(results->second, outcome.path);
        if (isnan(first) || isnan(second))
            continue;
        const double common = first == second ? most : log10(fabs(second) / fabs(first - second));
        json_object_set_new(digits, outcome.path, json_figure(MAX(MIN(common, most), 0)));
    }
    return digits;
}

json_t *agreement_of_averages(const struct two_results *results)
{
    json_t *compared = json_array();
    bool all_agree = true;
    struct outcome outcome;
    for (int index = 0; outcome_at(results->first, index, &outcome); index++) {
        const json_t *first = json_at(results->first, outcome.statistics);
        const json_t *second = json_at(results->second, outcome.statistics);
        const double means[] = {json_figure_at(first, "mean"),
                                outcome_sign(&outcome, results->mirror_axis) *
                                    json_figure_at(second, "mean")};
        const double error = hypot(json_figure_at(first, "standard_error"),
                                   json_figure_at(second, "standard_error"));
        if (!(error > 0))
            continue;
        const bool agree = fabs(means[0] - means[1]) <= STANDARD_ERRORS * error;
        all_agree = all_agree && agree;
        json_array_append_new(compared, json_pack("{s:s, s:o, s:o, s:b}", "result", outcome.path,
                                                  "means", json_figures(means, 2), "standard_error",
                                                  json_figure(error), "agree", agree));
    }
    return json_pack("{s:o, s:o}", "agree",
                     json_array_size(compared) ? json_boolean(all_agree) : json_null(), "compared",
                     compared);
}
