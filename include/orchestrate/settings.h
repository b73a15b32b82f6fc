/* How a model reads its keys from a case file.
 *
 * Each getter leaves `value` alone if the key is absent, so set the default first. It notes the
 * value, default or not, in the run's case.resolved.cfg. A value of the wrong type or out of range
 * is ORCH_BAD_INPUT, with the file and the line. The parameters that they share:
 *   settings  as it was handed to the model
 *   key       a path such as "rod.cells" or "masses.0.charge", from the model's `keys`
 *   lowest    the least value allowed
 *   highest   the greatest
 *   value     the default, and then what was read
 *   error     as it was handed to the model */
#ifndef ORCHESTRATE_SETTINGS_H
#define ORCHESTRATE_SETTINGS_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct orch_settings orch_settings;

/* Takes a formula of constants too, such as "2*pi". */
ORCH_API orch_status orch_read_number(orch_settings *settings, const char *key, double lowest,
                                      double highest, double *value, orch_error *error);
ORCH_API orch_status orch_read_integer(orch_settings *settings, const char *key, int64_t lowest,
                                       int64_t highest, int64_t *value, orch_error *error);
ORCH_API orch_status orch_read_flag(orch_settings *settings, const char *key, bool *value,
                                    orch_error *error);
/* The text is valid until the model's `release`. A default of NULL is not noted. */
ORCH_API orch_status orch_read_text(orch_settings *settings, const char *key, const char **value,
                                    orch_error *error);
/* `value` is an index into `names`, which ends with NULL. Letter case does not matter. */
ORCH_API orch_status orch_read_choice(orch_settings *settings, const char *key,
                                      const char *const *names, int *value, orch_error *error);

/* How many entries the list or group at `key` has; 1 for any other value, and 0 if it is absent. */
ORCH_API int orch_count(const orch_settings *settings, const char *key);

/* Returns ORCH_BAD_INPUT, with the key's file and line before the message.
 *   format  as for printf: what is wrong, and what to change */
ORCH_API orch_status orch_refuse(const orch_settings *settings, const char *key, orch_error *error,
                                 const char *format, ...) ORCH_PRINTF(4);

#ifdef __cplusplus
}
#endif

#endif
