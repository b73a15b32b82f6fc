/* Machine files, and finding a device in a machine. */
#include <stdlib.h>

#include "support/common.h"
#include "tests/devices/calibration/scratch.h"

#define MACHINE(devices) "{\"format\": 1, \"devices\": [" devices "]}"
#define CARD(id, tiers) "{\"id\": \"" id "\", \"memory_bytes\": 1e9, \"tiers\": {" tiers "}}"
#define TIER(name, gflops) "\"" name "\": {\"ok\": true, \"gflops\": " #gflops "}"

static status read_text(struct scratch *scratch, const char *text)
{
    machine_free(&scratch->machine);
    return machine_read(scratch_write(scratch, "m.json", text), &scratch->machine, &scratch->error);
}

static void read_example(struct scratch *scratch)
{
    orch_error error;
    assert_ok(machine_read(SOURCE_ROOT "/examples/machines/rtx3090-titanv.json", &scratch->machine,
                           &error));
}

static void what_is_written_reads_back_the_same(void **state)
{
    struct scratch *scratch = *state;
    read_example(scratch);
    assert_contains(scratch->machine.source, "Data-sheet");
    scratch->machine.devices[0].site = (struct card_site){0, 15.75, "0000:03:00.0"};
    json_t *first =
        json_pack("{si so}", "format", 1, "devices", machine_devices_json(&scratch->machine));
    char *text = json_dumps(first, 0);
    assert_int_equal(read_text(scratch, text), STATUS_OK);
    json_t *second = machine_devices_json(&scratch->machine);
    assert_true(json_equal(json_object_get(first, "devices"), second));
    assert_true(scratch->machine.devices[0].memory_bytes == 25769803776.0);
    assert_int_equal(scratch->machine.devices[0].site.numa_node, 0);
    assert_int_equal(scratch->machine.devices[1].site.numa_node, -1);
    json_decref(first);
    json_decref(second);
    free(text);
}

static void a_short_file_is_completed_and_sorted(void **state)
{
    struct scratch *scratch = *state;
    const char *text = "\xEF\xBB\xBF" MACHINE(CARD("cpu", "") "," CARD("cuda:10", "") "," CARD(
        "cuda:2", TIER("f32", 640) "," TIER("f64", 10)));
    assert_int_equal(read_text(scratch, text), STATUS_OK);
    const struct machine_device *devices = scratch->machine.devices;
    assert_string_equal(devices[0].id, "cuda:2");
    assert_string_equal(devices[2].id, "cpu");
    assert_near(devices[0].throttle_ratio, 64, 0);
    assert_near(devices[0].tiers[TIER_F64_PRECISE].gflops, 5, 0);
    assert_near(devices[0].tiers[TIER_F32].digits, 7.2, 0.1);
    assert_false(devices[0].tiers[TIER_DF64].ok);
}

static void a_bad_file_is_refused_with_the_place(void **state)
{
    struct scratch *scratch = *state;
    static const char *const files[][2] = {
        {"", "m.json:1: "},
        {"{\"format\": 1,\n\"format\": 1}", "m.json:2: duplicate"},
        {"{\"format\": 2}", "\"format\": 1"},
        {MACHINE(""), "1 to 33 devices"},
        {MACHINE("7"), "devices[0]: an object"},
        {MACHINE(CARD("gpu", "")), "\"cuda:N\""},
        {MACHINE(CARD("cpu", "") "," CARD("cpu", "")), "devices[1]: cpu is listed twice"},
        {MACHINE("{\"id\": \"cpu\", \"memory_byte\": 1}"), "did you mean \"memory_bytes\""},
        {MACHINE("{\"id\": \"cpu\", \"memory_bytes\": \"8G\"}"), "memory_bytes must be"},
        {MACHINE("{\"id\": \"cpu\"}"), "\"memory_bytes\" is missing"},
        {MACHINE(CARD("cpu", TIER("fp64", 1))), "no tier \"fp64\""},
        {MACHINE(CARD("cpu", TIER("f64", -1))), "tier f64: gflops must be a positive"},
        {MACHINE(CARD("cpu", "\"f64\": {\"ok\": true}")), "needs \"gflops\""},
    };
    for (int i = 0; i < COUNT_OF(files); i++) {
        assert_int_equal(read_text(scratch, files[i][0]), STATUS_BAD_INPUT);
        assert_contains(scratch->error.message, files[i][1]);
    }
}

static void devices_are_found_by_any_of_their_names(void **state)
{
    struct scratch *scratch = *state;
    read_example(scratch);
    strcpy(scratch->machine.devices[1].bus_id, "0000:0a:00.0");
    orch_error error;
    struct machine_device device;
    assert_ok(machine_find(&scratch->machine, "00000000:0A:00.0", &device, &error));
    assert_string_equal(device.id, "cuda:1");
    assert_ok(machine_find(&scratch->machine, "cpu:1", &device, &error));
    assert_string_equal(device.id, "cpu:1");
    assert_int_equal(device.threads, 4);
    assert_near(device.tiers[TIER_F64].gflops, 256, 0);
    assert_int_equal(machine_find(&scratch->machine, "cuda:2", &device, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, "cuda:1 (NVIDIA TITAN V");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(what_is_written_reads_back_the_same),
        scratch_test(a_short_file_is_completed_and_sorted),
        scratch_test(a_bad_file_is_refused_with_the_place),
        scratch_test(devices_are_found_by_any_of_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
