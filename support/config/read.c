#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "support/config/normalise.h"
#include "support/config/tree.h"
#include "support/encoding.h"
#include "support/files.h"

status tree_parse(config_t *tree, const char *normalised, orch_error *error)
{
    /* libconfig reads in the "C" locale by itself, but then forgets the thread's own. */
    const locale_t own = uselocale((locale_t)0);
    const bool parsed = config_read_string(tree, normalised);
    uselocale(own);
    return parsed ? STATUS_OK : FAIL(error, STATUS_BAD_INPUT, "%s", config_error_text(tree));
}

static status parse_bytes(struct config *config, const char *bytes, size_t size, orch_error *error)
{
    char *text;
    TRY(decode_text(config->name, bytes, size, &text, error));
    struct text normalised = {0};
    status result = normalise_file(config->name, text, &normalised, error);
    if (result == STATUS_OK) {
        result = tree_parse(&config->tree, text_string(&normalised), error);
        if (result != STATUS_OK)
            error_prefix(error, "%s:%d: ", config->name, config_error_line(&config->tree));
    }
    text_free(&normalised);
    free(text);
    return result;
}

status config_from_text(const char *name, const char *text, size_t length, struct config **config,
                        orch_error *error)
{
    *config = NULL;
    if (length > CONFIG_MAX_BYTES)
        return FAIL(error, STATUS_BAD_INPUT, "%s is larger than the limit of %s", name,
                    format_bytes(CONFIG_MAX_BYTES).text);
    struct config *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY(error);
    config_init(&made->tree);
    made->name = strdup(name);
    const status result =
        made->name ? parse_bytes(made, text, length, error) : OUT_OF_MEMORY(error);
    if (result == STATUS_OK)
        *config = made;
    else
        config_free(made);
    return result;
}

status config_from_file(const char *path, struct config **config, orch_error *error)
{
    char *bytes;
    size_t size;
    *config = NULL;
    TRY(file_read(path, CONFIG_MAX_BYTES, &bytes, &size, error));
    const status result = config_from_text(path, bytes, size, config, error);
    free(bytes);
    return result;
}

void config_use_calculator(struct config *config,
                           status (*calculate)(const char *text, double *value, orch_error *))
{
    config->calculate = calculate;
}

void config_free(struct config *config)
{
    if (!config)
        return;
    while (config->latest) {
        struct override *previous = config->latest->previous;
        free(config->latest);
        config->latest = previous;
    }
    config_destroy(&config->tree);
    free(config->name);
    free(config);
}
