#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "support/config/tree.h"
#include "support/numbers.h"
#include "support/spelling.h"

/* Above this a double no longer holds every whole number. */
#define LARGEST_EXACT_INTEGER 0x1p53

status refuse_value(const struct setting *setting, orch_error *error, const char *expected, ...)
{
    orch_error wanted;
    va_list arguments;
    va_start(arguments, expected);
    vsnprintf(wanted.message, sizeof wanted.message, expected, arguments);
    va_end(arguments);
    struct text found = {0};
    if (setting_kind(setting) == SETTING_GROUP)
        text_add(&found, "a group");
    else if (setting_kind(setting) == SETTING_LIST)
        text_add(&found, "a list of %d", setting_count(setting));
    else
        write_value(&found, setting, 0);
    const status result = REFUSE(setting, "", error, "%s must be %s, not %.80s",
                                 setting_path(setting).text, wanted.message, text_string(&found));
    text_free(&found);
    return result;
}

status setting_require(const struct setting *from, const char *path, const char *example,
                       orch_error *error)
{
    if (setting_find(from, path))
        return STATUS_OK;
    const struct setting_path parent = setting_path(from);
    return REFUSE(from, path, error, "%s%s%s is missing. Add it, as in %s", parent.text,
                  parent.text[0] ? "." : "", path, example);
}

static bool is_integer(const struct setting *setting)
{
    return config_setting_type(node_of(setting)) == CONFIG_TYPE_INT64;
}

static status read_real(const struct setting *setting, double *value, orch_error *error)
{
    const config_setting_t *node = node_of(setting);
    if (setting_kind(setting) == SETTING_NUMBER) {
        *value = is_integer(setting) ? (double)config_setting_get_int64(node)
                                     : config_setting_get_float(node);
        return STATUS_OK;
    }
    if (setting_kind(setting) != SETTING_STRING || !config_of(setting)->calculate)
        return refuse_value(setting, error, "a number");
    const status result =
        config_of(setting)->calculate(config_setting_get_string(node), value, error);
    if (result != STATUS_BAD_INPUT)
        return result;
    return REFUSE(setting, "", error, "%s must be a number, and %s", setting_path(setting).text,
                  error->message);
}

status setting_number(const struct setting *from, const char *path, struct range range,
                      double *value, orch_error *error)
{
    const struct setting *setting = setting_find(from, path);
    if (!setting)
        return STATUS_OK;
    double number = 0;
    TRY(read_real(setting, &number, error));
    if (range.above ? number <= range.lowest : number < range.lowest)
        return refuse_value(setting, error, "%s %s", range.above ? "above" : "at least",
                            format_exact(range.lowest).text);
    if (number > range.highest)
        return refuse_value(setting, error, "at most %s", format_exact(range.highest).text);
    *value = number + 0.0; /* -0 and 0 are the same input */
    return STATUS_OK;
}

status setting_integer(const struct setting *from, const char *path, int64_t lowest,
                       int64_t highest, int64_t *value, orch_error *error)
{
    const struct setting *setting = setting_find(from, path);
    if (!setting)
        return STATUS_OK;
    const double real = config_setting_get_float(node_of(setting));
    if (setting_kind(setting) != SETTING_NUMBER || (!is_integer(setting) && real != floor(real)))
        return refuse_value(setting, error, "a whole number");
    const bool huge = !is_integer(setting) && fabs(real) > LARGEST_EXACT_INTEGER;
    if (huge && real >= (double)lowest && real <= (double)highest)
        return refuse_value(setting, error, "written in all its digits when it is so large");
    const int64_t whole = is_integer(setting) ? config_setting_get_int64(node_of(setting))
                                              : (int64_t)(huge ? 0 : real);
    if (huge ? real < 0 : whole < lowest)
        return refuse_value(setting, error, "at least %" PRId64, lowest);
    if (huge || whole > highest)
        return refuse_value(setting, error, "at most %" PRId64, highest);
    *value = whole;
    return STATUS_OK;
}

status setting_boolean(const struct setting *from, const char *path, bool *value, orch_error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", NULL};
    const struct setting *setting = setting_find(from, path);
    if (!setting)
        return STATUS_OK;
    const config_setting_t *node = node_of(setting);
    int index = -1;
    if (setting_kind(setting) == SETTING_BOOLEAN)
        index = config_setting_get_bool(node);
    else if (setting_kind(setting) == SETTING_STRING)
        index = find_word(config_setting_get_string(node), words);
    else if (is_integer(setting) && (uint64_t)config_setting_get_int64(node) <= 1)
        index = (int)config_setting_get_int64(node);
    if (index < 0)
        return refuse_value(setting, error, "true or false");
    *value = index % 2;
    return STATUS_OK;
}

status setting_string(const struct setting *from, const char *path, const char **value,
                      orch_error *error)
{
    const struct setting *setting = setting_find(from, path);
    if (!setting)
        return STATUS_OK;
    if (setting_kind(setting) != SETTING_STRING)
        return refuse_value(setting, error, "a string in quotes");
    *value = config_setting_get_string(node_of(setting));
    return STATUS_OK;
}

status setting_choice(const struct setting *from, const char *path, const char *const names[],
                      int *index, orch_error *error)
{
    const struct setting *setting = setting_find(from, path);
    if (!setting)
        return STATUS_OK;
    const char *typed = config_setting_get_string(node_of(setting));
    const int found = typed ? find_word(typed, names) : -1;
    if (found >= 0) {
        *index = found;
        return STATUS_OK;
    }
    struct text choices = {0};
    for (int i = 0; names[i]; i++)
        text_add(&choices, "%s\"%s\"", i == 0 ? "" : names[i + 1] ? ", " : " or ", names[i]);
    const status result = refuse_value(setting, error, "%s", text_string(&choices));
    text_free(&choices);
    const int nearest = typed ? nearest_word(typed, names) : -1;
    if (nearest >= 0)
        error_set(error, "%s; did you mean \"%s\"?", error->message, names[nearest]);
    return result;
}

status setting_list(const struct setting *from, const char *path, int fewest, int most,
                    const struct setting **list, orch_error *error)
{
    const struct setting *setting = setting_find(from, path);
    if (!setting)
        return STATUS_OK;
    const int count = setting_count(setting);
    if (setting_kind(setting) != SETTING_LIST)
        return refuse_value(setting, error, "a list in brackets");
    if (count < fewest || count > most)
        return refuse_value(setting, error, "a list of %s%d",
                            fewest == most   ? ""
                            : count < fewest ? "at least "
                                             : "at most ",
                            count < fewest ? fewest : most);
    *list = setting;
    return STATUS_OK;
}
