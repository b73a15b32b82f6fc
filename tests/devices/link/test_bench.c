/* `bench link`, and the choice that it explains, on simulated cards. */
#include "commands/command.h"
#include "devices/link/link.h"
#include "support/common.h"
#include "support/json.h"
#include "tests/devices/rig.h"
#include "tests/devices/scenarios.h"

/* With this memory, the sizes end at 4 MiB. */
static const char small_cards[] = "rtx3090:memory=40M,titanv:memory=40M";
enum { SIZES = 7, TRANSPORTS = 2 + HAVE_NCCL };

static status run_bench(struct command *command, const char *devices, const char *override)
{
    *command = (struct command){.request.options = {.devices = devices,
                                                    .overrides = &override,
                                                    .override_count = override != NULL},
                                .json = json_object(),
                                .request.warnings = WARNINGS_INIT};
    const status result = command_bench_link(command);
    command->request.options.overrides = NULL;
    return result;
}

static void forget(struct command *command)
{
    json_decref(command->json);
    text_free(&command->text);
    warnings_free(&command->request.warnings);
}

static const json_t *find_row(const struct command *command, const char *from,
                              enum link_transport transport, double bytes)
{
    size_t index = 0;
    const json_t *row = NULL, *rows = json_at(command->json, "links");
    json_array_foreach(rows, index, row)
    {
        if (strcmp(json_text_at(row, "from"), from) == 0 && json_figure_at(row, "bytes") == bytes &&
            strcmp(json_text_at(row, "transport"), link_transport_name(transport)) == 0)
            return row;
    }
    return NULL;
}

static void test_the_host_is_a_link_too(void **state)
{
    (void)state;
    struct command command;
    assert_int_equal(run_bench(&command, "cpu,cuda:0", NULL), STATUS_OK);
    assert_int_equal(json_array_size(json_at(command.json, "links")), 2 * SIZES);
    const json_t *row = find_row(&command, "cpu", LINK_HOST, 512 << 10);
    assert_string_equal(json_text_at(row, "to"), "cuda:0");
    assert_true(json_is_true(json_at(row, "verified")));
    const double one_way_us = 1e-3 * (512 << 10) / json_figure_at(row, "gbs");
    assert_near(json_figure_at(row, "round_trip_us") / one_way_us, 2, 0.5);
    forget(&command);
}

static void test_a_failing_transport_leaves_the_others_measured(void **state)
{
    (void)state;
    struct command command;
    assert_int_equal(run_bench(&command, "cuda:0,cuda:1", NULL), STATUS_SYSTEM_FAILED);
    assert_int_equal(json_array_size(json_at(command.json, "links")),
                     1 + 2 * SIZES * (TRANSPORTS - 1));
    const json_t *row = find_row(&command, "cuda:0", LINK_PEER, 4096);
    assert_true(json_is_false(json_at(row, "verified")) && json_is_null(json_at(row, "gbs")));
    assert_string_equal(json_text_at(row, "error"), command.error.message);
    assert_contains(text_string(&command.text), "FAILED");
    forget(&command);
}

static void test_bad_requests(void **state)
{
    (void)state;
    static const char *const requests[][3] = {{"cuda:0,", NULL, "no device"},
                                              {"cuda:0", "link.transport=usb", "takes only"},
                                              {"cpu,cuda:0", "link.transport=peer", "only cards"}};
    for (int index = 0; index < COUNT_OF(requests); index++) {
        struct command command;
        assert_int_equal(run_bench(&command, requests[index][0], requests[index][1]),
                         STATUS_BAD_INPUT);
        assert_contains(command.error.message, requests[index][2]);
        forget(&command);
    }
}

/* From a card to itself, a copy never crosses the bus, and the host's way crosses it twice. */
static void test_auto_takes_the_faster_transport(void **state)
{
    (void)state;
    orch_error error;
    struct rig rig = rig_open("cuda:0", (struct device_options){0});
    struct link *host = NULL, *chosen = NULL;
    assert_ok(link_open(rig.device, rig.device, LINK_HOST, NULL, &host, &error));
    assert_ok(link_open(rig.device, rig.device, LINK_AUTO, NULL, &chosen, &error));
    assert_int_not_equal(link_statistics(chosen).transport, LINK_HOST);
    assert_true(link_statistics(chosen).bytes_per_second >
                2 * link_statistics(host).bytes_per_second);
    link_close(host);
    link_close(chosen);
    rig_close(&rig);
}

static void test_a_cpu_is_linked_through_the_host_whatever_is_named(void **state)
{
    (void)state;
    orch_error error;
    orch_warnings warnings = WARNINGS_INIT;
    struct rig card = rig_open("cuda:0", (struct device_options){0});
    struct rig cpu = rig_open("cpu", (struct device_options){.threads = 1});
    struct link *link = NULL;
    assert_ok(link_open(card.device, cpu.device, LINK_NCCL, &warnings, &link, &error));
    assert_int_equal(link_statistics(link).transport, LINK_HOST);
    assert_contains(warnings_get(&warnings, 0), "joins only cards");
    link_close(link);
    rig_close(&card);
    rig_close(&cpu);
    warnings_free(&warnings);
}

int main(void)
{
    static const struct scenario scenarios[] = {
        {"host to card", test_the_host_is_a_link_too, NULL, small_cards},
        {"one failure", test_a_failing_transport_leaves_the_others_measured, "all:peer-zeros",
         small_cards},
        {"bad requests", test_bad_requests},
        {"the faster one", test_auto_takes_the_faster_transport},
        {"a named one", test_a_cpu_is_linked_through_the_host_whatever_is_named},
    };
    return run_scenarios(scenarios, COUNT_OF(scenarios));
}
