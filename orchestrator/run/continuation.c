#include "orchestrator/run/continuation.h"

#include <stdio.h>
#include <string.h>

#include "support/common.h"
#include "support/json.h"

status continuation_read(struct continuation *continuation, orch_options *options,
                         orch_error *error)
{
    if (!options->continuation)
        return STATUS_OK;
    json_t *json = json_loads(options->continuation, 0, NULL);
    const bool whole = events_from_json(json_at(json, "losses"), &continuation->losses);
    text_add(&continuation->folder, "%s", json_text_at(json, "folder"));
    continuation->descriptor = (int)json_integer_value(json_at(json, "descriptor"));
    continuation->lock = (int)json_integer_value(json_at(json, "lock"));
    continuation->seconds = json_number_value(json_at(json, "seconds"));
    continuation->rescued_step = json_integer_value(json_at(json, "rescued_step"));
    json_decref(json);
    if (continuation->folder.truncated)
        return OUT_OF_MEMORY(error);
    if (!whole || continuation->losses.count == 0)
        return FAIL(error, STATUS_BAD_INPUT, "the continuation is not one that a run gave");

    for (int index = 0; index < continuation->losses.count; index++)
        text_add(&continuation->devices, "%s%s", index ? "," : "",
                 continuation->losses.events[index].bus_id);
    if (options->max_seconds > 0)
        options->max_seconds = MAX(options->max_seconds - continuation->seconds, 1e-9);
    return STATUS_OK;
}

static bool has_event(const struct event_log *log, const struct run_event *loss)
{
    for (const struct run_event *event = log->events; event < log->events + log->count; event++)
        if (event->step == loss->step && strcmp(event->message, loss->message) == 0)
            return true;
    return false;
}

status continuation_add_events(const struct continuation *continuation, struct event_log *log,
                               orch_error *error)
{
    for (int index = 0; index < continuation->losses.count; index++)
        if (!has_event(log, &continuation->losses.events[index]))
            TRY(event_log_add(log, &continuation->losses.events[index], error));
    return STATUS_OK;
}

static void add_once(struct continuation *continuation, const struct machine_device *device,
                     struct run_event loss)
{
    snprintf(loss.bus_id, sizeof loss.bus_id, "%s", *device->bus_id ? device->bus_id : device->id);
    for (int index = 0; index < continuation->losses.count; index++)
        if (strcmp(continuation->losses.events[index].bus_id, loss.bus_id) == 0)
            return;
    event_log_add(&continuation->losses, &loss, &(orch_error){0});
}

void continuation_add_loss(struct continuation *continuation, const struct machine_device *device,
                           int64_t lost_by, int64_t goes_on_from, const char *reason)
{
    add_once(continuation, device,
             event_make(EVENT_DEVICE_LOST, lost_by, NULL, device->id, 0,
                        "By step %lld, %s. The run went on without %s from step %lld.",
                        (long long)lost_by, reason, device->id, (long long)goes_on_from));
}

void continuation_add_removal(struct continuation *continuation,
                              const struct machine_device *device, int64_t found_by,
                              int64_t goes_on_from, const char *what)
{
    add_once(continuation, device,
             event_make(EVENT_DEVICE_LOST, found_by, NULL, device->id, 0,
                        "%s (%s) is faulty: by step %lld it got %s wrong. The run went on without "
                        "it from step %lld.",
                        device->id, device->name, (long long)found_by, what,
                        (long long)goes_on_from));
}

char *continuation_text(const struct continuation *continuation, const struct output_folder *folder,
                        double seconds)
{
    json_t *json =
        json_pack("{s:o, s:i, s:i, s:f, s:o}", "folder", json_text(folder->name), "descriptor",
                  folder->descriptor, "lock", folder->lock, "seconds",
                  continuation->seconds + seconds, "losses", events_json(&continuation->losses));
    json_object_set_new(json, "rescued_step", json_integer(continuation->rescued_step));
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text;
}

void continuation_free(struct continuation *continuation)
{
    text_free(&continuation->folder);
    event_log_free(&continuation->losses);
    text_free(&continuation->devices);
}
