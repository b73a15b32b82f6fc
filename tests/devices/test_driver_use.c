/* What a real driver would punish, by the simulator's counts. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "devices/link/link.h"
#include "support/common.h"
#include "tests/devices/rig.h"
#include "tests/devices/scenarios.h"

static const struct device_options usual = {0}, impatient = {.deadline = 0.3};
static const struct extent few = {10, 1, 1};

static long count_of(const char *name)
{
    long (*count)(const char *) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "gpusim_count");
    assert_non_null(count);
    return count(name);
}

static void test_the_context_is_made_once(void **state)
{
    (void)state;
    for (int opening = 0; opening < 3; opening++) {
        struct rig rig = rig_open("cuda:0", usual);
        rig_close(&rig);
    }
    assert_int_equal(count_of("contexts_created"), 1);
    assert_int_equal(count_of("contexts_destroyed"), 0);
}

static void test_a_copy_to_ordinary_memory_makes_no_call_fail(void **state)
{
    (void)state;
    struct rig rig = rig_open("cuda:0", usual);
    rig_expect(&rig, 0, 0);
    rig_close(&rig);
    assert_int_equal(count_of("pageable_copies"), 1);
    assert_int_equal(count_of("failed_pointer_queries"), 0);
}

static status queue_a_visit(void *rig, orch_error *error)
{
    return rig_visit(rig, few, 1, error);
}

static void test_work_goes_on_without_graphs(void **state)
{
    (void)state;
    orch_error error;
    struct rig rig = rig_open("cuda:0", usual);
    struct graph *graph = NULL;
    assert_ok(device_record_graph(rig.device, rig.stream, queue_a_visit, &rig, &graph, &error));
    assert_null(graph);
    assert_ok(queue_a_visit(&rig, &error));
    rig_expect(&rig, few.x, 1);
    rig_close(&rig);
}

static void test_replaying_on_a_hung_card_ends(void **state)
{
    (void)state;
    orch_error error;
    struct rig rig = rig_open("cuda:0", impatient);
    struct graph *graph = NULL;
    assert_ok(device_record_graph(rig.device, rig.stream, queue_a_visit, &rig, &graph, &error));
    assert_non_null(graph);
    status result = STATUS_OK;
    for (int replay = 0; replay < 5000 && result == STATUS_OK; replay++)
        result = device_replay_graph(rig.device, rig.stream, graph, &error);
    assert_int_equal(result, STATUS_DEVICE_LOST);
    assert_contains(error.message, "no progress");
    device_destroy_graph(rig.device, graph);
    rig_close(&rig);
}

static char *allocate(struct device *device, size_t bytes)
{
    orch_error error;
    void *memory = NULL;
    assert_ok(device->ops->allocate(device, bytes, &memory, &error));
    assert_int_equal((uintptr_t)memory % 256, 0);
    return memory;
}

static void test_reserved_memory_is_dealt_out_without_the_driver(void **state)
{
    (void)state;
    orch_error error;
    struct rig rig = rig_open("cuda:0", usual);
    struct device *device = rig.device;
    assert_ok(device->ops->reserve(device, 4096, &error));
    const long allocations = count_of("allocations");

    char *first = allocate(device, 1000), *second = allocate(device, 1);
    assert_ptr_equal(second, first + 1024);
    struct rig user = rig;
    user.counters = (float *)first;
    assert_ok(rig_visit(&user, few, 1, &error));
    device->ops->release(device, first);
    assert_int_equal(count_of("launches"), 1);
    assert_ptr_equal(allocate(device, 1025), second + 256); /* too large for the gap */
    assert_ptr_equal(allocate(device, 1024), first);
    assert_ptr_equal(allocate(device, 1536), first + 2560);
    assert_int_equal(count_of("allocations"), allocations);
    assert_int_equal(count_of("frees"), 0);

    device->ops->release(device, allocate(device, 1)); /* it is full */
    assert_int_equal(count_of("allocations"), allocations + 1);
    assert_int_equal(device->ops->reserve(device, 1, &error), STATUS_SYSTEM_FAILED);
    rig_close(&rig);
    assert_int_equal(count_of("frees"), count_of("allocations"));
}

static cpu_set_t cores_of_a_cpu_lane(struct device *cpu)
{
    orch_error error;
    cpu_set_t cores;
    assert_ok(cpu->ops->adopt_thread(cpu, &error));
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
    return cores;
}

static void test_a_cpu_lane_leaves_a_core_to_each_card(void **state)
{
    (void)state;
    orch_error error;
    struct rig cpu = rig_open("cpu", usual);
    const cpu_set_t all = cores_of_a_cpu_lane(cpu.device);
    const int threads = cpu.device->threads;

    struct rig cards[] = {rig_open("cuda:0", usual), rig_open("cuda:1", usual)};
    for (int card = 0; card < COUNT_OF(cards); card++) {
        assert_ok(cards[card].device->ops->adopt_thread(cards[card].device, &error));
        const cpu_set_t left = cores_of_a_cpu_lane(cpu.device);
        assert_int_equal(cpu.device->threads, MAX(threads - 1 - card, 1));
        assert_true(threads == 1 || CPU_COUNT(&left) < CPU_COUNT(&all));
        assert_ok(rig_visit(&cpu, (struct extent){1000, 1, 1}, 1, &error));
    }
    rig_expect(&cpu, 1000, 2);

    rig_close(&cards[0]);
    rig_close(&cards[1]);
    const cpu_set_t again = cores_of_a_cpu_lane(cpu.device);
    assert_true(CPU_EQUAL(&again, &all) && cpu.device->threads == threads);
    rig_close(&cpu);
}

static void test_one_core_serves_both(void **state)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    test_a_cpu_lane_leaves_a_core_to_each_card(state);
}

struct linked {
    struct rig from, to;
    orch_warnings warnings;
    struct link *link;
    atomic_bool done;
};

static void link_by_nccl(struct linked *pair, const char *to)
{
    orch_error error;
    const struct device_options options = {.deadline = 5};
    *pair = (struct linked){rig_open("cuda:0", options), rig_open(to, options), WARNINGS_INIT};
    assert_ok(link_open(pair->from.device, pair->to.device, LINK_NCCL, &pair->warnings, &pair->link,
                        &error));
}

static void send_rounds(struct linked *pair, int rounds)
{
    orch_error error;
    for (int round = 0; round < rounds; round++) {
        assert_ok(rig_visit(&pair->from, few, 1, &error));
        assert_ok(link_send(pair->link, pair->from.stream, pair->to.counters, pair->from.counters,
                            (size_t)few.x * sizeof(float), &error));
    }
    assert_ok(link_flush(pair->link, &error));
    rig_expect(&pair->to, few.x, (float)rounds);
}

static void unlink_cards(struct linked *pair)
{
    link_close(pair->link);
    rig_close(&pair->from);
    rig_close(&pair->to);
    warnings_free(&pair->warnings);
}

static void test_two_lanes_on_a_card_do_without_nccl(void **state)
{
    (void)state;
    struct linked pair;
    link_by_nccl(&pair, "cuda:0");
    assert_int_equal(link_statistics(pair.link).transport, LINK_PEER);
    assert_contains(warnings_get(&pair.warnings, 0), "a copy on the card");
    send_rounds(&pair, 3);
    assert_int_equal(count_of("bytes_between_cards"), 0);
    unlink_cards(&pair);
}

#if HAVE_NCCL
static size_t free_memory(const char *id)
{
    orch_error error;
    struct device *device = NULL;
    assert_ok(device_open(id, NULL, &device, &error));
    const size_t bytes = device->memory_free_bytes;
    device_close(device);
    return bytes;
}

/* A communicator holds memory until its abort has ended, or its card's context. */
static void test_both_communicators_are_aborted(void **state)
{
    (void)state;
    struct rig holders[] = {rig_open("cuda:0", usual), rig_open("cuda:1", usual)};
    const size_t before[] = {free_memory("cuda:0"), free_memory("cuda:1")};
    struct linked pair;
    link_by_nccl(&pair, "cuda:1");
    unlink_cards(&pair);
    assert_int_equal(free_memory("cuda:0"), before[0]);
    assert_int_equal(free_memory("cuda:1"), before[1]);
    rig_close(&holders[0]);
    rig_close(&holders[1]);
}

static void *keep_freeing(void *argument)
{
    struct linked *pair = argument;
    struct device *device = pair->to.device;
    orch_error error;
    for (void *memory = NULL; !atomic_load(&pair->done); sched_yield()) {
        if (device->ops->allocate(device, 1, &memory, &error) == STATUS_OK)
            device->ops->release(device, memory);
        if (device->ops->allocate_pinned(device, 1, &memory, &error) == STATUS_OK)
            device->ops->release_pinned(device, memory);
    }
    return NULL;
}

static void test_nothing_is_freed_during_a_transfer(void **state)
{
    (void)state;
    struct linked pair;
    link_by_nccl(&pair, "cuda:1");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_freeing, &pair), 0);
    send_rounds(&pair, 2000);
    atomic_store(&pair.done, true);
    pthread_join(thread, NULL);
    assert_int_equal(count_of("frees_during_transfers"), 0);
    unlink_cards(&pair);
}
#endif

int main(void)
{
    static const struct scenario scenarios[] = {
        {"one context", test_the_context_is_made_once},
        {"ordinary memory", test_a_copy_to_ordinary_memory_makes_no_call_fail},
        {"no graphs", test_work_goes_on_without_graphs, "all:graphs-missing"},
        {"no capture", test_work_goes_on_without_graphs, "0:capture-refused"},
        {"no instance", test_work_goes_on_without_graphs, "0:instantiate-refused"},
        {"a hung graph", test_replaying_on_a_hung_card_ends, "0:hang:after=3"},
        {"reserved memory", test_reserved_memory_is_dealt_out_without_the_driver},
        {"kept cores", test_a_cpu_lane_leaves_a_core_to_each_card},
        {"one core", test_one_core_serves_both},
        {"one card twice", test_two_lanes_on_a_card_do_without_nccl},
#if HAVE_NCCL
        {"aborting", test_both_communicators_are_aborted, "all:nccl-abort-together"},
        {"freeing", test_nothing_is_freed_during_a_transfer},
#endif
    };
    return run_scenarios(scenarios, COUNT_OF(scenarios));
}
