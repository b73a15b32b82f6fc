#include "orchestrator/lanes/injection.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum injection_key { KEY_STEP, KEY_LANE, KEY_CELL, KEY_BIT, KEY_COUNT };
static const char *const key_names[KEY_COUNT] = {"step=", "lane=", "cell=", "bit="};

#define INJECTION_FORM "the form is step=S,lane=L,cell=I:J:K,bit=B"

static bool read_count(const char **text, int64_t most, int64_t *count)
{
    const char *start = *text;
    for (*count = 0; **text >= '0' && **text <= '9'; ++*text) {
        const int digit = **text - '0';
        if (*count > (most - digit) / 10)
            return false;
        *count = 10 * *count + digit;
    }
    return *text > start;
}

static bool read_int(const char **text, int *value)
{
    int64_t count = 0;
    const bool read = read_count(text, INT_MAX, &count);
    *value = (int)count;
    return read;
}

static bool read_cell(const char **text, int cell[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if (!read_int(text, &cell[axis]))
            return false;
        if (**text != ':' || axis == 2)
            return axis > 0;
        ++*text;
    }
    return false;
}

static bool read_value(const char **text, enum injection_key key, struct injection *injection)
{
    switch (key) {
    case KEY_STEP:
        return read_count(text, INT64_MAX, &injection->step);
    case KEY_LANE:
        return read_int(text, &injection->lane);
    case KEY_CELL:
        return read_cell(text, injection->cell);
    default:
        return read_int(text, &injection->bit);
    }
}

status injection_parse(const char *text, struct injection *injection, orch_error *error)
{
    *injection = (struct injection){0};
    bool given[KEY_COUNT] = {false};
    do {
        text += strspn(text, " ");
        const char *entry = text;
        int key = 0;
        while (key < KEY_COUNT && strncmp(text, key_names[key], strlen(key_names[key])) != 0)
            key++;
        if (key < KEY_COUNT && given[key])
            return FAIL(error, STATUS_BAD_INPUT, "--inject gives %s twice", key_names[key]);
        text += key < KEY_COUNT ? strlen(key_names[key]) : 0;
        if (key == KEY_COUNT || !read_value(&text, key, injection) || (*text && *text != ','))
            return FAIL(error, STATUS_BAD_INPUT, "--inject cannot read \"%.40s\"; " INJECTION_FORM,
                        entry);
        given[key] = true;
    } while (*text++);

    for (int key = 0; key < KEY_COUNT; key++)
        if (!given[key] && key != KEY_LANE)
            return FAIL(error, STATUS_BAD_INPUT, "--inject lacks %s; " INJECTION_FORM,
                        key_names[key]);
    return STATUS_OK;
}

/* Of a pair, only the high word's. */
static int bits_of(orch_tier tier)
{
    return tier == TIER_DF64 ? 32 : CHAR_BIT * (int)tier_packed_bytes(tier);
}

status injection_check(const struct injection *injection, const struct system *system,
                       int64_t steps, orch_tier tier, orch_error *error)
{
    const int *cells = system->grid.cells, *cell = injection->cell;
    if (injection->step < 1 || injection->step > steps)
        return FAIL(error, STATUS_BAD_INPUT, "--inject: the step must be from 1 to %lld",
                    (long long)steps);
    if (injection->bit >= bits_of(tier))
        return FAIL(error, STATUS_BAD_INPUT, "--inject: in %s the bit must be from 0 to %d",
                    tier_name(tier), bits_of(tier) - 1);
    if (cell[0] >= cells[0] || cell[1] >= cells[1] || cell[2] >= cells[2])
        return FAIL(error, STATUS_BAD_INPUT, "--inject: the cell must be from 0:0:0 to %d:%d:%d",
                    cells[0] - 1, cells[1] - 1, cells[2] - 1);

    uint8_t inactive = 0;
    const orch_region region = {{cell[0], cell[1], cell[2]}, {1, 1, 1}};
    TRY(system_mask(system, &region, &inactive, error));
    if (inactive)
        return FAIL(error, STATUS_BAD_INPUT,
                    "--inject: that cell takes no part, as in a solid; choose another");
    return STATUS_OK;
}

/* The cell as the instance's box numbers it, if the box holds it. */
static bool find_in_box(const orch_instance *instance, const int cell[3], orch_region *region)
{
    const orch_region *box = &instance->box.region;
    for (int axis = 0; axis < 3; axis++) {
        const int offset =
            grid_wrap(&system_of(instance->description)->grid, axis, cell[axis] - box->lower[axis]);
        if (offset < 0 || offset >= box->size[axis])
            return false;
        region->lower[axis] = box->lower[axis] + offset;
        region->size[axis] = 1;
    }
    return true;
}

static void flip_largest(const struct system *system, orch_tier tier, int bit, void *values)
{
    size_t largest = 0;
    for (size_t index = 1; index < (size_t)system->components[VIEW_STATE]; index++)
        if (!system->groups[system_quantity(system, VIEW_STATE, (int)index)].derived &&
            fabs(tier_get(tier, values, index)) > fabs(tier_get(tier, values, largest)))
            largest = index;
    bit %= bits_of(tier); /* the tier may have changed since the injection was checked */
    if (tier == TIER_F16S) {
        float *value = (float *)values + largest;
        *value = float_of_half(half_of_float(*value * HALF_SCALE) ^ 1U << bit) / HALF_SCALE;
        return;
    }
    unsigned char *little_endian = (unsigned char *)values + largest * tier_bytes(tier);
    little_endian[bit / CHAR_BIT] ^= 1U << bit % CHAR_BIT;
}

status injection_fire_if_due(struct injection *injection, orch_instance *instance,
                             struct worker *worker, orch_error *error)
{
    orch_region cell;
    if (injection->fired || instance->step != injection->step ||
        !find_in_box(instance, injection->cell, &cell))
        return STATUS_OK;
    injection->fired = true;

    const struct system *system = system_of(instance->description);
    const size_t bytes = (size_t)system->components[VIEW_STATE] * tier_bytes(instance->tier);
    TRY(instance->model->export_state(instance, &cell, worker->view, error));
    TRY(device_download(worker->device, worker->stream, worker->host, worker->view, bytes, error));
    flip_largest(system, instance->tier, injection->bit, worker->host);
    TRY(device_upload(worker->device, worker->stream, worker->view, worker->host, bytes, error));
    return instance->model->import_state(instance, &cell, worker->view, error);
}
