/* Finding, naming and losing simulated cards. */
#include <stdlib.h>

#include "meson/cuda/toolkit.h"
#include "support/common.h"
#include "tests/devices/rig.h"
#include "tests/devices/scenarios.h"

static const struct device_options impatient = {.deadline = 0.3};
static const struct extent few = {10, 1, 1};

static void test_cards_are_listed_in_bus_order(void **state)
{
    (void)state;
    orch_error error;
    struct inventory inventory;
    struct rig rig = rig_open("cuda:0", (struct device_options){0});
    assert_contains(rig.device->name, "TITAN V");
    assert_ok(devices_discover(DISCOVER_FREE_MEMORY, &inventory, &error));
    rig_close(&rig);

    assert_int_equal(inventory.count, 3);
    const struct device_description *titan = &inventory.devices[0], *other = &inventory.devices[1];
    assert_string_equal(other->id, "cuda:1");
    assert_contains(other->name, "3090");
    assert_true(strcmp(titan->bus_id, other->bus_id) < 0);
    assert_int_equal(other->compute_capability, 86);
    assert_true(other->driver_ratio > titan->driver_ratio && titan->driver_ratio == 2);
    assert_true(other->driver_version >= TOOLKIT_VERSION);
    assert_int_equal(titan->memory_bytes, 64 << 20);
    assert_true(titan->memory_free_bytes <= titan->memory_bytes - RIG_COUNTERS * sizeof(float));
    assert_string_equal(inventory.devices[2].id, "cpu");

    struct device_description found;
    assert_ok(device_resolve(&inventory, other->bus_id, &found, &error));
    assert_string_equal(found.id, "cuda:1");
    assert_int_equal(device_resolve(&inventory, "cuda:2", &found, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, other->bus_id);
    struct device *device = NULL;
    assert_int_equal(device_open("cuda:2", NULL, &device, &error), STATUS_BAD_INPUT);
}

static void test_hidden_cards_are_not_missed(void **state)
{
    (void)state;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    orch_error error;
    struct inventory inventory;
    assert_ok(devices_discover(DISCOVER_QUICKLY, &inventory, &error));
    assert_int_equal(inventory.count, 1);
    assert_false(inventory.cards_missed);
}

static void expect_refusal(const char *remedy)
{
    orch_error error;
    struct inventory inventory;
    struct device_description found;
    struct device *device = NULL;
    assert_ok(devices_discover(DISCOVER_FREE_MEMORY, &inventory, &error));
    assert_contains(inventory.devices[0].unusable, remedy);
    assert_int_equal(device_resolve(&inventory, "cuda:0", &found, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, inventory.devices[0].name);
    assert_int_equal(device_open("cuda:0", NULL, &device, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, remedy);
}

static void test_a_volta_needs_cuda_12(void **state)
{
    (void)state;
#if TOOLKIT_PTX_ARCHITECTURE > 70
    expect_refusal("install CUDA 12");
#else
    struct rig rig = rig_open("cuda:0", (struct device_options){0});
    rig_expect(&rig, 0, 0);
    rig_close(&rig);
#endif
}

static void test_an_old_driver_is_named(void **state)
{
    (void)state;
    setenv("GPUSIM_DRIVER", "11080", 1);
    expect_refusal("update the driver");
}

/* Every later call fails alike, and closing returns. */
static void expect_loss(struct rig *rig, status result, const orch_error *loss, const char *cause)
{
    orch_error error;
    assert_int_equal(result, STATUS_DEVICE_LOST);
    assert_contains(loss->message, "cuda:0");
    assert_contains(loss->message, cause);
    assert_true(device_is_lost(rig->device));
    assert_int_equal(rig_visit(rig, few, 1, &error), STATUS_DEVICE_LOST);
    assert_string_equal(error.message, loss->message);
    rig_close(rig);
}

/* A download into pageable memory is a wait that the driver would make without a deadline. */
static void test_a_wait_finds_the_loss(void **state)
{
    orch_error error;
    struct rig rig = rig_open("cuda:0", impatient);
    float value = 0;
    assert_ok(rig_visit(&rig, few, 1, &error));
    expect_loss(&rig, device_download(rig.device, rig.stream, &value, rig.counters, 4, &error),
                &error, *state);
}

static void test_launching_on_a_hung_card_ends(void **state)
{
    (void)state;
    orch_error error;
    struct rig rig = rig_open("cuda:0", impatient), other = rig_open("cuda:1", impatient);
    status result = STATUS_OK;
    for (int launch = 0; launch < 5000 && result == STATUS_OK; launch++)
        result = rig_visit(&rig, few, 1, &error);
    expect_loss(&rig, result, &error, "ORCHESTRATE_DEADLINE");

    assert_ok(rig_visit(&other, few, 1, &error));
    rig_expect(&other, few.x, 1);
    rig_close(&other);
}

static void test_releasing_on_a_hung_card_ends(void **state)
{
    (void)state;
    orch_error error;
    struct rig rig = rig_open("cuda:0", impatient);
    assert_ok(rig_visit(&rig, few, 1, &error));
    rig.device->ops->release(rig.device, rig.counters);
    assert_true(device_is_lost(rig.device));
    rig.counters = NULL;
    rig_close(&rig);
}

/* Freeing waits for the whole card, and so for the streams of its other opening. */
static void test_a_hang_ends_both_openings_of_a_card(void **state)
{
    (void)state;
    orch_error error;
    struct rig hung = rig_open("cuda:0", impatient), other = rig_open("cuda:0", impatient);
    assert_ok(rig_visit(&hung, few, 1, &error));
    rig_close(&other);
    expect_loss(&hung, rig_visit(&hung, few, 1, &error), &error, "no progress");
}

int main(void)
{
    static const struct scenario scenarios[] = {
        {"bus order", test_cards_are_listed_in_bus_order, NULL, "titanv:memory=64M,rtx3090"},
        {"hidden cards", test_hidden_cards_are_not_missed},
        {"a true Volta", test_a_volta_needs_cuda_12, NULL, "titanv:sm=70"},
        {"an old driver", test_an_old_driver_is_named},
        {"a hang", test_a_wait_finds_the_loss, "0:hang", NULL, "no progress"},
        {"a sticky error", test_a_wait_finds_the_loss, "0:error", NULL, "CUDA error 7"},
        {"the watchdog", test_a_wait_finds_the_loss, "0:watchdog", NULL, "drives no display"},
        {"a full queue", test_launching_on_a_hung_card_ends, "0:hang:after=3"},
        {"a release", test_releasing_on_a_hung_card_ends, "0:hang"},
        {"two openings", test_a_hang_ends_both_openings_of_a_card, "0:hang"},
    };
    return run_scenarios(scenarios, COUNT_OF(scenarios));
}
