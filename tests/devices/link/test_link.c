/* What every link must do. Arguments: the sender, the receiver and the transport. */
#include <pthread.h>

#include "devices/link/check.h"
#include "tests/devices/rig.h"

struct linked {
    const char *from_id, *to_id;
    enum link_transport transport;
    struct rig from, to;
    struct link *link;
};

static struct linked pair;

static int set_up(void **state)
{
    (void)state;
    orch_error error;
    orch_warnings warnings = WARNINGS_INIT;
    pair.from = rig_open(pair.from_id, (struct device_options){.threads = 1});
    pair.to = rig_open(pair.to_id, (struct device_options){.threads = 1});
    assert_ok(
        link_open(pair.from.device, pair.to.device, pair.transport, &warnings, &pair.link, &error));
    assert_int_equal(warnings.count, 0);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    link_close(pair.link);
    rig_close(&pair.from);
    rig_close(&pair.to);
    return 0;
}

static void test_it_tells_what_it_is(void **state)
{
    (void)state;
    const struct link_statistics statistics = link_statistics(pair.link);
    assert_int_not_equal(statistics.transport, LINK_AUTO);
    assert_true(pair.transport == LINK_AUTO || statistics.transport == pair.transport);
    assert_int_equal(statistics.bytes, 0);
    assert_true(statistics.bytes_per_second > 0 && isfinite(statistics.bytes_per_second));
}

/* Returns NULL on failure. */
static void *keep_computing(void *argument)
{
    orch_error error;
    for (int launch = 0; launch < 300; launch++)
        if (rig_visit(argument, (struct extent){500, 1, 1}, 1, &error) != STATUS_OK)
            return NULL;
    return argument;
}

/* A release waits for the newest stream first, so the link's runs as far ahead as it is let. */
static void hurry_the_link(void)
{
    orch_error error;
    void *memory = NULL;
    assert_ok(pair.from.device->ops->allocate(pair.from.device, 1, &memory, &error));
    pair.from.device->ops->release(pair.from.device, memory);
}

static void test_chunks_follow_their_kernels_while_the_receiver_computes(void **state)
{
    (void)state;
    enum { CHUNKS = 9, ITEMS = 10007, FIRST = 8192 };
    orch_error error;
    pthread_t receiver;
    assert_int_equal(pthread_create(&receiver, NULL, keep_computing, &pair.to), 0);
    const uint64_t before = link_statistics(pair.link).bytes;

    struct rig filler = pair.from;
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        void *source = NULL;
        assert_ok(link_reserve(pair.link, pair.to.counters + FIRST + chunk * 2 * ITEMS,
                               ITEMS * sizeof(float), &source, &error));
        filler.counters = source;
        assert_ok(filler.device->ops->clear(filler.device, filler.stream, source,
                                            ITEMS * sizeof(float), &error));
        assert_ok(rig_visit(&filler, (struct extent){ITEMS, 1, 1}, chunk + 1, &error));
        assert_ok(link_commit(pair.link, filler.stream, &error));
        if (chunk == CHUNKS / 2)
            hurry_the_link();
    }
    assert_ok(link_flush(pair.link, &error));
    void *outcome = NULL;
    pthread_join(receiver, &outcome);
    assert_non_null(outcome);

    rig_expect(&pair.to, 500, 300);
    struct rig reader = pair.to;
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        reader.counters = pair.to.counters + FIRST + chunk * 2 * ITEMS;
        rig_expect(&reader, ITEMS, (float)chunk + 1);
    }
    assert_int_equal(link_statistics(pair.link).bytes - before, sizeof(float) * CHUNKS * ITEMS);
}

static void test_misuse_is_refused_and_harmless(void **state)
{
    (void)state;
    orch_error error;
    void *source = NULL;
    char *destination = (char *)pair.to.counters;
    assert_int_equal(link_commit(pair.link, pair.from.stream, &error), STATUS_SYSTEM_FAILED);
    assert_int_equal(link_reserve(pair.link, destination, LINK_CHUNK_BYTES + 1, &source, &error),
                     STATUS_SYSTEM_FAILED);
    assert_int_equal(link_reserve(pair.link, destination + 1, 4, &source, &error),
                     STATUS_SYSTEM_FAILED);
    assert_ok(link_reserve(pair.link, destination, 0, &source, &error));
    assert_ok(link_commit(pair.link, pair.from.stream, &error));
    assert_ok(link_flush(pair.link, &error));
}

static void test_whole_and_ragged_chunks_arrive(void **state)
{
    (void)state;
    orch_error error;
    double rate = 0;
    assert_ok(link_check(pair.from.device, pair.to.device, pair.transport, &rate, &error));
    assert_true(rate > 0);
}

/* Leaves the chunk for link_close to find. */
static void test_a_chunk_need_not_be_flushed(void **state)
{
    (void)state;
    orch_error error;
    assert_ok(
        link_send(pair.link, pair.from.stream, pair.to.counters, pair.from.counters, 1000, &error));
}

int main(int count, char **arguments)
{
    if (count != 4 || !link_transport_from_name(arguments[3], &pair.transport))
        return 2;
    pair.from_id = arguments[1];
    pair.to_id = arguments[2];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_it_tells_what_it_is),
        cmocka_unit_test(test_chunks_follow_their_kernels_while_the_receiver_computes),
        cmocka_unit_test(test_misuse_is_refused_and_harmless),
        cmocka_unit_test(test_whole_and_ragged_chunks_arrive),
        cmocka_unit_test(test_a_chunk_need_not_be_flushed),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
