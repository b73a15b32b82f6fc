/* The argument names the device. */
#include <semaphore.h>
#include <stdlib.h>

#include "devices/registry/discovery.h"
#include "orchestrator/boxes/spool.h"
#include "tests/testing.h"

enum { RING_BYTES = 5000 };

static const char *device_id;

struct reception {
    struct device *device;
    struct stream *stream;
    struct spool *spool;
    void *memory;
    sem_t permits; /* one for each parcel that may be taken */
    int taken, damaged, failing;
};

struct label {
    struct reception *reception;
    int number;
    size_t bytes;
};

static status take(const void *note, void *data, orch_error *error)
{
    const struct label *label = note;
    struct reception *reception = label->reception;
    sem_wait(&reception->permits);
    reception->damaged += label->number != reception->taken++;
    for (size_t byte = 0; byte < label->bytes; byte++)
        reception->damaged += ((unsigned char *)data)[byte] != label->number % 256;
    return label->number == reception->failing
               ? FAIL(error, STATUS_SYSTEM_FAILED, "the disk is full")
               : STATUS_OK;
}

static status send_parcel(struct reception *reception, int number, size_t bytes, orch_error *error)
{
    unsigned char values[RING_BYTES];
    memset(values, number % 256, bytes);
    TRY(device_upload(reception->device, reception->stream, reception->memory, values, bytes,
                      error));
    const struct label label = {reception, number, bytes};
    const struct spool_parcel parcel = {reception->memory, bytes, take, &label, sizeof label};
    return spool_send(reception->spool, &parcel, error);
}

static void permit(struct reception *reception, int parcels)
{
    while (parcels-- > 0)
        sem_post(&reception->permits);
}

static int set_up(void **state)
{
    orch_error error;
    struct reception *reception = *state = calloc(1, sizeof *reception);
    assert_non_null(reception);
    reception->failing = -1;
    sem_init(&reception->permits, 0, 0);
    assert_ok(
        device_open(device_id, &(struct device_options){.threads = 1}, &reception->device, &error));
    struct device *device = reception->device;
    assert_ok(device->ops->create_stream(device, &reception->stream, &error));
    assert_ok(device->ops->allocate(device, RING_BYTES, &reception->memory, &error));
    assert_ok(spool_open(device, reception->stream, RING_BYTES, &reception->spool, &error));
    return 0;
}

static int tear_down(void **state)
{
    struct reception *reception = *state;
    spool_close(reception->spool);
    reception->device->ops->release(reception->device, reception->memory);
    reception->device->ops->destroy_stream(reception->device, reception->stream);
    device_close(reception->device);
    sem_destroy(&reception->permits);
    free(reception);
    return 0;
}

static void parcels_of_any_size_arrive_whole_and_in_order(void **state)
{
    enum { PARCELS = 3000 };
    struct reception *reception = *state;
    orch_error error;
    permit(reception, PARCELS);
    for (int number = 0; number < PARCELS; number++) {
        const int bytes = number % 97 == 0 ? RING_BYTES : number % 7 == 0 ? 0 : number * 389 % 1800;
        assert_ok(send_parcel(reception, number, (size_t)bytes, &error));
    }
    assert_ok(spool_flush(reception->spool, STATUS_OK, &error));
    assert_ok(spool_drain(reception->spool, &error));
    assert_int_equal(reception->taken, PARCELS);
    assert_int_equal(reception->damaged, 0);
}

static void the_sender_goes_on_while_the_ring_has_room(void **state)
{
    struct reception *reception = *state;
    orch_error error;
    for (int number = 0; number < 4; number++)
        assert_ok(send_parcel(reception, number, 1000, &error));
    assert_ok(spool_flush(reception->spool, STATUS_OK, &error));
    assert_ok(spool_check(reception->spool, &error));
    assert_int_equal(reception->taken, 0);
    permit(reception, 4);
    assert_ok(spool_drain(reception->spool, &error));
    assert_int_equal(reception->taken, 4);
    assert_int_equal(reception->damaged, 0);
}

static void nothing_is_taken_after_a_failure(void **state)
{
    struct reception *reception = *state;
    orch_error error;
    reception->failing = 1;
    for (int number = 0; number < 4; number++)
        assert_ok(send_parcel(reception, number, 1000, &error));
    assert_ok(spool_flush(reception->spool, STATUS_OK, &error));
    permit(reception, 5);
    assert_int_equal(spool_drain(reception->spool, &error), STATUS_SYSTEM_FAILED);
    assert_int_equal(send_parcel(reception, 4, RING_BYTES, &error), STATUS_SYSTEM_FAILED);
    assert_contains(error.message, "the disk is full");
    assert_int_equal(spool_check(reception->spool, &error), STATUS_SYSTEM_FAILED);
    assert_int_equal(reception->taken, 2);
}

int main(int count, char **arguments)
{
    device_id = count > 1 ? arguments[1] : "cpu";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(parcels_of_any_size_arrive_whole_and_in_order, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(the_sender_goes_on_while_the_ring_has_room, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(nothing_is_taken_after_a_failure, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
