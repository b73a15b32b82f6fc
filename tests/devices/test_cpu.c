/* Naming, binding and limiting the CPU. */
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "devices/cpu/host_limits.h"
#include "devices/cpu/team.h"
#include "support/common.h"
#include "tests/devices/rig.h"

static void test_names(void **state)
{
    (void)state;
    orch_error error;
    struct inventory inventory;
    struct device_description whole, half;
    assert_ok(devices_discover(DISCOVER_QUICKLY, &inventory, &error));
    assert_string_equal(inventory.devices[inventory.count - 1].id, "cpu");
    assert_ok(device_resolve(&inventory, "cpu", &whole, &error));
    assert_ok(device_resolve(&inventory, "cpu:1", &half, &error));
    assert_string_equal(half.id, "cpu:1");
    assert_in_range(half.threads, 1, (whole.threads + 1) / 2);
    assert_int_equal(half.memory_bytes, whole.memory_bytes / 2);
    assert_in_range(whole.memory_free_bytes, 1, whole.memory_bytes);

    static const char *const wrong[] = {"", "gpu", "cpu:2", "cuda:", "cuda:-1", "cuda:4294967296"};
    for (int index = 0; index < COUNT_OF(wrong); index++) {
        struct device *device = NULL;
        assert_int_equal(device_open(wrong[index], NULL, &device, &error), STATUS_BAD_INPUT);
        assert_int_equal(device_resolve(&inventory, wrong[index], &half, &error), STATUS_BAD_INPUT);
        assert_contains(error.message, "cpu, cpu:0 and cpu:1");
    }
}

static void test_the_environment(void **state)
{
    (void)state;
    setenv("ORCHESTRATE_DEADLINE", "2.5", 1);
    setenv("ORCHESTRATE_CPU", "scalar", 1);
    struct rig rig = rig_open("cpu", (struct device_options){0});
    assert_near(rig.device->deadline, 2.5, 0);
    assert_ptr_equal(rig.kernel, visit_module.tiers[TIER_F32].cpu[CPU_SCALAR]);
    rig_close(&rig);

    static const char *const wrong[][2] = {
        {"ORCHESTRATE_DEADLINE", "0"}, {"ORCHESTRATE_DEADLINE", "5s"}, {"ORCHESTRATE_CPU", "neon"}};
    for (int index = 0; index < COUNT_OF(wrong); index++) {
        orch_error error;
        struct device *device = NULL;
        setenv(wrong[index][0], wrong[index][1], 1);
        assert_int_equal(device_open("cpu", NULL, &device, &error), STATUS_BAD_INPUT);
        assert_contains(error.message, wrong[index][0]);
        unsetenv(wrong[index][0]);
    }
}

/* The second half is opened by a thread that is already bound to the first. */
static void test_halves_keep_apart(void **state)
{
    (void)state;
    orch_error error;
    cpu_set_t all, halves[2], joined;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    for (int half = 0; half < 2; half++) {
        struct rig rig = rig_open(half ? "cpu:1" : "cpu:0", (struct device_options){0});
        assert_ok(rig.device->ops->adopt_thread(rig.device, &error));
        assert_int_equal(sched_getaffinity(0, sizeof halves[half], &halves[half]), 0);
        rig_close(&rig);
    }
    CPU_OR(&joined, &halves[0], &halves[1]);
    assert_true(CPU_EQUAL(&joined, &all));
    assert_int_equal(CPU_COUNT(&halves[0]) + CPU_COUNT(&halves[1]), MAX(CPU_COUNT(&all), 2));

    struct rig rig = rig_open("cpu", (struct device_options){.threads = 1});
    assert_ok(rig.device->ops->adopt_thread(rig.device, &error));
    assert_int_equal(sched_getaffinity(0, sizeof joined, &joined), 0);
    assert_true(CPU_EQUAL(&joined, &all));
    rig_close(&rig);
}

enum { MOST_ITEMS = 8192 };

struct census {
    struct extent extent;
    atomic_int *visits, *calls;
};

static void count_visits(const void *arguments, const struct launch_window *window)
{
    const struct census *census = arguments;
    ++*census->calls;
    for (int z = window->begin.z; z < window->end.z; z++)
        for (int y = window->begin.y; y < window->end.y; y++)
            for (int x = window->begin.x; x < window->end.x; x++)
                census->visits[(z * census->extent.y + y) * census->extent.x + x] +=
                    window->begin.x % 16 == 0;
}

/* A new team each time, since one that has met a busy machine works alone for a while. */
static int expect_one_visit_each(int members, struct extent extent, int cost)
{
    static const struct cpu_kernel kernel = {"count", count_visits};
    atomic_int visits[MOST_ITEMS] = {0}, calls = 0;
    struct team team = {.members = members};
    team_run(&team, &kernel, &(struct census){extent, visits, &calls}, extent, cost);
    for (int item = 0; item < MOST_ITEMS; item++)
        assert_int_equal(visits[item], item < extent.x * extent.y * extent.z);
    return calls;
}

static void test_a_team_covers_an_extent_once(void **state)
{
    (void)state;
    static const struct extent extents[] = {{5003, 1, 1}, {9, 17, 23}, {130, 3, 2},
                                            {3, 1, 500},  {70, 41, 1}, {450, 1, 7}};
    for (int members = 3; members <= 7; members += 2)
        for (int index = 0; index < COUNT_OF(extents); index++) {
            assert_in_range(expect_one_visit_each(members, extents[index], 1000),
                            HAVE_TEAMS ? members : 1, 5 * members);
            assert_int_equal(expect_one_visit_each(members, extents[index], 1), 1);
        }
    expect_one_visit_each(7, (struct extent){1, 2, 1}, INT_MAX);
}

static void put(const char *root, const char *name, const char *content)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + strlen(root), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(content, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static void expect_limits(const char *root, struct host_limits expected)
{
    const struct host_limits limits = host_limits_read(root);
    assert_true(limits.cores == expected.cores);
    assert_int_equal(limits.memory_bytes, expected.memory_bytes);
    assert_int_equal(limits.memory_free_bytes, expected.memory_free_bytes);
}

static void test_the_tightest_cgroup_counts(void **state)
{
    (void)state;
    char root[] = "host-XXXXXX";
    assert_non_null(mkdtemp(root));
    put(root, "proc/meminfo", "MemTotal: 8000 kB\nMemFree: 10 kB\nMemAvailable: 6000 kB\n");
    expect_limits(root, (struct host_limits){INFINITY, 8192000, 6144000});

    put(root, "proc/self/cgroup", "0::/job/step\n");
    put(root, "sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    put(root, "sys/fs/cgroup/job/step/memory.max", "max\n");
    put(root, "sys/fs/cgroup/job/cpu.max", "250000 100000\n");
    put(root, "sys/fs/cgroup/job/memory.max", "5000\n");
    put(root, "sys/fs/cgroup/job/memory.current", "3000\n");
    put(root, "sys/fs/cgroup/job/memory.stat", "anon 2300\ninactive_file 500\nactive_file 200\n");
    expect_limits(root, (struct host_limits){2.5, 5000, 2700});

    /* As in a container, where only the group itself is mounted. */
    put(root, "proc/self/cgroup", "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n");
    put(root, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put(root, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n");
    put(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
    expect_limits(root, (struct host_limits){INFINITY, 4000, 3000});
    put(root, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    expect_limits(root, (struct host_limits){0.5, 4000, 3000});
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_names),
        cmocka_unit_test(test_the_environment),
        cmocka_unit_test(test_halves_keep_apart),
        cmocka_unit_test(test_a_team_covers_an_extent_once),
        cmocka_unit_test(test_the_tightest_cgroup_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
