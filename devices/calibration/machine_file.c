/* Machine files. One table for each kind of object drives both reading and writing. */
#include "devices/calibration/machine_file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/common.h"
#include "support/files.h"
#include "support/json.h"
#include "support/spelling.h"

enum { MAX_FILE_BYTES = 1 << 22, MAX_KEYS = 32 };

enum key_kind {
    KEY_TEXT, /* left out if empty */
    KEY_FLAG,
    KEY_COUNT,    /* an int; left out if 0 */
    KEY_INDEX,    /* an int; left out if negative */
    KEY_BYTES,    /* a double, written as an integer */
    KEY_SPACE,    /* likewise, but left out if not known */
    KEY_POSITIVE, /* a double; null if not known */
    KEY_FIGURE,   /* likewise, but it may be 0 */
    KEY_OTHER,    /* not the table's to read or write */
};

struct key {
    const char *name;
    enum key_kind kind;
    size_t offset, size;
};

#define MEMBER(type, member) offsetof(struct type, member), sizeof(((struct type *)0)->member)
#define OF_DEVICE(member) MEMBER(machine_device, member)
#define OF_TIER(member) MEMBER(tier_figures, member)

static const struct key machine_keys[] = {
    {"format", KEY_OTHER},
    {"source", KEY_TEXT, MEMBER(machine, source)},
    {"note", KEY_TEXT, MEMBER(machine, note)},
    {"devices", KEY_OTHER},
    {"warnings", KEY_OTHER},
    {"error", KEY_OTHER},
    {NULL},
};

static const struct key device_keys[] = {
    {"id", KEY_TEXT, OF_DEVICE(id)},
    {"name", KEY_TEXT, OF_DEVICE(name)},
    {"bus_id", KEY_TEXT, OF_DEVICE(bus_id)},
    {"numa_node", KEY_INDEX, OF_DEVICE(site.numa_node)},
    {"link_gbs", KEY_FIGURE, OF_DEVICE(site.link_gbs)},
    {"shared_bridge", KEY_TEXT, OF_DEVICE(site.bridge)},
    {"compute_capability", KEY_COUNT, OF_DEVICE(compute_capability)},
    {"driver_version", KEY_COUNT, OF_DEVICE(driver_version)},
    {"driver", KEY_TEXT, OF_DEVICE(driver)},
    {"named_only", KEY_FLAG, OF_DEVICE(capabilities.named_only)},
    {"threads", KEY_COUNT, OF_DEVICE(threads)},
    {"memory_bytes", KEY_BYTES, OF_DEVICE(memory_bytes)},
    {"memory_free_bytes", KEY_SPACE, OF_DEVICE(memory_free_bytes)},
    {"bandwidth_gbs", KEY_POSITIVE, OF_DEVICE(bandwidth_gbs)},
    {"bandwidth_spread", KEY_FIGURE, OF_DEVICE(bandwidth_spread)},
    {"launch_us", KEY_FIGURE, OF_DEVICE(launch_us)},
    {"throttle_ratio", KEY_POSITIVE, OF_DEVICE(throttle_ratio)},
    {"throttle_spread", KEY_FIGURE, OF_DEVICE(throttle_spread)},
    {"driver_throttle_ratio", KEY_POSITIVE, OF_DEVICE(driver_throttle_ratio)},
    {"unusable", KEY_TEXT, OF_DEVICE(unusable)},
    {"cached", KEY_FLAG, OF_DEVICE(cached)},
    {"tiers", KEY_OTHER},
    {NULL},
};

static const struct key tier_keys[] = {
    {"ok", KEY_FLAG, OF_TIER(ok)},
    {"gflops", KEY_POSITIVE, OF_TIER(gflops)},
    {"gflops_spread", KEY_FIGURE, OF_TIER(gflops_spread)},
    {"digits", KEY_POSITIVE, OF_TIER(digits)},
    {"reason", KEY_TEXT, OF_TIER(reason)},
    {"transcendentals", KEY_FLAG, OF_TIER(transcendentals)},
    {"transcendental_digits", KEY_POSITIVE, OF_TIER(transcendental_digits)},
    {"transcendentals_reason", KEY_TEXT, OF_TIER(transcendentals_reason)},
    {NULL},
};

static void forget_figures(const struct key *keys, void *object)
{
    for (const struct key *key = keys; key->name; key++)
        if (key->kind == KEY_SPACE || key->kind == KEY_POSITIVE || key->kind == KEY_FIGURE)
            *(double *)((char *)object + key->offset) = NAN;
}

struct machine_device machine_device_unknown(void)
{
    struct machine_device device = {.site.numa_node = -1};
    forget_figures(device_keys, &device);
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++)
        forget_figures(tier_keys, &device.tiers[tier]);
    return device;
}

/* NULL for a member that is left out. */
static json_t *member_json(enum key_kind kind, const void *member)
{
    switch (kind) {
    case KEY_TEXT:
        return *(const char *)member ? json_text(member) : NULL;
    case KEY_FLAG:
        return json_boolean(*(const bool *)member);
    case KEY_COUNT:
    case KEY_INDEX:
        return *(const int *)member >= (kind == KEY_COUNT) ? json_integer(*(const int *)member)
                                                           : NULL;
    case KEY_BYTES:
    case KEY_SPACE:
        return isnan(*(const double *)member) ? NULL
                                              : json_integer((json_int_t)(*(const double *)member));
    case KEY_OTHER:
        return NULL;
    default:
        return json_figure(*(const double *)member);
    }
}

static json_t *object_json(const struct key *keys, const void *object)
{
    json_t *json = json_object();
    for (const struct key *key = keys; key->name; key++) {
        json_t *value = member_json(key->kind, (const char *)object + key->offset);
        if (value)
            json_object_set_new(json, key->name, value);
    }
    return json;
}

json_t *machine_device_json(const struct machine_device *device)
{
    json_t *json = object_json(device_keys, device), *tiers = json_object();
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++)
        json_object_set_new(tiers, tier_name((orch_tier)tier),
                            object_json(tier_keys, &device->tiers[tier]));
    json_object_set_new(json, "tiers", tiers);
    return json;
}

json_t *machine_devices_json(const struct machine *machine)
{
    json_t *devices = json_array();
    for (int i = 0; i < machine->count; i++)
        json_array_append_new(devices, machine_device_json(&machine->devices[i]));
    return devices;
}

static status read_member(const struct key *key, const json_t *value, void *member,
                          orch_error *error)
{
    const double number = json_is_number(value) ? json_number_value(value) : NAN;
    const char *wanted = NULL;
    if (key->kind == KEY_TEXT && json_is_string(value))
        snprintf(member, key->size, "%s", json_string_value(value));
    else if (key->kind == KEY_TEXT)
        wanted = "a string";
    else if (key->kind == KEY_FLAG && json_is_boolean(value))
        *(bool *)member = json_is_true(value);
    else if (key->kind == KEY_FLAG)
        wanted = "true or false";
    else if (key->kind == KEY_COUNT || key->kind == KEY_INDEX) {
        if (number >= 0 && number <= 1e9 && number == floor(number))
            *(int *)member = (int)number;
        else
            wanted = "a whole number from 0 to 1e9";
    } else if (number < 1e18 && (number > 0 || (number == 0 && key->kind != KEY_POSITIVE)))
        *(double *)member = number;
    else
        wanted = "a positive number below 1e18";
    return wanted ? FAIL(error, STATUS_BAD_INPUT, "%s must be %s", key->name, wanted) : STATUS_OK;
}

static status refuse_key(const char *typed, const char *const names[], orch_error *error)
{
    const int nearest = nearest_word(typed, names);
    if (nearest >= 0)
        return FAIL(error, STATUS_BAD_INPUT, "unknown key \"%s\"; did you mean \"%s\"?", typed,
                    names[nearest]);
    return FAIL(error, STATUS_BAD_INPUT,
                "unknown key \"%s\"; `orchestrate devices --json` shows the keys", typed);
}

static status read_object(const struct key *keys, json_t *json, void *object, orch_error *error)
{
    if (!json_is_object(json))
        return FAIL(error, STATUS_BAD_INPUT, "an object, in { }, is expected here");
    const char *names[MAX_KEYS] = {0};
    for (int i = 0; keys[i].name; i++)
        names[i] = keys[i].name;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json, name, value)
    {
        const int index = find_word(name, names);
        if (index < 0 || strcmp(name, names[index]) != 0)
            return refuse_key(name, names, error);
        if (keys[index].kind != KEY_OTHER && !json_is_null(value))
            TRY(read_member(&keys[index], value, (char *)object + keys[index].offset, error));
    }
    return STATUS_OK;
}

static status read_tier(json_t *json, orch_tier tier, struct tier_figures *figures,
                        orch_error *error)
{
    TRY(read_object(tier_keys, json, figures, error));
    if (!json_is_boolean(json_object_get(json, "ok")))
        return FAIL(error, STATUS_BAD_INPUT, "\"ok\" is missing");
    if (figures->ok && isnan(figures->gflops))
        return FAIL(error, STATUS_BAD_INPUT, "a tier that is ok needs \"gflops\"");
    if (figures->ok && isnan(figures->digits))
        figures->digits = -log10(tier_traits(tier).roundoff);
    figures->transcendentals &= figures->ok;
    return STATUS_OK;
}

static status read_tiers(json_t *tiers, struct machine_device *device, orch_error *error)
{
    if (!json_is_object(tiers))
        return FAIL(error, STATUS_BAD_INPUT, "\"tiers\" is missing, or is not an object");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(tiers, name, value)
    {
        orch_tier tier = TIER_F32;
        if (!tier_from_name(name, &tier) || tier != tier_arithmetic(tier))
            return FAIL(error, STATUS_BAD_INPUT,
                        "there is no tier \"%s\" in a machine file; choose from f32, df64, f64 and "
                        "f64-precise",
                        name);
        if (read_tier(value, tier, &device->tiers[tier], error) != STATUS_OK) {
            error_prefix(error, "tier %s: ", name);
            return STATUS_BAD_INPUT;
        }
        if (*device->unusable)
            device->tiers[tier].ok = device->tiers[tier].transcendentals = false;
    }
    /* f64-precise is f64 with two instructions for each multiply-add. */
    if (!json_object_get(tiers, tier_name(TIER_F64_PRECISE))) {
        device->tiers[TIER_F64_PRECISE] = device->tiers[TIER_F64];
        device->tiers[TIER_F64_PRECISE].gflops /= 2;
    }
    return STATUS_OK;
}

status machine_device_from_json(json_t *entry, struct machine_device *device, orch_error *error)
{
    *device = machine_device_unknown();
    TRY(read_object(device_keys, entry, device, error));
    const bool named_only = device->capabilities.named_only;
    const bool known = device_typical_capabilities(device->id, &device->capabilities);
    device->capabilities.named_only = named_only;
    if (!known || (device->capabilities.is_host && strcmp(device->id, "cpu") != 0))
        return FAIL(error, STATUS_BAD_INPUT,
                    "\"id\" must be \"cpu\", \"cuda:N\" or \"opencl:N\", not \"%s\"", device->id);
    if (!*device->name)
        snprintf(device->name, sizeof device->name, "unnamed");
    if (device->memory_bytes <= 0 && !*device->unusable)
        return FAIL(error, STATUS_BAD_INPUT, "\"memory_bytes\" is missing or 0");
    TRY(read_tiers(json_object_get(entry, "tiers"), device, error));
    if (isnan(device->throttle_ratio))
        device->throttle_ratio = device->tiers[TIER_F32].gflops / device->tiers[TIER_F64].gflops;
    return STATUS_OK;
}

static status add_device(json_t *entry, struct machine *machine, orch_error *error)
{
    struct machine_device *device = &machine->devices[machine->count];
    TRY(machine_device_from_json(entry, device, error));
    for (int i = 0; i < machine->count; i++)
        if (strcmp(machine->devices[i].id, device->id) == 0)
            return FAIL(error, STATUS_BAD_INPUT, "%s is listed twice", device->id);
    machine->count++;
    return STATUS_OK;
}

/* "cuda:2" comes before "cuda:10", and "cpu" last. */
static int in_bus_order(const void *a, const void *b)
{
    const struct machine_device *left = a, *right = b;
    if (left->capabilities.is_host != right->capabilities.is_host)
        return left->capabilities.is_host ? 1 : -1;
    return strverscmp(left->id, right->id);
}

static status read_machine(json_t *root, struct machine *machine, orch_error *error)
{
    if (json_figure_at(root, "format") != 1)
        return FAIL(error, STATUS_BAD_INPUT,
                    "a machine file is an object with \"format\": 1, as `orchestrate devices "
                    "--json` writes it");
    TRY(read_object(machine_keys, root, machine, error));
    json_t *devices = json_object_get(root, "devices");
    const size_t count = json_array_size(devices);
    if (count < 1 || count > MAX_CARDS + 1)
        return FAIL(error, STATUS_BAD_INPUT, "\"devices\" must be a list of 1 to %d devices",
                    MAX_CARDS + 1);
    machine->devices = calloc(count, sizeof *machine->devices);
    if (!machine->devices)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        if (add_device(json_array_get(devices, i), machine, error) != STATUS_OK) {
            error_prefix(error, "devices[%zu]: ", i);
            return STATUS_BAD_INPUT;
        }
    qsort(machine->devices, count, sizeof *machine->devices, in_bus_order);
    return STATUS_OK;
}

status machine_read(const char *path, struct machine *machine, orch_error *error)
{
    *machine = (struct machine){0};
    char *bytes = NULL;
    size_t size = 0;
    TRY(file_read(path, MAX_FILE_BYTES, &bytes, &size, error));
    const size_t mark = strncmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t syntax;
    json_t *root = json_loadb(bytes + mark, size - mark, JSON_REJECT_DUPLICATES, &syntax);
    free(bytes);
    if (!root)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s:%d: %s; a machine file is JSON, as `orchestrate devices --json` writes it",
                    path, MAX(1, syntax.line), syntax.text);
    const status result = read_machine(root, machine, error);
    json_decref(root);
    if (result != STATUS_OK)
        error_prefix(error, "%s: ", path);
    return result;
}
