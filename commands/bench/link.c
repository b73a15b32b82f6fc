/* `orchestrate bench link`: bandwidth and round trip of each transport between each two devices. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "devices/link/exchange.h"
#include "devices/registry/discovery.h"
#include "support/common.h"
#include "support/json.h"

enum { KIB = 1024, MIB = 1024 * KIB, MOST_SAMPLES = 21 };

static const size_t sizes[] = {4UL * KIB, 16UL * KIB, 64UL * KIB, 256UL * KIB, 512UL * KIB,
                               1UL * MIB, 4UL * MIB,  16UL * MIB, 64UL * MIB,  256UL * MIB};
static const double sampling_seconds = 0.1;

struct link_bench {
    struct command *command;
    enum link_transport only; /* LINK_AUTO for all */
    int count;
    struct device_description descriptions[MAX_CARDS + 2];
    struct device *devices[MAX_CARDS + 2];
    json_t *rows;
    int transports_tried;
    orch_error failure; /* the first; "" if none */
};

/* One transport between two devices. */
struct pairing {
    struct device *devices[2];
    enum link_transport transport;
    size_t most_bytes;
    struct link *links[2];
    struct exchange exchange;
};

static status read_overrides(struct link_bench *bench, orch_error *error)
{
    static const char key[] = "link.transport=";
    const orch_options *options = &bench->command->request.options;
    for (int index = 0; index < options->override_count; index++) {
        const char *override = options->overrides[index];
        if (strncmp(override, key, strlen(key)) != 0 ||
            !link_transport_from_name(override + strlen(key), &bench->only))
            return FAIL(error, STATUS_BAD_INPUT,
                        "--set %s: bench link takes only link.transport=auto, nccl, peer or host",
                        override);
    }
    return STATUS_OK;
}

static status add_named(struct link_bench *bench, const struct inventory *inventory,
                        const char *names, orch_error *error)
{
    for (bool more = true; more;) {
        const size_t length = strcspn(names, ",");
        if (bench->count == COUNT_OF(bench->descriptions))
            return FAIL(error, STATUS_BAD_INPUT, "--devices names too many devices");
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        TRY(device_resolve(inventory, name, &bench->descriptions[bench->count++], error));
        more = names[length] == ',';
        names += length + 1;
    }
    return STATUS_OK;
}

/* Without --devices: the CPU and every usable card, or else the CPU's halves. */
static status choose_devices(struct link_bench *bench, orch_error *error)
{
    struct command *command = bench->command;
    struct inventory inventory;
    TRY(devices_discover(DISCOVER_FREE_MEMORY, &inventory, error));
    if (command->request.options.devices)
        return add_named(bench, &inventory, command->request.options.devices, error);

    if (inventory.cards_missed)
        orch_warn(&command->request.warnings, "%s", inventory.note);
    for (int index = 0; index < inventory.count - 1; index++)
        if (device_resolve(&inventory, inventory.devices[index].id,
                           &bench->descriptions[bench->count], error) == STATUS_OK)
            bench->count++;
        else
            orch_warn(&command->request.warnings, "%s", error->message);
    return add_named(bench, &inventory, bench->count ? "cpu" : "cpu:0,cpu:1", error);
}

static int ascending(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static status median_seconds(struct pairing *pairing, int way, int legs, size_t bytes,
                             double *median, orch_error *error)
{
    const struct trip trip = {.way = way, .legs = legs, .sends = 1, .bytes = bytes};
    const double end = wall_seconds() + sampling_seconds;
    double samples[MOST_SAMPLES];
    int count = 0;
    do
        TRY(exchange_time(&pairing->exchange, pairing->links, trip, &samples[count++], error));
    while (count < MOST_SAMPLES && (count % 2 == 0 || wall_seconds() < end));
    qsort(samples, (size_t)count, sizeof samples[0], ascending);
    *median = samples[count / 2];
    return STATUS_OK;
}

static json_t *add_row(struct link_bench *bench, const struct pairing *pairing, int way,
                       size_t bytes, double round_trip_us, double gbs)
{
    json_t *row =
        json_pack("{s:s, s:s, s:s, s:I, s:o, s:o, s:b}", "from", pairing->devices[way]->id, "to",
                  pairing->devices[!way]->id, "transport", link_transport_name(pairing->transport),
                  "bytes", (json_int_t)bytes, "round_trip_us", json_figure(round_trip_us), "gbs",
                  json_figure(gbs), "verified", !isnan(gbs));
    return json_array_append_new(bench->rows, row) == 0 ? row : NULL;
}

/* The test patterns serve as the warm-up too. */
static status measure_size(struct link_bench *bench, struct pairing *pairing, size_t bytes,
                           orch_error *error)
{
    double gbs[2], round_trip = 0;
    for (int way = 0; way < 2; way++) {
        double seconds = 0;
        TRY(exchange_verify(&pairing->exchange, pairing->links[way], way, bytes, error));
        TRY(median_seconds(pairing, way, 1, bytes, &seconds, error));
        gbs[way] = 1e-9 * (double)bytes / seconds;
    }
    TRY(median_seconds(pairing, 0, 2, bytes, &round_trip, error));

    for (int way = 0; way < 2; way++)
        add_row(bench, pairing, way, bytes, 1e6 * round_trip, gbs[way]);
    text_add(&bench->command->text, "  %10s %10.2f %10.2f %15.1f\n",
             format_bytes((double)bytes).text, gbs[0], gbs[1], 1e6 * round_trip);
    return STATUS_OK;
}

static status measure_sizes(struct link_bench *bench, struct pairing *pairing, size_t *bytes,
                            orch_error *error)
{
    struct device *const *devices = pairing->devices;
    TRY(exchange_open(&pairing->exchange, devices[0], devices[1], pairing->most_bytes, error));
    for (int way = 0; way < 2; way++)
        TRY(link_open(devices[way], devices[!way], pairing->transport, NULL, &pairing->links[way],
                      error));
    text_add(&bench->command->text, "  %10s %10s %10s %15s\n", "size", "GB/s there", "GB/s back",
             "round trip, us");
    for (int index = 0; index < COUNT_OF(sizes) && sizes[index] <= pairing->most_bytes; index++) {
        *bytes = sizes[index];
        TRY(measure_size(bench, pairing, *bytes, error));
    }
    return STATUS_OK;
}

/* A transport that fails gets a row that says why, and the others are still measured. */
static status measure_transport(struct link_bench *bench, struct pairing pairing, orch_error *error)
{
    struct text *text = &bench->command->text;
    text_add(text, "%s%s to %s, %s\n", text->length ? "\n" : "", pairing.devices[0]->id,
             pairing.devices[1]->id, link_transport_name(pairing.transport));
    if (bench->only == LINK_AUTO && !link_transport_is_installed(pairing.transport, error)) {
        text_add(text, "  not measured: %s\n", error->message);
        orch_warn(&bench->command->request.warnings, "%s", error->message);
        return STATUS_OK;
    }

    bench->transports_tried++;
    size_t bytes = sizes[0];
    const status result = measure_sizes(bench, &pairing, &bytes, error);
    link_close(pairing.links[0]);
    link_close(pairing.links[1]);
    exchange_close(&pairing.exchange);
    if (result != STATUS_SYSTEM_FAILED)
        return result;

    json_object_set_new(add_row(bench, &pairing, 0, bytes, NAN, NAN), "error",
                        json_text(error->message));
    text_add(text, "  FAILED: %s\n", error->message);
    if (!*bench->failure.message)
        bench->failure = *error;
    return STATUS_OK;
}

/* A quarter of the free memory leaves room for the links, and for a device paired with itself. */
static size_t largest_size(struct link_bench *bench, int first, int second)
{
    const size_t room = MIN(bench->descriptions[first].memory_free_bytes,
                            bench->descriptions[second].memory_free_bytes) /
                        4;
    int index = COUNT_OF(sizes) - 1;
    while (index > 0 && sizes[index] > room)
        index--;
    if (index < COUNT_OF(sizes) - 1)
        orch_warn(&bench->command->request.warnings,
                  "for lack of memory, sizes between %s and %s end at %s",
                  bench->descriptions[first].id, bench->descriptions[second].id,
                  format_bytes((double)sizes[index]).text);
    return sizes[index];
}

static status measure_pair(struct link_bench *bench, int first, int second, orch_error *error)
{
    struct pairing pairing = {.devices = {bench->devices[first], bench->devices[second]}};
    for (int transport = LINK_HOST; transport > LINK_AUTO; transport--) {
        pairing.transport = (enum link_transport)transport;
        if ((bench->only != LINK_AUTO && bench->only != pairing.transport) ||
            !link_can_join(pairing.transport, &pairing.devices[0]->capabilities,
                           &pairing.devices[1]->capabilities))
            continue;
        pairing.most_bytes = largest_size(bench, first, second);
        TRY(measure_transport(bench, pairing, error));
    }
    return STATUS_OK;
}

static status measure_all(struct link_bench *bench, orch_error *error)
{
    TRY(read_overrides(bench, error));
    TRY(choose_devices(bench, error));
    const struct device_options options = {.threads = bench->command->request.options.threads};
    for (int index = 0; index < bench->count; index++)
        TRY(device_open(bench->descriptions[index].id, &options, &bench->devices[index], error));

    if (bench->count == 1)
        TRY(measure_pair(bench, 0, 0, error));
    for (int first = 0; first < bench->count; first++)
        for (int second = first + 1; second < bench->count; second++)
            TRY(measure_pair(bench, first, second, error));

    if (*bench->failure.message)
        return FAIL(error, STATUS_SYSTEM_FAILED, "%s", bench->failure.message);
    if (bench->transports_tried == 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the %s transport joins only cards: name two, or one alone, with --devices",
                    link_transport_name(bench->only));
    return STATUS_OK;
}

status command_bench_link(struct command *command)
{
    struct link_bench bench = {.command = command, .rows = json_array()};
    if (json_object_set_new(command->json, "links", bench.rows) != 0)
        return OUT_OF_MEMORY(&command->error);
    orch_error error;
    const status result = measure_all(&bench, &error);
    if (result != STATUS_OK)
        command->error = error;
    for (int index = 0; index < bench.count; index++)
        device_close(bench.devices[index]);
    return result;
}
