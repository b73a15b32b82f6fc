/* A folder for one test, which is also its XDG_CACHE_HOME, and the machine that it measures. */
#ifndef TESTS_DEVICES_CALIBRATION_SCRATCH_H
#define TESTS_DEVICES_CALIBRATION_SCRATCH_H

#include "devices/calibration/machine.h"
#include "tests/testing.h"

struct scratch {
    char folder[256], path[320];
    struct machine machine;
    orch_warnings warnings;
    orch_error error;
};

int scratch_set_up(void **state);
int scratch_tear_down(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_set_up, scratch_tear_down)

/* The path is valid until the next call. The file may be run. */
const char *scratch_write(struct scratch *scratch, const char *name, const char *text);

/* With one CPU thread. Replaces the machine and the warnings. */
status scratch_measure(struct scratch *scratch, struct machine_request request);

#endif
