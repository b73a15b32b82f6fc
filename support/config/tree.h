/* What a config is made of: libconfig's tree, in which every integer is an int64 and every array a
 * list, and a note of where each setting came from. */
#ifndef SUPPORT_CONFIG_TREE_H
#define SUPPORT_CONFIG_TREE_H

#include <libconfig.h>

#include "support/config.h"
#include "support/text.h"

/* The hook of each setting that an override gave points to one of these. */
struct override {
    struct override *previous;
    int number;
    char text[];
};

struct config {
    config_t tree; /* first, so that a setting leads back here */
    char *name;
    struct override *latest;
    status (*calculate)(const char *text, double *value, orch_error *);
};

static inline const config_setting_t *node_of(const struct setting *setting)
{
    return (const config_setting_t *)setting;
}

static inline const struct setting *setting_of(const config_setting_t *node)
{
    return (const struct setting *)node;
}

static inline const struct config *config_of(const struct setting *setting)
{
    return (const struct config *)node_of(setting)->config;
}

/* Reads normalised text into an initialised tree. */
status tree_parse(config_t *tree, const char *normalised, orch_error *error);

/* The index that a step of a path names, or -1. The step ends at a dot or a NUL. */
int step_index(const char *step);

/* The value as a file would have it, with any further lines indented by `depth`. */
void write_value(struct text *out, const struct setting *setting, int depth);

#endif
