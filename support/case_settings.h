/* A case's settings as a model reads them: each value is also written to the resolved case, so
 * that one is in the same order and spelling however the file was typed. */
#ifndef SUPPORT_CASE_SETTINGS_H
#define SUPPORT_CASE_SETTINGS_H

#include "include/orchestrate/settings.h"
#include "support/config.h"

#define MAX_STEPS INT64_C(1000000000000000) /* of any key that counts them */

struct orch_settings {
    char *path;
    struct config *given; /* as read, with overrides */
    struct config *resolved;

    /* Whether a key that is left out has the default of version 0.1.0, whose checkpoint is to be
     * resumed. A default that has changed since must show in `resolved`. */
    bool first_defaults;
};

/* As orch_read_number, with a range that may leave out its lower end. */
status settings_read_number(orch_settings *settings, const char *key, struct range range,
                            double *value, orch_error *error);

/* "parent.name" and "parent.index". */
struct setting_path key_below(const char *parent, const char *name);
struct setting_path key_entry(const char *parent, int index);

/* Likewise, for a list of `count`. */
status settings_read_numbers(orch_settings *settings, const char *key, int count,
                             struct range range, double *values, orch_error *error);

/* Refuses a key of the group that `keys`, which ends with NULL, lacks; `what` is "a slip wall". */
status settings_refuse_others(const orch_settings *settings, const char *group,
                              const char *const keys[], const char *what, orch_error *error);

/* The path of the readable file that a key names, from the case file's folder. The caller frees it,
 * also after a failure. It is not resolved, since where a file lies is no part of the fingerprint:
 * the second function does that, within `configure_output`, if the key is given. */
status settings_locate_file(const orch_settings *settings, const char *key, char **path,
                            orch_error *error);
status settings_resolve_file(orch_settings *settings, const char *key, orch_error *error);

#endif
