#include "orchestrator/outcome/events.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/json.h"
#include "support/spelling.h"

static const char *const kind_names[EVENT_KIND_COUNT + 1] = {
    [EVENT_TRANSIENT] = "transient", [EVENT_ESCALATION] = "escalation",
    [EVENT_FAILED] = "failed",       [EVENT_DEVICE_LOST] = "device-lost",
    [EVENT_FAULT] = "fault",
};

const char *event_kind_name(enum event_kind kind)
{
    return kind_names[kind];
}

struct run_event event_make(enum event_kind kind, int64_t step, const int *cell, const char *device,
                            double figure, const char *format, ...)
{
    struct run_event event = {.kind = kind, .step = step, .has_cell = cell, .error = figure};
    if (cell)
        memcpy(event.cell, cell, sizeof event.cell);
    snprintf(event.device, sizeof event.device, "%s", device ? device : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(event.message, sizeof event.message, format, arguments);
    va_end(arguments);
    return event;
}

status event_log_add(struct event_log *log, const struct run_event *event, orch_error *error)
{
    struct run_event *events = realloc(log->events, ((size_t)log->count + 1) * sizeof *events);
    if (!events)
        return OUT_OF_MEMORY(error);
    log->events = events;
    events[log->count++] = *event;
    return STATUS_OK;
}

void event_log_free(struct event_log *log)
{
    free(log->events);
    *log = (struct event_log){0};
}

static json_t *event_json(const struct run_event *event)
{
    json_t *json = json_pack("{s:s, s:I, s:o, s:o, s:o}", "kind", kind_names[event->kind], "step",
                             (json_int_t)event->step, "cell",
                             event->has_cell ? json_integers(event->cell, 3) : json_null(),
                             "device", json_text(*event->device ? event->device : NULL), "message",
                             json_text(event->message));
    if (event->kind == EVENT_DEVICE_LOST)
        json_object_set_new(json, "bus_id", json_text(event->bus_id));
    else
        json_object_set_new(json, "error", json_figure(event->error));
    if (event->kind == EVENT_ESCALATION) {
        json_object_set_new(json, "from", json_string(tier_name(event->from)));
        json_object_set_new(json, "to", json_string(tier_name(event->to)));
    }
    return json;
}

json_t *events_json(const struct event_log *log)
{
    json_t *list = json_array();
    for (int index = 0; index < log->count; index++)
        json_array_append_new(list, event_json(&log->events[index]));
    return list;
}

bool events_from_json(const json_t *list, struct event_log *log)
{
    for (size_t index = 0; index < json_array_size(list); index++) {
        const json_t *json = json_array_get(list, index);
        const int kind = find_word(json_text_at(json, "kind"), kind_names);
        if (kind < 0)
            return false;
        int cell[3];
        const bool has_cell = json_read_integers(json_at(json, "cell"), cell, 3);
        struct run_event event =
            event_make((enum event_kind)kind, json_integer_value(json_at(json, "step")),
                       has_cell ? cell : NULL, json_text_at(json, "device"),
                       json_figure_at(json, "error"), "%s", json_text_at(json, "message"));
        snprintf(event.bus_id, sizeof event.bus_id, "%s", json_text_at(json, "bus_id"));
        tier_from_name(json_text_at(json, "from"), &event.from);
        tier_from_name(json_text_at(json, "to"), &event.to);
        if (event_log_add(log, &event, &(orch_error){0}) != STATUS_OK)
            return false;
    }
    return json_is_array(list);
}
