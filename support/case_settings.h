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

#endif
