/* libconfig's own writer drops digits, so a file that it wrote would give another run. */
#include "support/config/scanner.h"
#include "support/config/tree.h"

static void new_line(struct text *out, int depth)
{
    text_add(out, "\n%*s", 2 * depth, "");
}

static void write_setting(struct text *out, const struct setting *setting, int depth)
{
    text_add(out, "%s = ", setting_key(setting));
    write_value(out, setting, depth);
    text_add(out, ";");
}

static void write_group(struct text *out, const struct setting *group, int depth)
{
    text_add(out, "{");
    for (int i = 0; i < setting_count(group); i++) {
        new_line(out, depth + 1);
        write_setting(out, setting_entry(group, i), depth + 1);
    }
    if (setting_count(group) > 0)
        new_line(out, depth);
    text_add(out, "}");
}

/* [ ] only where plain libconfig reads it too: around single values of one type. */
static void write_list(struct text *out, const struct setting *list, int depth)
{
    bool nested = false, mixed = false;
    for (int i = 0; i < setting_count(list); i++) {
        const config_setting_t *entry = node_of(setting_entry(list, i));
        nested |= config_setting_is_aggregate(entry);
        mixed |= entry->type != node_of(setting_entry(list, 0))->type;
    }
    text_add(out, nested || mixed ? "(" : "[");
    for (int i = 0; i < setting_count(list); i++) {
        text_add(out, "%s", i == 0 ? "" : nested ? "," : ", ");
        if (nested)
            new_line(out, depth + 1);
        write_value(out, setting_entry(list, i), depth + 1);
    }
    if (nested)
        new_line(out, depth);
    text_add(out, nested || mixed ? ")" : "]");
}

void write_value(struct text *out, const struct setting *setting, int depth)
{
    const config_setting_t *node = node_of(setting);
    switch (config_setting_type(node)) {
    case CONFIG_TYPE_GROUP:
        write_group(out, setting, depth);
        break;
    case CONFIG_TYPE_LIST:
        write_list(out, setting, depth);
        break;
    case CONFIG_TYPE_STRING:
        write_quoted(out, config_setting_get_string(node));
        break;
    case CONFIG_TYPE_BOOL:
        text_add(out, config_setting_get_bool(node) ? "true" : "false");
        break;
    case CONFIG_TYPE_FLOAT:
        write_real(out, config_setting_get_float(node));
        break;
    default: {
        const long long whole = config_setting_get_int64(node);
        text_add(out, "%lld%s", whole, whole < INT32_MIN || whole > INT32_MAX ? "L" : "");
    }
    }
}

char *config_text(const struct config *config)
{
    const struct setting *root = config_root(config);
    struct text out = {0};
    text_add(&out, "%s", "");
    for (int i = 0; i < setting_count(root); i++) {
        write_setting(&out, setting_entry(root, i), 0);
        new_line(&out, 0);
    }
    if (out.truncated)
        text_free(&out);
    return out.characters;
}
