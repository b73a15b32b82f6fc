/* What the libFuzzer harnesses share. scripts/fuzz runs each in a scratch folder. */
#ifndef TESTS_FUZZ_HARNESS_H
#define TESTS_FUZZ_HARNESS_H

#include "tests/physics/flow/case/properties.h"

#include "support/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Whether a body's file would be sought outside the scratch folder. */
static inline bool leaves_folder(const char *text, size_t size, const char *override)
{
    orch_error error;
    struct config *config;
    if (config_from_text("", text, size, &config, &error) != STATUS_OK)
        return false;
    if (override)
        config_override(config, override, &error);
    const struct setting *bodies = setting_find(config_root(config), "bodies");
    bool leaves = false;
    for (int i = 0; i < setting_count(bodies); i++) {
        const char *file = "";
        setting_string(setting_entry(bodies, i), "file", &file, &error);
        leaves |= strpbrk(file, "/\\") != NULL;
    }
    config_free(config);
    return leaves;
}

#endif
