#include "orchestrator/run/continuation.h"

#include "orchestrator/run/resume.h"
#include "support/common.h"
#include "support/json.h"

status continuation_read(struct continuation *continuation, struct command *command)
{
    orch_options *options = &command->options;
    if (!options->continuation)
        return STATUS_OK;
    continuation->json = json_loads(options->continuation, 0, NULL);
    const json_t *losses = json_at(continuation->json, "losses");
    if (json_array_size(losses) == 0)
        return FAIL(&command->error, STATUS_BAD_INPUT,
                    "the continuation is not one that a run gave");
    for (size_t index = 0; index < json_array_size(losses); index++)
        text_add(&continuation->devices, "%s%s", index ? "," : "",
                 json_text_at(json_array_get(losses, index), "bus_id"));

    const char *folder = json_text_at(continuation->json, "folder");
    if (*folder) {
        options->out = options->out ? options->out : folder;
        options->resume = true;
        options->force = false;
    }
    if (options->max_seconds > 0)
        options->max_seconds =
            MAX(options->max_seconds - json_figure_at(continuation->json, "seconds"), 1e-9);
    return STATUS_OK;
}

static bool has_event(const json_t *events, const json_t *event)
{
    for (size_t index = 0; index < json_array_size(events); index++)
        if (json_equal(json_array_get(events, index), event))
            return true;
    return false;
}

void continuation_add_events(const struct continuation *continuation, struct run *run)
{
    const json_t *losses = json_at(continuation->json, "losses");
    for (size_t index = 0; index < json_array_size(losses); index++)
        if (!has_event(run->ledger.events, json_array_get(losses, index)))
            json_array_append(run->ledger.events, json_array_get(losses, index));
}

static void add_loss(struct run *run, const struct machine_device *device, json_t *losses)
{
    for (size_t index = 0; index < json_array_size(losses);
         index++) /* two lanes may share a card */
        if (strcmp(json_text_at(json_array_get(losses, index), "bus_id"), device->bus_id) == 0)
            return;
    json_t *event =
        run_event(run, "device-lost", run->step, NULL, device->id,
                  "%s (%s) was lost by step %lld: %s. The run went on without it from step %lld.",
                  device->id, device->name, (long long)run->step, run->error->message,
                  (long long)(run->trusted ? run->trusted->step : MAX(run->checkpoint_step, 0)));
    json_object_set_new(event, "bus_id", json_string(device->bus_id));
    json_array_append(losses, event);
}

void continuation_write(const struct continuation *continuation, struct run *run)
{
    json_t *losses = json_array();
    json_array_extend(losses, json_at(continuation->json, "losses"));
    const size_t earlier = json_array_size(losses);
    if (*run->plan.rates.lost.id)
        add_loss(run, &run->plan.rates.lost, losses);
    for (int index = 0; index < run->plan.casting.count; index++)
        if (run->workers[index].device && device_is_lost(run->workers[index].device))
            add_loss(run, &run->plan.casting.lanes[index].device, losses);

    for (int index = 0; index < run->front.crew.count; index++)
        if (run->front.crew.slabs[index].worker.device &&
            device_is_lost(run->front.crew.slabs[index].worker.device))
            add_loss(run, &sharing_slab(&run->plan.sharing, index)->device, losses);

    const struct error loss = *run->error;
    const double before = continuation->json ? json_figure_at(continuation->json, "seconds") : 0;
    if (resume_save_snapshot(run) != STATUS_OK) {
        error_prefix(run->error, "%s. Then the last snapshot could not be saved: ", loss.message);
    } else if (json_array_size(losses) > earlier) {
        json_t *next =
            json_pack("{s:o, s:f, s:O}", "folder", json_text(run->folder.path), "seconds",
                      before + wall_seconds() - run->started, "losses", losses);
        run->command->continuation = json_dumps(next, JSON_COMPACT);
        json_decref(next);
    }
    json_decref(losses);
}

void continuation_free(struct continuation *continuation)
{
    json_decref(continuation->json);
    text_free(&continuation->devices);
}
