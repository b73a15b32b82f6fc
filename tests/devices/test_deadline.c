/* How waits pause, and what the probe is given to start a card. */
#include <sched.h>
#include <stdlib.h>

#include "devices/deadline.h"
#include "devices/helper/helper.h"
#include "tests/devices/calibration/scratch.h"

static int yields;

int sched_yield(void)
{
    yields++;
    return 0;
}

static void a_wait_never_gives_its_time_slice_away(void **state)
{
    (void)state;
    struct deadline deadline = deadline_start(0.002);
    while (deadline_pause(&deadline))
        continue;
    assert_true(deadline.waited > 0.002);
    assert_int_equal(yields, 0);
}

static void the_probe_outwaits_the_start_of_a_card(void **state)
{
    orch_error error;
    struct helper helper;
    setenv("ORCHESTRATE_DEADLINE", "1", 1);
    const char *slow = scratch_write(*state, "slow", "#!/bin/sh\nsleep 0.3\necho >&3\nsleep 60\n");
    assert_ok(helper_prepare(&helper, slow, 0, &error));
    assert_true(helper.start_seconds >= 2 * deadline_for_starting(1));

    helper.deadline = 0.05;
    char answer = 0;
    assert_ok(helper_start(&helper, (const char *[]){NULL}, &error));
    assert_ok(helper_receive(&helper, &answer, 1, &error));
    assert_int_equal(helper_receive(&helper, &answer, 1, &error), STATUS_DEVICE_LOST);
    assert_contains(error.message, "after 0.05 s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_wait_never_gives_its_time_slice_away),
                                       scratch_test(the_probe_outwaits_the_start_of_a_card)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
