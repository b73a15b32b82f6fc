/* What every device must do. Arguments: the device, its threads, and "scalar" if wanted. */
#include <pthread.h>
#include <stdlib.h>

#include "support/common.h"
#include "tests/devices/rig.h"

static const char *device_id;
static struct device_options device_options;

static int set_up(void **state)
{
    struct rig *rig = test_malloc(sizeof *rig);
    *rig = rig_open(device_id, device_options);
    *state = rig;
    return 0;
}

static int tear_down(void **state)
{
    rig_close(*state);
    test_free(*state);
    return 0;
}

static void test_launches_reach_each_item_once(void **state)
{
    const struct rig *rig = *state;
    orch_error error;
    assert_ok(rig->device->ops->adopt_thread(rig->device, &error));
    static const struct extent extents[] = {
        {1, 1, 1},   {7, 1, 1},    {100003, 1, 1}, {37, 19, 23}, {16, 333, 1}, {129, 3, 2},
        {200, 2, 5}, {1, 1, 1000}, {3, 50, 1},     {0, 5, 5},    {5, 5, 0},    {64, 64, 4},
    };
    for (int index = 0; index < COUNT_OF(extents); index++) {
        const struct extent extent = extents[index];
        assert_ok(rig->device->ops->clear(rig->device, rig->stream, rig->counters,
                                          RIG_COUNTERS * sizeof(float), &error));
        assert_ok(rig_visit(rig, extent, 1, &error));
        rig_expect(rig, extent.x * extent.y * extent.z, 1);
    }
}

static void test_launches_may_outgrow_a_grid(void **state)
{
    struct rig rig = *(struct rig *)*state;
    orch_error error;
    /* A block has at most 128 rows, or 64 planes, and a CUDA grid 65535 blocks of either. */
    enum { ROWS = 128 * 65535 + 7, PLANES = 64 * 65535 + 7 };
    void *counters = NULL;
    const struct device_ops *ops = rig.device->ops;
    assert_ok(ops->allocate(rig.device, ROWS * sizeof(float), &counters, &error));
    assert_ok(ops->clear(rig.device, rig.stream, counters, ROWS * sizeof(float), &error));
    rig.counters = counters;
    assert_ok(rig_visit(&rig, (struct extent){1, ROWS, 1}, 1, &error));
    assert_ok(rig_visit(&rig, (struct extent){1, 1, PLANES}, 2, &error));

    static const struct {
        int index;
        float value;
    } samples[] = {{0, 3},      {PLANES - 8, 3}, {PLANES - 7, 3}, {PLANES - 1, 3},
                   {PLANES, 1}, {ROWS - 8, 1},   {ROWS - 7, 1},   {ROWS - 1, 1}};
    for (int sample = 0; sample < COUNT_OF(samples); sample++) {
        float found = 0;
        assert_ok(device_download(rig.device, rig.stream, &found,
                                  rig.counters + samples[sample].index, sizeof found, &error));
        assert_near(found, samples[sample].value, 0);
    }
    ops->release(rig.device, counters);
}

static void test_a_long_queue_keeps_each_launchs_arguments(void **state)
{
    const struct rig *rig = *state;
    orch_error error;
    enum { LAUNCHES = 3000 };
    for (int launch = 1; launch <= LAUNCHES; launch++)
        assert_ok(rig_visit(rig, (struct extent){9, 1, 1}, launch, &error));
    rig_expect(rig, 9, (float)LAUNCHES * (LAUNCHES + 1) / 2);
}

static void test_copies_and_clears_move_exactly_their_bytes(void **state)
{
    const struct rig *rig = *state;
    struct device *device = rig->device;
    orch_error error;
    enum { BYTES = 1500007 };
    char *memory = (char *)rig->counters;
    unsigned char *sent = test_malloc(BYTES);
    void *pinned = NULL;
    assert_ok(device->ops->allocate_pinned(device, BYTES + 2, &pinned, &error));
    for (int index = 0; index < BYTES; index++)
        sent[index] = (unsigned char)(index % 251 + 1);

    assert_ok(device_upload(device, rig->stream, memory + 3, sent, BYTES, &error));
    char *copy = memory + BYTES + 10;
    assert_ok(device->ops->copy(device, rig->stream, COPY_ON_DEVICE, copy + 1, memory + 3, BYTES,
                                &error));
    assert_ok(device->ops->clear(device, rig->stream, copy + 101, 5, &error));
    assert_ok(device->ops->clear(device, rig->stream, copy + 201, 0, &error));
    assert_ok(device_download(device, rig->stream, pinned, copy, BYTES + 2, &error));

    const char *found = pinned;
    memset(sent + 100, 0, 5);
    assert_true(memcmp(found + 1, sent, BYTES) == 0);
    assert_true(found[0] == 0 && found[BYTES + 1] == 0);
    device->ops->release_pinned(device, pinned);
    test_free(sent);
}

static void test_memory_is_aligned_and_can_run_out(void **state)
{
    struct device *device = ((struct rig *)*state)->device;
    orch_error error;
    void *memory = NULL;
    assert_int_equal(device->ops->allocate(device, (size_t)1 << 50, &memory, &error),
                     STATUS_BAD_INPUT);
    assert_contains(error.message, "too little memory");
    for (size_t bytes = 0; bytes < 10000000; bytes = 37 * bytes + 3) {
        assert_ok(device->ops->allocate(device, bytes, &memory, &error));
        assert_non_null(memory);
        assert_int_equal((uintptr_t)memory % 256, 0);
        device->ops->release(device, memory);
    }
    device->ops->release(device, NULL);
    device->ops->release_pinned(device, NULL);
    device->ops->destroy_stream(device, NULL);
    device->ops->destroy_event(device, NULL);
}

static void test_events_order_streams_and_tell_time(void **state)
{
    const struct rig *rig = *state;
    struct device *device = rig->device;
    orch_error error;
    struct rig other = *rig;
    struct event *start = NULL, *end = NULL;
    assert_ok(device->ops->create_stream(device, &other.stream, &error));
    assert_ok(device->ops->create_event(device, &start, &error));
    assert_ok(device->ops->create_event(device, &end, &error));
    assert_ok(device->ops->wait_event(device, end, &error));

    assert_ok(device->ops->record(device, rig->stream, start, &error));
    assert_ok(rig_visit(rig, (struct extent){50000, 1, 1}, 4, &error));
    assert_ok(device->ops->record(device, rig->stream, end, &error));
    assert_ok(device->ops->order_after(device, other.stream, end, &error));
    rig_expect(&other, 50000, 4);

    double seconds = 0;
    assert_ok(device->ops->wait_event(device, end, &error));
    assert_ok(device->ops->elapsed(device, start, end, &seconds, &error));
    assert_true(seconds > 0 && seconds < 60);
    device->ops->destroy_event(device, start);
    device->ops->destroy_event(device, end);
    device->ops->destroy_stream(device, other.stream);
}

static void test_a_missing_kernel_is_named(void **state)
{
    const struct rig *rig = *state;
    struct device *device = rig->device;
    orch_error error;
    const struct kernel *kernel = NULL;
    assert_int_equal(
        device->ops->find_kernel(device, &visit_module, TIER_F32, "leave", &kernel, &error),
        STATUS_SYSTEM_FAILED);
    assert_contains(error.message, "visit has no f32 kernel leave");
    assert_int_equal(
        device->ops->find_kernel(device, &visit_module, TIER_DF64, "visit", &kernel, &error),
        STATUS_SYSTEM_FAILED);
    assert_ok(rig_visit(rig, (struct extent){3, 1, 1}, 1, &error));
    rig_expect(rig, 3, 1);
}

enum { ROUNDS = 200, ROUND_ITEMS = 1000 };

/* Allocating and releasing wait for the other threads' streams too. Returns NULL on failure. */
static void *work_beside_others(void *argument)
{
    const struct rig *rig = argument;
    orch_error error;
    status result = rig->device->ops->adopt_thread(rig->device, &error);
    for (int round = 0; round < ROUNDS && result == STATUS_OK; round++) {
        void *memory = NULL;
        result = rig_visit(rig, (struct extent){ROUND_ITEMS, 1, 1}, 1, &error);
        if (result == STATUS_OK && round % 50 == 0)
            result = rig->device->ops->allocate(rig->device, 100, &memory, &error);
        rig->device->ops->release(rig->device, memory);
    }
    return result == STATUS_OK ? argument : NULL;
}

static void test_threads_share_a_device_or_open_it_again(void **state)
{
    orch_error error;
    struct rig rigs[] = {*(struct rig *)*state, *(struct rig *)*state,
                         rig_open(device_id, device_options)};
    struct device *device = rigs[0].device;
    rigs[1].counters += RIG_COUNTERS / 2;
    assert_ok(device->ops->create_stream(device, &rigs[1].stream, &error));

    pthread_t threads[COUNT_OF(rigs)];
    for (int index = 0; index < COUNT_OF(rigs); index++)
        assert_int_equal(pthread_create(&threads[index], NULL, work_beside_others, &rigs[index]),
                         0);
    for (int index = 0; index < COUNT_OF(rigs); index++) {
        void *outcome = NULL;
        pthread_join(threads[index], &outcome);
        assert_non_null(outcome);
        rig_expect(&rigs[index], ROUND_ITEMS, ROUNDS);
    }
    device->ops->destroy_stream(device, rigs[1].stream);
    rig_close(&rigs[2]);
}

enum { GRAPH_LAUNCHES = 20, GRAPH_ITEMS = 70 };

static void *allocate_and_release(void *argument)
{
    struct device *device = argument;
    orch_error error;
    void *memory = NULL;
    const status result = device->ops->allocate(device, 100, &memory, &error);
    device->ops->release(device, memory);
    return result == STATUS_OK ? argument : NULL;
}

/* Meanwhile another thread releases memory, for which it waits on every stream. */
static status queue_visits(void *context, orch_error *error)
{
    const struct rig *rig = context;
    for (int launch = 1; launch <= GRAPH_LAUNCHES; launch++)
        TRY(rig_visit(rig, (struct extent){GRAPH_ITEMS, 1, 1}, launch, error));
    pthread_t thread;
    void *outcome = NULL;
    assert_int_equal(pthread_create(&thread, NULL, allocate_and_release, rig->device), 0);
    pthread_join(thread, &outcome);
    assert_non_null(outcome);
    return STATUS_OK;
}

static void test_a_graph_runs_only_when_replayed(void **state)
{
    struct rig *rig = *state;
    orch_error error;
    struct graph *graph = NULL;
    assert_ok(device_record_graph(rig->device, rig->stream, queue_visits, rig, &graph, &error));
    assert_int_equal(graph != NULL, rig->device->capabilities.graphs);
    rig_expect(rig, 0, 0);

    enum { REPLAYS = 100 };
    for (int replay = 0; replay < REPLAYS; replay++)
        assert_ok(graph ? device_replay_graph(rig->device, rig->stream, graph, &error)
                        : queue_visits(rig, &error));
    device_destroy_graph(rig->device, graph);
    rig_expect(rig, GRAPH_ITEMS, (float)REPLAYS * GRAPH_LAUNCHES * (GRAPH_LAUNCHES + 1) / 2);
}

static status queue_a_wait(void *context, orch_error *error)
{
    const struct rig *rig = context;
    TRY(rig_visit(rig, (struct extent){GRAPH_ITEMS, 1, 1}, 5, error));
    return rig->device->ops->wait_stream(rig->device, rig->stream, error);
}

static void test_a_failed_recording_leaves_the_stream_as_it_was(void **state)
{
    struct rig *rig = *state;
    orch_error error;
    struct graph *graph = NULL;
    assert_ok(device_record_graph(rig->device, rig->stream, queue_a_wait, rig, &graph, &error));
    assert_null(graph);
    assert_ok(queue_a_wait(rig, &error));
    rig_expect(rig, GRAPH_ITEMS, 5);
}

#define DEVICE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(int count, char **arguments)
{
    device_id = count > 1 ? arguments[1] : "cpu";
    device_options.threads = count > 2 ? (int)strtol(arguments[2], NULL, 10) : 0;
    device_options.scalar = count > 3;
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(test_launches_reach_each_item_once),
        DEVICE_TEST(test_launches_may_outgrow_a_grid),
        DEVICE_TEST(test_a_long_queue_keeps_each_launchs_arguments),
        DEVICE_TEST(test_copies_and_clears_move_exactly_their_bytes),
        DEVICE_TEST(test_memory_is_aligned_and_can_run_out),
        DEVICE_TEST(test_events_order_streams_and_tell_time),
        DEVICE_TEST(test_a_graph_runs_only_when_replayed),
        DEVICE_TEST(test_a_failed_recording_leaves_the_stream_as_it_was),
        DEVICE_TEST(test_a_missing_kernel_is_named),
        DEVICE_TEST(test_threads_share_a_device_or_open_it_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
