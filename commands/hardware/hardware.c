#include "commands/hardware/hardware.h"

#include "support/json.h"

static status keep_named(struct machine *machine, const char *names, orch_error *error)
{
    struct list_name name;
    for (const char *list = names; next_name(&list, &name);)
        TRY(machine_find(machine, name.text, &(struct machine_device){0}, error));
    int kept = 0;
    for (int i = 0; i < machine->count; i++)
        if (device_is_listed(machine->devices[i].id, machine->devices[i].bus_id, names))
            machine->devices[kept++] = machine->devices[i];
    machine->count = kept;
    return STATUS_OK;
}

static status obtain(struct command *command, enum freshness freshness, struct machine *machine)
{
    const orch_options *options = &command->request.options;
    orch_error *error = &command->error;
    if (options->machine && freshness >= AFRESH)
        return FAIL(error, STATUS_BAD_INPUT,
                    "this command measures the machine that it runs on, and takes no --machine");
    if (options->machine) {
        TRY(machine_read(options->machine, machine, error));
        return options->devices ? keep_named(machine, options->devices, error) : STATUS_OK;
    }
    const struct machine_request request = {
        .devices = options->devices,
        .named_only = true,
        .everything = freshness == AND_NAMED_ONLY,
        .probe_program = options->probe_program,
        .threads = options->threads,
        .recalibrate = options->recalibrate || freshness == AFRESH,
        .thorough = freshness == AFRESH_AND_THOROUGH,
    };
    return machine_measure(&request, machine, &command->request.warnings, error);
}

status hardware_show(struct command *command, enum freshness freshness,
                     status (*show)(struct command *, const struct machine *, const void *context),
                     const void *context)
{
    struct machine machine = {0};
    status result = obtain(command, freshness, &machine);
    request_deliver_warnings(&command->request);
    if (result == STATUS_OK && *machine.source) {
        json_object_set_new(command->json, "source", json_text(machine.source));
        text_add(&command->text, "%s\n\n", machine.source);
    }
    if (result == STATUS_OK)
        result = show(command, &machine, context);
    machine_free(&machine);
    return result;
}
