/* The strict reader that case and policy files share: libconfig's syntax, as people save and type
 * it. docs/cases.md lists the forms that are accepted and those that are refused as ambiguous.
 *
 * Every STATUS_BAD_INPUT begins with "file:line: ", or with the "--set KEY=VALUE: " that is at
 * fault. Nothing here depends on the locale. Any thread may read a config that none is changing. */
#ifndef SUPPORT_CONFIG_H
#define SUPPORT_CONFIG_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/status.h"

enum {
    CONFIG_MAX_BYTES = 1 << 20,
    CONFIG_MAX_KEYS = 5000,
    CONFIG_MAX_VALUES = 100000,
    CONFIG_MAX_DEPTH = 16,
};

struct config;
struct setting; /* a value within a config, valid until that is changed or freed */

/* Both leave NULL on failure. `name` stands for the file in messages. */
status config_from_file(const char *path, struct config **config, orch_error *error);
status config_from_text(const char *name, const char *text, size_t length, struct config **config,
                        orch_error *error);
void config_free(struct config *config); /* takes NULL */

/* Applies KEY=VALUE, making the groups on the way. KEY is a path, such as "bodies.0.radius"; the
 * index after a list's last appends. VALUE is written as in a file, or bare: then it is a string
 * unless it reads as a number or a boolean. */
status config_override(struct config *config, const char *override, orch_error *error);

/* These spell out what a reader has resolved, for config_text. Numbers keep all their digits. A
 * `count` of 0 puts a lone number, and any other a list. */
status config_put_numbers(struct config *, const char *path, const double *values, int count,
                          orch_error *);
status config_put_integer(struct config *, const char *path, int64_t value, orch_error *);
status config_put_string(struct config *, const char *path, const char *value, orch_error *);
status config_put_boolean(struct config *, const char *path, bool value, orch_error *);
status config_put_setting(struct config *, const char *path, const struct setting *value,
                          orch_error *); /* a copy, from any config; nothing for NULL */
void config_remove(struct config *config, const char *path); /* if it is there */

/* Lets a string stand where a real number is expected, as in "2*pi". */
void config_use_calculator(struct config *config,
                           status (*calculate)(const char *text, double *value, orch_error *));

/* The text of a file that reads back as the same settings. The caller frees it; NULL if memory runs
 * out. */
char *config_text(const struct config *config);

/* Settings. Every function takes NULL for one that is absent. A path leads down from a setting, as
 * "roles.1.tiers" does; "" is the setting itself. */

enum setting_kind {
    SETTING_ABSENT,
    SETTING_GROUP,
    SETTING_LIST, /* in ( ) or [ ] */
    SETTING_NUMBER,
    SETTING_STRING,
    SETTING_BOOLEAN,
};

const struct setting *config_root(const struct config *config); /* NULL for NULL */
const struct setting *setting_find(const struct setting *from, const char *path);
enum setting_kind setting_kind(const struct setting *setting);
int setting_count(const struct setting *setting); /* of a group's keys or a list's entries, or 0 */
const struct setting *setting_entry(const struct setting *setting, int index);
const char *setting_key(const struct setting *setting); /* in lower case; "" for a list's entry */

/* Which override gave the setting, counting from 1; 0 if none did. */
int setting_override_number(const struct setting *setting);

/* Whether it is this string, in any letter case: for a key that takes "auto" or a number. */
bool setting_is_word(const struct setting *setting, const char *word);

/* The whole path from the root, by value so that it can stand in an argument list. */
struct setting_path {
    char text[160];
};
struct setting_path setting_path(const struct setting *setting);

/* Puts the place of the path, or of its nearest parent that was given, before the message. */
void setting_blame(const struct setting *from, const char *path, orch_error *error);

/* `return REFUSE(group, "window", error, "...", ...);` */
#define REFUSE(from, path, error, ...)                                                             \
    (error_set((error), __VA_ARGS__), setting_blame((from), (path), (error)), STATUS_BAD_INPUT)

/* STATUS_BAD_INPUT, as "case.cfg:3: fluid.density must be above 0, not -1". */
status refuse_value(const struct setting *setting, orch_error *error, const char *expected, ...)
    ORCH_PRINTF(3);

/* Refuses any key below `from` that `known` lacks, with a "did you mean". `known` ends with NULL
 * and holds paths, in which * stands for any entry of a list: {"mode", "roles.*.name",
 * "link.transport", NULL}. It also refuses a value that is not the group or list that the paths
 * imply, unless that value's own path is known too. What lies below a path with no known children
 * is not looked at. Call it before the getters, so that a misspelt key is not reported as a missing
 * one. */
status setting_check_keys(const struct setting *from, const char *const known[], orch_error *);

/* Refuses an absent key, showing `example` as what to add: "mode = \"split\";". */
status setting_require(const struct setting *from, const char *path, const char *example,
                       orch_error *);

/* Getters. If the key is absent they succeed and leave the value alone, so set its default
 * first. */

struct range {
    double lowest, highest;
    bool above; /* `lowest` itself is refused */
};
#define ANY_NUMBER ((struct range){-INFINITY, INFINITY, false})
#define POSITIVE ((struct range){0, INFINITY, true})
#define NOT_NEGATIVE ((struct range){0, INFINITY, false})

status setting_number(const struct setting *from, const char *path, struct range range,
                      double *value, orch_error *);
status setting_integer(const struct setting *from, const char *path, int64_t lowest,
                       int64_t highest, int64_t *value, orch_error *); /* takes 1e5 too */
status setting_boolean(const struct setting *from, const char *path, bool *value, orch_error *);
status setting_string(const struct setting *from, const char *path, const char **value,
                      orch_error *); /* borrowed */

/* The index of a named value, in any letter case, among `names`, which ends with NULL. */
status setting_choice(const struct setting *from, const char *path, const char *const names[],
                      int *index, orch_error *);

/* A list of `fewest` to `most` entries; read them through setting_entry and the path "". */
status setting_list(const struct setting *from, const char *path, int fewest, int most,
                    const struct setting **list, orch_error *);

#endif
