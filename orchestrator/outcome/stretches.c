#include "orchestrator/outcome/stretches.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/json.h"

int stretches_before(const struct stretches *stretches, int64_t step)
{
    int count = stretches->count;
    while (count > 0 && stretches->entries[count - 1].from >= step)
        count--;
    return count;
}

status stretches_go_on(struct stretches *stretches, const struct stretch *stretch,
                       orch_error *error)
{
    const int count = stretches->count = stretches_before(stretches, stretch->from);
    const struct stretch *last = count ? &stretches->entries[count - 1] : NULL;
    if (last && last->tier == stretch->tier && last->checked == stretch->checked &&
        strcmp(last->policy, stretch->policy) == 0)
        return STATUS_OK;
    struct stretch *entries = realloc(stretches->entries, ((size_t)count + 1) * sizeof *entries);
    if (!entries)
        return OUT_OF_MEMORY(error);
    entries[count] = *stretch;
    *stretches = (struct stretches){entries, count + 1};
    return STATUS_OK;
}

int64_t stretches_checked_from(const struct stretches *stretches, int64_t step)
{
    for (int index = stretches_before(stretches, step) - 1;
         index >= 0 && stretches->entries[index].checked; index--)
        step = stretches->entries[index].from;
    return step;
}

double stretches_roundoff(const struct stretches *stretches, int64_t step)
{
    double roundoff = 0;
    for (int index = 0; index < stretches_before(stretches, step); index++)
        roundoff = fmax(roundoff, tier_traits(stretches->entries[index].tier).roundoff);
    return roundoff;
}

json_t *stretches_json(const struct stretches *stretches, int64_t step)
{
    json_t *list = json_array();
    const int count = stretches_before(stretches, step);
    for (int index = 0; index < count; index++) {
        const struct stretch *stretch = &stretches->entries[index];
        json_array_append_new(
            list, json_pack("{s:I, s:I, s:s, s:o, s:b}", "from", (json_int_t)stretch->from, "to",
                            (json_int_t)(index + 1 < count ? stretch[1].from : step), "tier",
                            tier_name(stretch->tier), "policy",
                            json_text(*stretch->policy ? stretch->policy : NULL), "checked",
                            stretch->checked));
    }
    return list;
}

bool stretches_from_json(const json_t *list, struct stretches *stretches)
{
    for (size_t index = 0; index < json_array_size(list); index++) {
        const json_t *saved = json_array_get(list, index);
        struct stretch stretch = {.from = json_integer_value(json_at(saved, "from")),
                                  .checked = json_is_true(json_at(saved, "checked"))};
        snprintf(stretch.policy, sizeof stretch.policy, "%s", json_text_at(saved, "policy"));
        if (stretch.from < 0 || !tier_from_name(json_text_at(saved, "tier"), &stretch.tier) ||
            stretches_go_on(stretches, &stretch, &(orch_error){0}) != STATUS_OK)
            return false;
    }
    return json_is_array(list);
}

void stretches_free(struct stretches *stretches)
{
    free(stretches->entries);
    *stretches = (struct stretches){0};
}
