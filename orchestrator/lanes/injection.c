#include "orchestrator/lanes/injection.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "support/common.h"
#include "support/text.h"

enum flip_key {
    KEY_STEP,
    KEY_LANE,
    KEY_CELL,
    KEY_COMPONENT,
    KEY_ARRAY,
    KEY_WORD,
    KEY_BIT,
    KEY_COUNT
};
static const char *const key_names[KEY_COUNT] = {
    "step=", "lane=", "cell=", "component=", "array=", "word=", "bit="};

#define INJECTION_FORM                                                                             \
    "the form is step=S,lane=L,cell=I:J:K,component=C,bit=B or "                                   \
    "step=S,lane=L,array=NAME,word=W,bit=B"

enum { WORD_BYTES = sizeof(uint32_t) };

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

static bool read_name(const char **text, char *name, size_t capacity)
{
    const size_t length = strcspn(*text, ",+");
    memcpy(name, *text, MIN(length, capacity - 1));
    *text += length;
    return length > 0 && length < capacity;
}

static bool read_value(const char **text, enum flip_key key, struct flip *flip)
{
    switch (key) {
    case KEY_STEP:
        return read_count(text, INT64_MAX, &flip->step);
    case KEY_LANE:
        return read_int(text, &flip->lane);
    case KEY_CELL:
        return read_cell(text, flip->cell);
    case KEY_COMPONENT:
        return read_int(text, &flip->component);
    case KEY_ARRAY:
        return read_name(text, flip->array, sizeof flip->array);
    case KEY_WORD:
        return read_count(text, INT64_MAX, &flip->word);
    default:
        return read_int(text, &flip->bit);
    }
}

static status check_keys(const bool given[KEY_COUNT], orch_error *error)
{
    const enum flip_key needed[] = {
        KEY_STEP, given[KEY_ARRAY] || given[KEY_WORD] ? KEY_ARRAY : KEY_CELL, KEY_BIT};
    for (int index = 0; index < COUNT_OF(needed); index++)
        if (!given[needed[index]])
            return FAIL(error, STATUS_BAD_INPUT, "--inject lacks %s; " INJECTION_FORM,
                        key_names[needed[index]]);
    if (given[KEY_ARRAY] && (given[KEY_CELL] || given[KEY_COMPONENT]))
        return FAIL(error, STATUS_BAD_INPUT,
                    "--inject aims at a cell or an array; " INJECTION_FORM);
    return STATUS_OK;
}

/* Leaves `text` at the "+" or the end. */
static status read_flip(const char **text, struct flip *flip, orch_error *error)
{
    *flip = (struct flip){.component = LARGEST_COMPONENT};
    for (bool given[KEY_COUNT] = {false};; ++*text) {
        *text += strspn(*text, " ");
        const char *entry = *text;
        int key = 0;
        while (key < KEY_COUNT && strncmp(entry, key_names[key], strlen(key_names[key])) != 0)
            key++;
        if (key < KEY_COUNT && given[key])
            return FAIL(error, STATUS_BAD_INPUT, "--inject gives %s twice; join flips with +",
                        key_names[key]);
        *text += key < KEY_COUNT ? strlen(key_names[key]) : 0;
        if (key == KEY_COUNT || !read_value(text, key, flip) || !strchr(",+", **text))
            return FAIL(error, STATUS_BAD_INPUT, "--inject cannot read \"%.40s\"; " INJECTION_FORM,
                        entry);
        given[key] = true;
        if (**text != ',')
            return check_keys(given, error);
    }
}

status injection_parse(const char *text, struct injection *injection, orch_error *error)
{
    injection->count = 0;
    do {
        if (injection->count == MOST_FLIPS)
            return FAIL(error, STATUS_BAD_INPUT, "--inject takes at most %d flips", MOST_FLIPS);
        TRY(read_flip(&text, &injection->flips[injection->count++], error));
    } while (*text++);
    return STATUS_OK;
}

/* Of a pair, the high word's come first. */
static int bits_of(orch_tier tier)
{
    return CHAR_BIT * (int)tier_packed_bytes(tier);
}

static status check_cell(const struct flip *flip, const struct system *system, orch_error *error)
{
    const int *cells = system->grid.cells, *cell = flip->cell;
    if (flip->component >= system->components[VIEW_STATE])
        return FAIL(error, STATUS_BAD_INPUT, "--inject: the component must be from 0 to %d",
                    system->components[VIEW_STATE] - 1);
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

status flip_check(const struct flip *flip, const struct system *system, int64_t steps,
                  orch_tier tier, bool guarded, orch_error *error)
{
    const int bits = *flip->array ? CHAR_BIT * WORD_BYTES : bits_of(tier);
    if (flip->step < 1 || flip->step > steps)
        return FAIL(error, STATUS_BAD_INPUT, "--inject: the step must be from 1 to %lld",
                    (long long)steps);
    if (flip->bit >= bits)
        return FAIL(error, STATUS_BAD_INPUT, "--inject: in %s the bit must be from 0 to %d",
                    *flip->array ? "an array" : tier_name(tier), bits - 1);
    if (*flip->array && !guarded)
        return FAIL(error, STATUS_BAD_INPUT,
                    "--inject: only the guard watches arrays; set validate.guard=true");
    return *flip->array ? STATUS_OK : check_cell(flip, system, error);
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

static size_t largest_component(const struct system *system, orch_tier tier, const void *values)
{
    size_t largest = 0;
    for (size_t index = 1; index < (size_t)system->components[VIEW_STATE]; index++)
        if (!system->groups[system_quantity(system, VIEW_STATE, (int)index)].derived &&
            fabs(tier_get(tier, values, index)) > fabs(tier_get(tier, values, largest)))
            largest = index;
    return largest;
}

static void flip_bit(void *little_endian, int bit)
{
    ((unsigned char *)little_endian)[bit / CHAR_BIT] ^= 1U << bit % CHAR_BIT;
}

static void flip_value(orch_tier tier, int bit, void *value)
{
    bit %= bits_of(tier); /* the tier may have changed since the flip was checked */
    if (tier == TIER_F16S)
        *(float *)value =
            float_of_half(half_of_float(*(float *)value * HALF_SCALE) ^ 1U << bit) / HALF_SCALE;
    else
        flip_bit(value, bit);
}

static status fetch_cell(orch_instance *instance, struct worker *worker, const orch_region *cell,
                         size_t bytes, orch_error *error)
{
    TRY(instance->model->export_state(instance, cell, worker->view, error));
    return device_download(worker->device, worker->stream, worker->host, worker->view, bytes,
                           error);
}

/* A model need not store every component in every cell, so the value is read back. */
static status fire_in_cell(struct flip *flip, orch_instance *instance, struct worker *worker,
                           orch_error *error)
{
    orch_region cell;
    if (!find_in_box(instance, flip->cell, &cell))
        return STATUS_OK;
    flip->fired = true;
    const struct system *system = system_of(instance->description);
    const size_t size = tier_bytes(instance->tier), bytes = system->components[VIEW_STATE] * size;
    TRY(fetch_cell(instance, worker, &cell, bytes, error));
    const size_t component = flip->component == LARGEST_COMPONENT
                                 ? largest_component(system, instance->tier, worker->host)
                                 : (size_t)flip->component;
    char *value = (char *)worker->host + component * size, before[sizeof(double)];
    memcpy(before, value, size);
    flip_value(instance->tier, flip->bit, value);
    TRY(device_upload(worker->device, worker->stream, worker->view, worker->host, bytes, error));

    instance->injecting = true;
    const status imported = instance->model->import_state(instance, &cell, worker->view, error);
    instance->injecting = false;
    TRY(imported);
    TRY(fetch_cell(instance, worker, &cell, bytes, error));
    flip->landed = memcmp(before, value, size) != 0;
    return STATUS_OK;
}

static bool find_constant(orch_instance *instance, int index, orch_constant *constant)
{
    return instance->model->constant && instance->model->constant(instance, index, constant);
}

static status refuse_array(const struct flip *flip, orch_instance *instance, orch_error *error)
{
    struct text names = {0};
    orch_constant array;
    const char *last = "";
    for (int index = 0; find_constant(instance, index, &array); index++, last = array.name)
        if (strcmp(array.name, last) != 0)
            text_add(&names, "%s, ", array.name);
    error_set(error,
              "--inject: this run has no array \"%s\"; choose from %s" ARRAY_SNAPSHOT
              " and " ARRAY_TRANSFER,
              flip->array, text_string(&names));
    text_free(&names);
    return STATUS_BAD_INPUT;
}

/* The words of all the arrays of that name count as one run. */
static status fire_in_constant(struct flip *flip, orch_instance *instance, struct worker *worker,
                               orch_error *error)
{
    orch_constant array = {0};
    int64_t words = 0;
    for (int index = 0; find_constant(instance, index, &array); index++)
        words += strcmp(array.name, flip->array) == 0 ? (int64_t)(array.bytes / WORD_BYTES) : 0;
    if (words == 0)
        return refuse_array(flip, instance, error);

    int64_t word = flip->word % words;
    for (int index = 0; word >= 0 && find_constant(instance, index, &array); index++)
        word -= strcmp(array.name, flip->array) == 0 ? (int64_t)(array.bytes / WORD_BYTES) : 0;
    char *place = (char *)array.memory + (word + (int64_t)(array.bytes / WORD_BYTES)) * WORD_BYTES;
    flip->fired = flip->landed = true;
    TRY(device_download(worker->device, worker->stream, worker->host, place, WORD_BYTES, error));
    flip_bit(worker->host, flip->bit);
    return device_upload(worker->device, worker->stream, place, worker->host, WORD_BYTES, error);
}

static bool is_for_the_model(const struct flip *flip, const orch_instance *instance)
{
    return flip->lane == instance->lane && !flip->fired &&
           strcmp(flip->array, ARRAY_SNAPSHOT) != 0 && strcmp(flip->array, ARRAY_TRANSFER) != 0;
}

int64_t injection_next_stop(const struct injection *injection, const orch_instance *instance,
                            int64_t until)
{
    for (int index = 0; injection && index < injection->count; index++) {
        const struct flip *flip = &injection->flips[index];
        if (is_for_the_model(flip, instance) && flip->step > instance->step)
            until = MIN(until, flip->step);
    }
    return until;
}

status injection_fire_if_due(struct injection *injection, orch_instance *instance,
                             struct worker *worker, bool *in_constant, orch_error *error)
{
    for (int index = 0; injection && index < injection->count; index++) {
        struct flip *flip = &injection->flips[index];
        if (!is_for_the_model(flip, instance) || flip->step != instance->step)
            continue;
        *in_constant |= *flip->array != '\0';
        TRY((*flip->array ? fire_in_constant : fire_in_cell)(flip, instance, worker, error));
    }
    return STATUS_OK;
}

void injection_fire_in(struct injection *injection, int lane, int64_t step, const char *array,
                       void *values, size_t bytes)
{
    for (int index = 0; injection && index < injection->count; index++) {
        struct flip *flip = &injection->flips[index];
        if (flip->lane != lane || strcmp(flip->array, array) != 0 || flip->fired ||
            flip->step > step)
            continue;
        flip->fired = flip->landed = true;
        flip_bit((char *)values + (size_t)flip->word % (bytes / WORD_BYTES) * WORD_BYTES,
                 flip->bit);
    }
}
