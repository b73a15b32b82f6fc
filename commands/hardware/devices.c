/* `orchestrate devices` and `orchestrate bench throttle`. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "commands/hardware/hardware.h"
#include "support/json.h"

static struct short_text format_figure(double value)
{
    struct short_text text = {"unknown"};
    if (isfinite(value))
        snprintf(text.text, sizeof text.text, value < 1000 ? "%.1f" : "%.0f", value);
    return text;
}

static struct short_text format_spread(double spread)
{
    struct short_text text = {"-"};
    if (isfinite(spread))
        snprintf(text.text, sizeof text.text, "%.0f%%", 100 * spread);
    return text;
}

static void add_spread(struct text *text, double spread)
{
    if (isfinite(spread))
        text_add(text, " (spread %s)", format_spread(spread).text);
}

static void add_heading(struct text *text, const struct machine_device *device)
{
    text_add(text, "%s  %s, %s", device->id, device->name, format_bytes(device->memory_bytes).text);
    if (device->threads)
        text_add(text, ", %d thread%s", device->threads, device->threads == 1 ? "" : "s");
    if (device->compute_capability)
        text_add(text, ", sm_%d", device->compute_capability);
    if (device->driver_version)
        text_add(text, ", driver for CUDA %d.%d", device->driver_version / 1000,
                 device->driver_version % 1000 / 10);
    if (*device->driver)
        text_add(text, ", %s", device->driver);
    text_add(text, "\n");
    if (device->capabilities.named_only)
        text_add(text, "  role       it is the CPU, and is used only if --devices names it\n");
}

static void add_site(struct text *text, const struct machine *machine,
                     const struct machine_device *card)
{
    if (!*card->bus_id)
        return;
    text_add(text, "  place      bus %s", card->bus_id);
    if (card->site.numa_node >= 0)
        text_add(text, ", NUMA node %d", card->site.numa_node);
    if (card->site.link_gbs > 0)
        text_add(text, ", link now at %.1f GB/s", card->site.link_gbs);
    if (*card->site.bridge)
        text_add(text, ", shares bridge %s", card->site.bridge);
    const char *joint = " with ";
    for (int i = 0; i < machine->count && *card->site.bridge; i++) {
        const struct machine_device *other = &machine->devices[i];
        if (other != card && strcmp(other->site.bridge, card->site.bridge) == 0) {
            text_add(text, "%s%s", joint, other->id);
            joint = ", ";
        }
    }
    text_add(text, "\n");
}

static void add_rates(struct text *text, const struct machine_device *device)
{
    text_add(text, "  memory     %s GB/s", format_figure(device->bandwidth_gbs).text);
    add_spread(text, device->bandwidth_spread);
    if (isfinite(device->launch_us))
        text_add(text, "\n  launch     %.2f us", device->launch_us);
    text_add(text, "\n  FP64:FP32  %s", format_figure(device->throttle_ratio).text);
    if (isfinite(device->throttle_ratio))
        text_add(text, " times the time");
    add_spread(text, device->throttle_spread);
    if (isfinite(device->driver_throttle_ratio))
        text_add(text, "; the driver says %g", device->driver_throttle_ratio);
    text_add(text, "\n");
}

static void add_tier(struct text *text, orch_tier tier, const struct tier_figures *figures)
{
    text_add(text, "  %-12s", tier_name(tier));
    if (!figures->ok) {
        text_add(text, "  unavailable%s%s\n", *figures->reason ? ": " : "", figures->reason);
        return;
    }
    text_add(text, "%9s %7s %7.1f  ", format_figure(figures->gflops).text,
             format_spread(figures->gflops_spread).text, figures->digits);
    if (!figures->transcendentals)
        text_add(text, "no%s%s\n", *figures->transcendentals_reason ? ": " : "",
                 figures->transcendentals_reason);
    else if (isfinite(figures->transcendental_digits))
        text_add(text, "%.1f digits\n", figures->transcendental_digits);
    else
        text_add(text, "yes\n");
}

static void add_device(struct text *text, const struct machine *machine,
                       const struct machine_device *device)
{
    add_heading(text, device);
    add_site(text, machine, device);
    if (*device->unusable) {
        text_add(text, "  It cannot be used: %s\n", device->unusable);
        return;
    }
    add_rates(text, device);
    text_add(text, "  %-12s%9s %7s %7s  %s\n", "tier", "GFLOP/s", "spread", "digits", "exp, log");
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++)
        add_tier(text, (orch_tier)tier, &device->tiers[tier]);
    if (machine_device_was_busy(device))
        text_add(text, "  The timings scatter: other work was running, so the rates may be low.\n");
}

static status show_devices(struct command *command, const struct machine *machine,
                           const void *closing)
{
    bool cached = false;
    for (int i = 0; i < machine->count; i++) {
        text_add(&command->text, "%s", i ? "\n" : "");
        add_device(&command->text, machine, &machine->devices[i]);
        cached |= machine->devices[i].cached;
    }
    if (*machine->note) {
        json_object_set_new(command->json, "note", json_text(machine->note));
        text_add(&command->text, "\nGPUs: %s\n", machine->note);
    }
    if (cached && !command->request.options.machine)
        text_add(&command->text, "\nFrom the cache; --recalibrate measures again.\n");
    text_add(&command->text, "%s", (const char *)closing);
    json_object_set_new(command->json, "devices", machine_devices_json(machine));
    return STATUS_OK;
}

status command_devices(struct command *command)
{
    return hardware_show(command, AND_NAMED_ONLY, show_devices, "");
}

status command_bench_throttle(struct command *command)
{
    return hardware_show(command, AFRESH_AND_THOROUGH, show_devices,
                         "\nRates are medians of multiply-add chains whose sums were checked. A "
                         "solver is mostly bound by\nmemory instead: `orchestrate bench solver "
                         "CASE` shows which tier is fastest for it.\n");
}
