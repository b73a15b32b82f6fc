/* Tests that each need simulated cards of their own, or that ruin the process. */
#ifndef TESTS_DEVICES_SCENARIOS_H
#define TESTS_DEVICES_SCENARIOS_H

#include "tests/testing.h"

struct scenario {
    const char *name;
    void (*test)(void **state);
    const char *faults, *cards; /* as for scripts/gpusim; NULL for its default */
    const void *state;
};

/* Runs each in a process of its own, several at once since most wait for a deadline. A scenario
 * that hangs is ended, and fails. Returns the number that failed. */
int run_scenarios(const struct scenario *scenarios, int count);

#endif
