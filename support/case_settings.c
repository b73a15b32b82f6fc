#include "support/case_settings.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/files.h"
#include "support/spelling.h"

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

struct setting_path key_below(const char *parent, const char *name)
{
    struct setting_path key;
    snprintf(key.text, sizeof key.text, "%.90s.%.63s", parent, name);
    return key;
}

struct setting_path key_entry(const char *parent, int index)
{
    char name[16];
    snprintf(name, sizeof name, "%d", index);
    return key_below(parent, name);
}

status settings_read_numbers(orch_settings *settings, const char *key, int count,
                             struct range range, double *values, orch_error *error)
{
    const struct setting *root = config_root(settings->given), *list = setting_find(root, key);
    if (list && (setting_kind(list) != SETTING_LIST || setting_count(list) != count))
        return refuse_value(list, error, "a list of %d in brackets", count);
    for (int index = 0; index < count; index++)
        TRY(setting_number(root, key_entry(key, index).text, range, &values[index], error));
    return config_put_numbers(settings->resolved, key, values, count, error);
}

status settings_refuse_others(const orch_settings *settings, const char *group,
                              const char *const keys[], const char *what, orch_error *error)
{
    const struct setting *given = setting_find(config_root(settings->given), group);
    for (int index = 0; index < setting_count(given); index++) {
        const struct setting *setting = setting_entry(given, index);
        if (find_word(setting_key(setting), keys) < 0)
            return REFUSE(setting, "", error, "%s does not apply to %s. Remove it.",
                          setting_path(setting).text, what);
    }
    return STATUS_OK;
}

status settings_locate_file(const orch_settings *settings, const char *key, char **path,
                            orch_error *error)
{
    const struct setting *root = config_root(settings->given);
    const char *name = "";
    TRY(setting_string(root, key, &name, error));
    if (strpbrk(name, "\n\r\t\f\a\b\v"))
        return REFUSE(root, key, error,
                      "%s holds an escape such as \\n or \\t. Part folders with /, not \\.", key);
    char *folder = path_folder(settings->path);
    *path = folder ? path_join(folder, name) : NULL;
    free(folder);
    if (!*path)
        return OUT_OF_MEMORY(error);
    const bool found = access(*path, F_OK) == 0;
    for (char *windows_separator; !found && (windows_separator = strchr(*path, '\\'));)
        *windows_separator = '/';
    if (access(*path, R_OK) != 0)
        return REFUSE(root, key, error, "cannot read %s: %s. %s is relative to the case file.",
                      *path, strerror(errno), key);
    return STATUS_OK;
}

status settings_resolve_file(orch_settings *settings, const char *key, orch_error *error)
{
    if (!orch_count(settings, key))
        return STATUS_OK;
    char *path = NULL, *absolute = NULL;
    status result = settings_locate_file(settings, key, &path, error);
    if (result == STATUS_OK) {
        absolute = realpath(path, NULL);
        result = config_put_string(settings->resolved, key, absolute ? absolute : path, error);
    }
    free(absolute);
    free(path);
    return result;
}
