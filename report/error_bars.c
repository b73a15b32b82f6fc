#include "report/error_bars.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 15 };

/* The way left to a steady state counts if the run has settled, since that state is then what it
 * claims to give. NaN if neither rounding nor the grid was measured. */
static double bound_of(const struct outcome *outcome, const struct result *result)
{
    const struct uncertainty *known = &result->uncertainty;
    if (isnan(known->rounding) && isnan(known->grid))
        return NAN;
    return fmax(known->rounding, 0) + fmax(known->grid, 0) + fmax(known->sampling, 0) +
           (outcome->settled ? fmax(known->convergence, 0) : 0);
}

/* To one digit. */
static double rounded_up(double bound)
{
    const double unit = pow(10, floor(log10(bound)));
    return isfinite(bound) && bound > 0 ? unit * ceil(bound / unit) : bound;
}

/* With its trailing zeros, but no point that has nothing after it. */
static struct short_text format_significant(double value, int digits)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%#.*g", digits, value);
    char *point = strchr(out.text, '.');
    if (point && !isdigit((unsigned char)point[1]))
        memmove(point, point + 1, strlen(point));
    return out;
}

/* A `rough` value, whose error is more than rounding, is written up to the digit of its bar. */
static struct written_value write_bounded(double value, double bound, bool rough, int most_digits)
{
    const double magnitude = floor(log10(fabs(value)));
    const int real = (int)fmin(fmax(magnitude - ceil(log10(2 * bound)) + 1, 0), most_digits);
    const int written = rough || real == 0
                            ? (int)fmin(fmax(magnitude - floor(log10(bound)) + 1, 1), most_digits)
                            : real;
    struct written_value out = {{"0"}, .digits = real};
    if (fabs(value) > bound)
        out.value = format_significant(value, written);
    const double bar = rounded_up(bound + fabs(strtod(out.value.text, NULL) - value));
    if (bar > 0)
        snprintf(out.bar.text, sizeof out.bar.text, "%.1g", bar);
    return out;
}

static struct written_value write_last(const struct outcome *outcome, const struct result *result)
{
    const double bound = bound_of(outcome, result);
    struct written_value out = {.digits = -1};
    if (result->kind == RESULT_INTEGER)
        snprintf(out.value.text, sizeof out.value.text, "%lld", (long long)result->integer);
    else if (isnan(bound) || (result->number == 0 && bound == 0))
        snprintf(out.value.text, sizeof out.value.text, "%.*g", result->traits.digits,
                 result->number);
    else
        out = write_bounded(result->number, bound, result->uncertainty.grid > 0,
                            result->traits.compared ? MOST_DIGITS : result->traits.digits);
    if (!result->traits.compared && out.digits == result->traits.digits)
        *out.bar.text = '\0';
    out.digits = result->traits.compared ? out.digits : -1;
    return out;
}

static bool is_chaotic(const struct outcome *outcome)
{
    return outcome->outline.system->description.chaotic || outcome->findings.shadow.chaotic ||
           outcome->findings.noise.verdict == NOISE_CHAOTIC;
}

/* The entry of its mean over time, which may be the result itself; NULL if it has no error. */
static const struct result *average_of(const struct outcome *outcome, const struct result *result)
{
    const orch_results *results = &outcome->results;
    if (outcome->settled || !isfinite(result->traits.standard_error))
        return NULL;
    for (const struct result *other = result; other < results->entries + results->count; other++)
        if (other - other->base_offset == result && isfinite(other->uncertainty.sampling))
            return other;
    return NULL;
}

/* In chaos, rounding only draws another sample, so it counts where it exceeds what that explains.
 */
static struct written_value write_average(const struct outcome *outcome,
                                          const struct result *average)
{
    const struct uncertainty *known = &average->uncertainty;
    const double explained = is_chaotic(outcome) ? 2 * known->sampling : 0;
    return write_bounded(average->number,
                         known->sampling + fmax(known->rounding - explained, 0) +
                             fmax(known->grid, 0),
                         true, MOST_DIGITS);
}

struct written_value write_result(const struct outcome *outcome, const struct result *result)
{
    const struct result *average = is_chaotic(outcome) ? average_of(outcome, result) : NULL;
    return average ? write_average(outcome, average) : write_last(outcome, result);
}

static bool shows_averages(const struct outcome *outcome)
{
    for (struct row row = {&outcome->results, ORCH_SHOW_MAIN, INT32_MAX};
         is_chaotic(outcome) && row_next(&row);)
        if (row.kind == ROW_NUMBERS && average_of(outcome, row.values[0]))
            return true;
    return false;
}

/* Of a row that goes to and fro by more than its error. */
static void add_averages(const struct outcome *outcome, const struct row *row, struct text *text)
{
    bool swings = false;
    for (int index = 0; index < row->count; index++) {
        const struct result *value = row->values[index];
        if (!average_of(outcome, value))
            return;
        swings |= value->swing > fmax(1e-3 * fmax(fabs(value->number), value->traits.group_scale),
                                      bound_of(outcome, value));
    }
    for (int index = 0; swings && index < row->count; index++) {
        const struct written_value mean =
            write_average(outcome, average_of(outcome, row->values[index]));
        text_add(text, "%s%s%s%s",
                 index          ? ", "
                 : text->length ? "; time average "
                                : "time average ",
                 mean.value.text, *mean.bar.text ? " ± " : "", mean.bar.text);
    }
}

void phrase_remark(const struct outcome *outcome, const struct row *row, struct text *text)
{
    const bool averaged = is_chaotic(outcome) && average_of(outcome, row->values[0]);
    bool unmeasured = false;
    double change = 0;
    for (int index = 0; index < row->count && row->kind == ROW_NUMBERS; index++) {
        const struct result *value = row->values[index];
        const double bound = bound_of(outcome, value);
        if (value->kind != RESULT_NUMBER || !value->traits.compared)
            continue;
        unmeasured |= isnan(bound) && !averaged;
        if (value->uncertainty.convergence > (averaged ? value->uncertainty.sampling : 10 * bound))
            change = fmax(change, value->uncertainty.convergence);
    }
    if (unmeasured)
        text_add(text, "digits not measured");
    else if (change > 0)
        text_add(text, "may yet change by %.1g", rounded_up(change));
    if (row->kind == ROW_NUMBERS && !is_chaotic(outcome))
        add_averages(outcome, row, text);
    else if (row->kind == ROW_NUMBERS && !averaged && shows_averages(outcome))
        text_add(text, "%sat the last step", text->length ? "; " : "");
}

void phrase_error_bars(const struct outcome *outcome, struct text *text)
{
    const struct system *system = outcome->outline.system;
    bool rounding = false, grid = false, convergence = false;
    for (int index = 0; index < outcome->results.count; index++) {
        const struct uncertainty *known = &outcome->results.entries[index].uncertainty;
        rounding |= !isnan(known->rounding);
        grid |= !isnan(known->grid);
        convergence |= outcome->settled && !isnan(known->convergence);
    }
    const bool averages = shows_averages(outcome);
    const char *causes[4];
    int count = 0;
    const struct {
        bool measured;
        const char *name;
    } all[] = {{averages, "sampling"},
               {rounding, "rounding"},
               {convergence && rounding, "convergence"},
               {grid, "the grid"}};
    for (int index = 0; index < COUNT_OF(all); index++)
        if (all[index].measured)
            causes[count++] = all[index].name;

    text_add(text, "%s",
             averages                                             ? "averaged over time"
             : system->description.iterations || outcome->settled ? ""
                                                                  : "at the last step");
    for (int index = 0; index < count; index++)
        text_add(text, "%s%s",
                 index > 0      ? (index + 1 < count ? ", " : " and ")
                 : text->length ? ", ± the error of "
                                : "± the error of ",
                 causes[index]);
    if (count > 0 && !grid && system->model->coarsen)
        text_add(text, ", but not the grid's");
}
