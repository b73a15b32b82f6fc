/* Values that may change in time. */
#include <stdlib.h>
#include <string.h>

#include "physics/flow/case/reader.h"
#include "physics/flow/solver/timing.h"
#include "support/separation.h"
#include "support/waveform.h"

/* NULL unless the key is a formula that names t, which is then resolved. */
static status read_timed(struct reader *reader, const char *key, struct formula **formula)
{
    const char *text = "";
    *formula = NULL;
    if (setting_kind(setting_find(reader->root, key)) != SETTING_STRING)
        return STATUS_OK;
    TRY(setting_string(reader->root, key, &text, reader->error));
    const status result = formula_create_in_time(text, formula, reader->error);
    if (result == STATUS_BAD_INPUT)
        return REFUSE_KEY(reader, key, "in %s, %s", key, reader->error->message);
    TRY(result);
    if (formula_uses_time(*formula))
        return config_put_string(reader->settings->resolved, key, formula_text(*formula),
                                 reader->error);
    formula_free(*formula);
    *formula = NULL;
    return STATUS_OK;
}

static status check_start(struct reader *reader, const char *key, struct formula *formula)
{
    return isfinite(formula_at_time(formula, 0))
               ? STATUS_OK
               : REFUSE_KEY(reader, key, "%s is not finite at t = 0.", key);
}

status read_course(struct reader *reader, const char *key, struct formula **formula, double *value)
{
    TRY(read_timed(reader, key, formula));
    if (!*formula)
        return read_number(reader, key, ANY_NUMBER, value);
    if (!formula_is_constant(*formula))
        return REFUSE_KEY(reader, key, "%s may depend on t, but not on x, y or z.", key);
    return check_start(reader, key, *formula);
}

/* The term that has this factor, which is added if it is new. The steady one comes first. */
static status find_term(struct reader *reader, const char *key, const char *time,
                        struct varying *varying, struct term **found)
{
    const bool steady = strcmp(time, "1") == 0;
    for (*found = varying->terms; *found < varying->terms + varying->count; ++*found)
        if ((*found)->factor ? strcmp(formula_text((*found)->factor), time) == 0 : steady)
            return STATUS_OK;
    if (varying->count == MAX_TERMS)
        return REFUSE_KEY(reader, key,
                          "%s brings the different courses in time to more than %d. Gather those "
                          "that have the same shape in space, as in y*(1 + sin(t) + sin(2*t)).",
                          key, MAX_TERMS);
    if (steady) {
        memmove(varying->terms + 1, varying->terms, (size_t)varying->count * sizeof **found);
        *found = varying->terms;
    }
    varying->count++;
    **found = (struct term){.peak = 1};
    if (steady)
        return STATUS_OK;
    TRY(formula_create_in_time(time, &(*found)->factor, reader->error));
    (*found)->peak = formula_peak((*found)->factor);
    return check_start(reader, key, (*found)->factor);
}

static status add_product(struct reader *reader, const char *key, const char *space,
                          const char *time, int entry, struct varying *varying)
{
    struct term *term = NULL;
    TRY(find_term(reader, key, time, varying, &term));
    struct formula **formula = &term->field.formula[entry];
    TRY(formula_create(space, formula, reader->error));
    if (formula_is_constant(*formula)) {
        formula_evaluate_row(*formula, 0, 0, 1, &term->field.constant[entry]);
        formula_free(*formula);
        *formula = NULL;
    }
    return STATUS_OK;
}

static status add_timed(struct reader *reader, const char *key, const struct formula *formula,
                        int entry, struct varying *varying)
{
    struct separation parts;
    status result = formula_separate(formula, &parts, reader->error);
    if (result == STATUS_BAD_INPUT)
        result = REFUSE_KEY(reader, key, "in %s, %s.", key, reader->error->message);
    for (int index = 0; index < parts.count && result == STATUS_OK; index++)
        result = add_product(reader, key, parts.products[index].space, parts.products[index].time,
                             entry, varying);
    separation_free(&parts);
    return result;
}

static status add_steady(struct reader *reader, const char *key, int entry, struct varying *varying)
{
    struct field field = {0};
    struct term *term = NULL;
    status result = read_field(reader, key, true, &field);
    if (result == STATUS_OK && (field.formula[0] || field.constant[0] != 0))
        result = find_term(reader, key, "1", varying, &term);
    if (result != STATUS_OK || !term) {
        field_free(&field);
        return result;
    }
    term->field.formula[entry] = field.formula[0];
    term->field.constant[entry] = field.constant[0];
    return STATUS_OK;
}

status read_varying(struct reader *reader, const char *key, bool scalar, struct varying *varying)
{
    const int entries = scalar ? 1 : reader->problem->grid.dimensions;
    if (!scalar)
        TRY(check_length(reader, key, entries));
    for (int entry = 0; entry < entries; entry++) {
        const struct setting_path path = key_entry(key, entry);
        const char *own = scalar ? key : path.text;
        struct formula *formula = NULL;
        status result = read_timed(reader, own, &formula);
        if (result == STATUS_OK)
            result = formula ? add_timed(reader, own, formula, entry, varying)
                             : add_steady(reader, own, entry, varying);
        formula_free(formula);
        TRY(result);
    }
    if (varying->count == 0 && is_given(reader, key))
        varying->terms[varying->count++].peak = 1;
    return STATUS_OK;
}

double varying_rate(const struct varying *varying)
{
    double rate = 0;
    for (const struct term *term = varying->terms; term < varying->terms + varying->count; term++)
        rate = fmax(rate, term->factor ? formula_rate(term->factor) : 0);
    return rate;
}

status read_waveform(struct reader *reader, const char *key, struct waveform **waveform)
{
    char *path = NULL;
    if (!is_given(reader, key))
        return STATUS_OK;
    status result = settings_locate_file(reader->settings, key, &path, reader->error);
    if (result == STATUS_OK &&
        (result = waveform_read(path, waveform, reader->error)) == STATUS_BAD_INPUT)
        setting_blame(reader->root, key, reader->error);
    free(path);
    TRY(result);
    const struct waveform *table = *waveform;
    const double first = table->rows->factor, last = table->rows[table->count - 1].factor;
    if (fabs(last - first) > 0.02 * waveform_peak(table))
        orch_warn(
            reader->warnings,
            "%s ends at %.3g and begins again at %.3g. Its period is %.6g, from its first time "
            "to its last; to avoid the jump, repeat the first factor in a last row",
            key, last, first, table->rows[table->count - 1].time - table->rows->time);
    return STATUS_OK;
}

status check_endless_drives(struct reader *reader)
{
    if (!*reader->endless.text || is_given(reader, "reference.velocity") ||
        is_given(reader, "time.dt"))
        return STATUS_OK;
    return REFUSE_KEY(reader, reader->endless.text,
                      "the speed in %s grows without end, so it cannot set the time step. Give "
                      "reference.velocity, the largest speed of the run.",
                      reader->endless.text);
}
