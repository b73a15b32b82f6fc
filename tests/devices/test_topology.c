/* Cores and cards on saved and synthetic machines. */
#include <stdio.h>
#include <unistd.h>

#include "devices/topology.h"
#include "support/common.h"
#include "tests/testing.h"

/* A made-up machine: one card on node 0, and two behind a switch on node 1 at unequal depths. */
#define TWO_NODES SOURCE_ROOT "/tests/devices/two-nodes.xml"
#define SAVED(name) SOURCE_ROOT "/../shared/data/topologies/" name

static hwloc_topology_t load(const char *path)
{
    if (access(path, R_OK) != 0) {
        print_message("%s is not there\n", path);
        skip();
    }
    orch_error error;
    hwloc_topology_t topology = NULL;
    assert_ok(topology_load(path, TOPOLOGY_CARDS, &topology, &error));
    return topology;
}

static void list_cards(struct inventory *inventory, const char *const *bus_ids)
{
    memset(inventory, 0, sizeof *inventory);
    for (; *bus_ids; bus_ids++) {
        struct device_description *card = &inventory->devices[inventory->count++];
        card->compute_capability = 86;
        snprintf(card->bus_id, sizeof card->bus_id, "%s", *bus_ids);
    }
}

#define BUS_IDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void find_sites(const char *path, struct inventory *inventory, const char *const *bus_ids)
{
    hwloc_topology_t topology = load(path);
    list_cards(inventory, bus_ids);
    topology_find_sites(topology, inventory->devices, inventory->count);
    hwloc_topology_destroy(topology);
}

static void expect_site(const struct inventory *inventory, int card, struct card_site expected)
{
    const struct card_site *site = &inventory->devices[card].site;
    assert_int_equal(site->numa_node, expected.numa_node);
    assert_near(site->link_gbs, expected.link_gbs, 0.01);
    assert_string_equal(site->bridge, expected.bridge);
    assert_int_equal(site->shared_with, expected.shared_with);
}

static void expect_cpus(hwloc_const_cpuset_t cpus, const char *expected)
{
    char list[128];
    hwloc_bitmap_list_snprintf(list, sizeof list, cpus);
    assert_string_equal(list, expected);
}

static void test_cards_at_unequal_depths_share_their_switch(void **state)
{
    (void)state;
    struct inventory inventory;
    find_sites(TWO_NODES, &inventory,
               BUS_IDS("0000:1A:00.0", "0000:83:00.0", "0000:85:00.0", "0000:99:00.0"));
    expect_site(&inventory, 0, (struct card_site){0, 16, "", 0});
    expect_site(&inventory, 1, (struct card_site){1, 8, "0000:81:00.0", 1 << 2});
    expect_site(&inventory, 2, (struct card_site){1, 2, "0000:81:00.0", 1 << 1});
    expect_site(&inventory, 3, (struct card_site){-1, 0, "", 0});
}

static void test_a_card_has_the_cores_of_its_node(void **state)
{
    (void)state;
    hwloc_topology_t topology = load(TWO_NODES);
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    topology_card_cpus(topology, "0000:85:00.0", cpus);
    expect_cpus(cpus, "2-3");
    topology_card_cpus(topology, "0000:99:00.0", cpus);
    expect_cpus(cpus, "0-3");

    /* As under an affinity mask that leaves the card's node out. */
    hwloc_bitmap_only(cpus, 1);
    assert_int_equal(hwloc_topology_restrict(topology, cpus, HWLOC_RESTRICT_FLAG_ADAPT_IO), 0);
    topology_card_cpus(topology, "0000:85:00.0", cpus);
    expect_cpus(cpus, "1");
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
}

static void test_a_card_that_the_driver_ignores_is_named(void **state)
{
    (void)state;
    struct inventory inventory;
    hwloc_topology_t topology = load(TWO_NODES);
    list_cards(&inventory, BUS_IDS("0000:83:00.0"));
    topology_note_missed_cards(topology, &inventory);
    assert_true(inventory.cards_missed);
    assert_contains(inventory.note, "0000:85:00.0");
    assert_contains(inventory.note, "proprietary");

    /* A driver that serves one Volta was only told to hide the other. */
    list_cards(&inventory, BUS_IDS("0000:99:00.0"));
    inventory.devices[0].compute_capability = 70;
    topology_note_missed_cards(topology, &inventory);
    assert_false(inventory.cards_missed);

    list_cards(&inventory, BUS_IDS(NULL));
    topology_note_missed_cards(topology, &inventory);
    assert_contains(inventory.note, "0000:1a:00.0");
    hwloc_topology_destroy(topology);
}

static void test_saved_machines(void **state)
{
    (void)state;
    struct inventory inventory;
    find_sites(SAVED("constructed-chipset-slot.xml"), &inventory,
               BUS_IDS("0000:01:00.0", "0000:04:00.0"));
    expect_site(&inventory, 0, (struct card_site){0, 4, "", 0});
    expect_site(&inventory, 1, (struct card_site){0, 1, "", 0});

    find_sites(SAVED("24em64t-2n6c2t-pci.xml"), &inventory,
               BUS_IDS("0000:06:00.0", "0000:11:00.0", "0000:14:00.0"));
    expect_site(&inventory, 0, (struct card_site){0, 4, "", 0});
    expect_site(&inventory, 2, (struct card_site){1, 4, "", 0});

    find_sites(SAVED("power8gpudistances.xml"), &inventory,
               BUS_IDS("0002:01:00.0", "0003:01:00.0", "000A:01:00.0"));
    expect_site(&inventory, 1, (struct card_site){0, 15.75, "", 0});
    expect_site(&inventory, 2, (struct card_site){1, 15.75, "", 0});

    find_sites(SAVED("nvidiaDGX2.xml"), &inventory,
               BUS_IDS("0000:34:00.0", "0000:36:00.0", "0000:39:00.0", "0000:E7:00.0"));
    expect_site(&inventory, 0, (struct card_site){0, 15.75, "0000:32:00.0", 1 << 1});
    expect_site(&inventory, 2, (struct card_site){0, 15.75, "0000:2c:00.0", 1 << 0 | 1 << 1});
    expect_site(&inventory, 3, (struct card_site){1, 15.75, "", 0});
}

static void test_a_bad_file_is_not_taken_for_this_machine(void **state)
{
    (void)state;
    orch_error error;
    hwloc_topology_t topology = NULL;
    assert_int_equal(topology_load(SOURCE_ROOT "/meson.build", TOPOLOGY_CORES, &topology, &error),
                     STATUS_BAD_INPUT);
    assert_int_equal(topology_load(SOURCE_ROOT "/none.xml", TOPOLOGY_CORES, &topology, &error),
                     STATUS_BAD_INPUT);
}

static void test_halves_and_teams_get_whole_cores(void **state)
{
    (void)state;
    static const struct {
        const char *machine;
        enum cpu_part part;
        int cores, member, members;
        const char *part_cpus, *member_cpus;
    } cases[] = {
        {"pack:2 core:4 pu:2", CPU_WHOLE, 8, 3, 8, "0-15", "6-7"},
        {"pack:2 core:4 pu:2", CPU_WHOLE, 8, 0, 1, "0-15", "0-15"},
        {"pack:2 core:4 pu:2", CPU_WHOLE, 8, 1, 2, "0-15", "8-15"},
        {"pack:2 core:4 pu:2", CPU_SECOND_HALF, 4, 5, 8, "8-15", "13"},
        {"pack:2 core:4 pu:2", CPU_FIRST_HALF, 4, 2, 9, "0-7", "0-7"},
        {"core:3 pu:1", CPU_FIRST_HALF, 2, 1, 2, "0-1", "1"},
        {"core:3 pu:1", CPU_SECOND_HALF, 1, 0, 1, "2", "2"},
        {"core:1 pu:2", CPU_SECOND_HALF, 1, 0, 1, "1", "1"},
        {"core:1 pu:1", CPU_SECOND_HALF, 1, 0, 1, "0", "0"},
    };
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc(), share = hwloc_bitmap_alloc();
    for (int index = 0; index < COUNT_OF(cases); index++) {
        hwloc_topology_t topology = NULL;
        hwloc_topology_init(&topology);
        assert_int_equal(hwloc_topology_set_synthetic(topology, cases[index].machine), 0);
        assert_int_equal(hwloc_topology_load(topology), 0);
        assert_int_equal(topology_cpu_part(topology, cases[index].part, cpus), cases[index].cores);
        expect_cpus(cpus, cases[index].part_cpus);
        topology_member_cpus(topology, cpus, cases[index].member, cases[index].members, share);
        expect_cpus(share, cases[index].member_cpus);
        hwloc_topology_destroy(topology);
    }
    hwloc_bitmap_free(cpus);
    hwloc_bitmap_free(share);
}

static void test_bus_ids_in_each_spelling(void **state)
{
    (void)state;
    assert_int_equal(bus_address("0a:00.0"), 0x0a00);
    assert_int_equal(bus_address("00000000:0A:00.0"), 0x0a00);
    assert_int_equal(bus_address("0002:01:1f.7"), 0x201ff);
    static const char *const wrong[] = {"",        "cuda:0",   "0a:00",    "0a:20.0",
                                        "-1:00.0", "100:00.0", "0a:00.0 ", "0:0:0:0.0"};
    for (int index = 0; index < COUNT_OF(wrong); index++)
        assert_int_equal(bus_address(wrong[index]), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cards_at_unequal_depths_share_their_switch),
        cmocka_unit_test(test_a_card_has_the_cores_of_its_node),
        cmocka_unit_test(test_a_card_that_the_driver_ignores_is_named),
        cmocka_unit_test(test_saved_machines),
        cmocka_unit_test(test_a_bad_file_is_not_taken_for_this_machine),
        cmocka_unit_test(test_halves_and_teams_get_whole_cores),
        cmocka_unit_test(test_bus_ids_in_each_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
