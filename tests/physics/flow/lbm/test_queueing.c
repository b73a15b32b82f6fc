/* A step only queues work: it never waits for the device, nor does what would on a GPU. */
#include "tests/physics/flow/lbm/scenes.h"

static status refuse_stream_wait(struct device *device, struct stream *stream, orch_error *error)
{
    (void)device, (void)stream;
    return FAIL(error, STATUS_CHECK_FAILED, "it waited for its stream");
}

static status refuse_event_wait(struct device *device, struct event *event, orch_error *error)
{
    (void)device, (void)event;
    return FAIL(error, STATUS_CHECK_FAILED, "it waited for an event");
}

static status refuse_allocation(struct device *device, size_t bytes, void **memory,
                                orch_error *error)
{
    (void)device, (void)memory;
    return FAIL(error, STATUS_CHECK_FAILED, "it allocated %zu bytes", bytes);
}

static status refuse_copy(struct device *device, struct stream *stream,
                          enum copy_direction direction, void *to, const void *from, size_t bytes,
                          orch_error *error)
{
    (void)device, (void)stream, (void)direction, (void)to, (void)from;
    return FAIL(error, STATUS_CHECK_FAILED, "it copied %zu bytes", bytes);
}

static void steps_never_synchronise_with_the_host(void **state)
{
    (void)state;
    for (int index = 0; index < SCENES; index++) {
        struct problem problem = scene(index);
        struct run run = run_start(&problem, (orch_tier)(index % TIER_COUNT));
        const struct device_ops *real = run.device->ops;
        struct device_ops strict = *real;
        strict.wait_stream = refuse_stream_wait;
        strict.wait_event = refuse_event_wait;
        strict.allocate = strict.allocate_pinned = refuse_allocation;
        strict.copy = refuse_copy;

        orch_error error;
        run.device->ops = &strict;
        assert_ok(lbm_solver.advance(run.solver, 4, &error));
        run.device->ops = real;
        run_free(&run);
        problem_free(&problem);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(steps_never_synchronise_with_the_host)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
