/* `orchestrate routes`. */
#include "policies/routes.h"

#include "commands/hardware/hardware.h"
#include "support/json.h"

static void add_needs(struct text *text, const struct workload *workload)
{
    text_add(text, "%s: %g digits%s%s%s\n", workload->name, workload->digits,
             workload->fma_sensitive ? ", sensitive to FMA" : "",
             workload->transcendentals ? ", exp and log" : "",
             workload->throughput_bound ? ", bound by throughput" : "");
}

static status show_routes(struct command *command, const struct machine *machine,
                          const void *context)
{
    const struct policy *policy = context;
    struct text *text = &command->text;
    for (int i = 0; i < machine->count; i++)
        text_add(text, "%-8s %s\n", machine->devices[i].id, machine->devices[i].name);

    json_t *routes = json_array();
    for (int w = 0; w < policy->workload_count; w++) {
        const struct workload *workload = &policy->workloads[w];
        text_add(text, "\n");
        add_needs(text, workload);
        for (int i = 0; i < machine->count; i++) {
            const struct machine_device *device = &machine->devices[i];
            const struct route route = route_workload(workload, device, 0);
            const char *tier = route.exists ? tier_name(route.tier) : NULL;
            text_add(text, "  %-8s %-12s %s\n", device->id, tier ? tier : "none", route.reason);
            json_array_append_new(
                routes, json_pack("{so ss ss? so}", "workload", json_text(workload->name), "device",
                                  device->id, "tier", tier, "reason", json_text(route.reason)));
        }
    }
    json_object_set_new(command->json, "policy", json_text(policy->name));
    json_object_set_new(command->json, "routes", routes);
    return STATUS_OK;
}

status command_routes(struct command *command)
{
    const orch_options *options = &command->request.options;
    const struct policy_source source = {options->policy, options->overrides,
                                         options->override_count};
    struct policy policy;
    TRY(policy_read(&source, &policy, &command->error));
    return hardware_show(command, AS_OPTIONS_SAY, show_routes, &policy);
}
