#include "support/case_settings.h"

#include <stdarg.h>
#include <stdio.h>

status settings_read_number(orch_settings *settings, const char *key, struct range range,
                            double *value, orch_error *error)
{
    TRY(setting_number(config_root(settings->given), key, range, value, error));
    /* A default such as NaN stands for "not given", and no file can hold it. */
    return isfinite(*value) ? config_put_numbers(settings->resolved, key, value, 0, error)
                            : STATUS_OK;
}

status orch_read_number(orch_settings *settings, const char *key, double lowest, double highest,
                        double *value, orch_error *error)
{
    return settings_read_number(settings, key, (struct range){lowest, highest}, value, error);
}

status orch_read_integer(orch_settings *settings, const char *key, int64_t lowest, int64_t highest,
                         int64_t *value, orch_error *error)
{
    TRY(setting_integer(config_root(settings->given), key, lowest, highest, value, error));
    return config_put_integer(settings->resolved, key, *value, error);
}

status orch_read_flag(orch_settings *settings, const char *key, bool *value, orch_error *error)
{
    TRY(setting_boolean(config_root(settings->given), key, value, error));
    return config_put_boolean(settings->resolved, key, *value, error);
}

status orch_read_text(orch_settings *settings, const char *key, const char **value,
                      orch_error *error)
{
    TRY(setting_string(config_root(settings->given), key, value, error));
    return *value ? config_put_string(settings->resolved, key, *value, error) : STATUS_OK;
}

status orch_read_choice(orch_settings *settings, const char *key, const char *const *names,
                        int *value, orch_error *error)
{
    TRY(setting_choice(config_root(settings->given), key, names, value, error));
    return *value >= 0 ? config_put_string(settings->resolved, key, names[*value], error)
                       : STATUS_OK;
}

int orch_count(const orch_settings *settings, const char *key)
{
    const struct setting *setting = setting_find(config_root(settings->given), key);
    const enum setting_kind kind = setting_kind(setting);
    return kind == SETTING_LIST || kind == SETTING_GROUP ? setting_count(setting)
                                                         : kind != SETTING_ABSENT;
}

status orch_refuse(const orch_settings *settings, const char *key, orch_error *error,
                   const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return REFUSE(config_root(settings->given), key ? key : "", error, "%s", message);
}
