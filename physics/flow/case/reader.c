#include "physics/flow/case/reader.h"

#include <stdio.h>

#include "support/formula.h"
#include "support/spelling.h"

const char *const axis_names[] = {"x", "y", "z", NULL};

bool is_given(const struct reader *reader, const char *key)
{
    return setting_find(reader->root, key) != NULL;
}

status require_key(struct reader *reader, const char *key, const char *example)
{
    return setting_require(reader->root, key, example, reader->error);
}

const char *later_key(const struct reader *reader, const char *first, const char *second)
{
    const int first_number = setting_override_number(setting_find(reader->root, first));
    const int second_number = setting_override_number(setting_find(reader->root, second));
    return second_number > first_number ? second : first;
}

status refuse_other_keys(struct reader *reader, const char *group, const char *const keys[],
                         const char *what)
{
    return settings_refuse_others(reader->settings, group, keys, what, reader->error);
}

status read_number(struct reader *reader, const char *key, struct range range, double *value)
{
    return settings_read_number(reader->settings, key, range, value, reader->error);
}

status read_optional_number(struct reader *reader, const char *key, struct range range,
                            double *value)
{
    return is_given(reader, key) ? read_number(reader, key, range, value) : STATUS_OK;
}

status read_integer(struct reader *reader, const char *key, int64_t lowest, int64_t highest,
                    int64_t *value)
{
    return orch_read_integer(reader->settings, key, lowest, highest, value, reader->error);
}

status read_choice(struct reader *reader, const char *key, const char *const names[], int *index)
{
    return orch_read_choice(reader->settings, key, names, index, reader->error);
}

status read_optional_axis(struct reader *reader, const char *key, int *axis)
{
    if (!is_given(reader, key))
        return STATUS_OK;
    TRY(read_choice(reader, key, axis_names, axis));
    if (*axis >= reader->problem->grid.dimensions)
        return REFUSE_KEY(reader, key, "%s is z, but the case is 2-D. Use x or y.", key);
    return STATUS_OK;
}

status check_length(struct reader *reader, const char *key, int count)
{
    const struct setting *list = setting_find(reader->root, key);
    if (setting_kind(list) != SETTING_LIST)
        return list ? refuse_value(list, reader->error, "a list of %d in brackets", count)
                    : STATUS_OK;
    if (setting_count(list) == count)
        return STATUS_OK;
    const status result = refuse_value(list, reader->error, "a list of %d", count);
    if (count == reader->problem->grid.dimensions)
        error_set(reader->error, "%s, since domain.cells makes the case %d-D",
                  reader->error->message, count);
    if (setting_count(list) > count)
        error_set(reader->error, "%s. A decimal comma splits a number in two: write 0.5.",
                  reader->error->message);
    return result;
}

status read_numbers(struct reader *reader, const char *key, int count, struct range range,
                    double *values)
{
    TRY(check_length(reader, key, count));
    return settings_read_numbers(reader->settings, key, count, range, values, reader->error);
}

/* A formula that names no coordinate becomes a constant, which solvers handle faster. */
static status read_entry(struct reader *reader, const char *key, struct field *field, int entry)
{
    if (setting_kind(setting_find(reader->root, key)) != SETTING_STRING)
        return read_number(reader, key, ANY_NUMBER, &field->constant[entry]);
    const char *text = "";
    TRY(setting_string(reader->root, key, &text, reader->error));
    const status result = formula_create(text, &field->formula[entry], reader->error);
    if (result == STATUS_BAD_INPUT)
        return REFUSE_KEY(reader, key, "in %s, %s", key, reader->error->message);
    TRY(result);
    if (!formula_is_constant(field->formula[entry]))
        return config_put_string(reader->settings->resolved, key,
                                 formula_text(field->formula[entry]), reader->error);
    formula_free(field->formula[entry]);
    field->formula[entry] = NULL;
    return read_number(reader, key, ANY_NUMBER, &field->constant[entry]);
}

status read_field(struct reader *reader, const char *key, bool scalar, struct field *field)
{
    if (scalar)
        return read_entry(reader, key, field, 0);
    const int dimensions = reader->problem->grid.dimensions;
    TRY(check_length(reader, key, dimensions));
    for (int entry = 0; entry < dimensions; entry++)
        TRY(read_entry(reader, key_entry(key, entry).text, field, entry));
    return STATUS_OK;
}

status measure_field(struct reader *reader, const char *key, const struct field *field,
                     const struct point_set *points, struct field_range *range)
{
    *range = problem_field_range(reader->problem, field, points);
    if (range->finite)
        return STATUS_OK;
    const double *at = range->bad_position;
    return REFUSE_KEY(reader, key_entry(key, range->bad_entry).text,
                      "%s is not finite at x = %g, y = %g, z = %g. Look for a division by 0, an "
                      "overflow, or a root or logarithm of a negative number.",
                      key, at[0], at[1], at[2]);
}
