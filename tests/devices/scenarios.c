#include "tests/devices/scenarios.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AT_ONCE = 4, HUNG_SECONDS = 120 };

static int run_alone(const struct scenario *scenario)
{
    alarm(HUNG_SECONDS);
    if (scenario->faults)
        setenv("GPUSIM_FAULTS", scenario->faults, 1);
    if (scenario->cards)
        setenv("GPUSIM_CARDS", scenario->cards, 1);
    const struct CMUnitTest tests[] = {{.name = scenario->name,
                                        .test_func = scenario->test,
                                        .initial_state = (void *)scenario->state}};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

static int next_has_failed(void)
{
    int outcome = 0;
    const pid_t child = wait(&outcome);
    if (child > 0 && WIFSIGNALED(outcome))
        fprintf(stderr, "a scenario was ended: %s\n", strsignal(WTERMSIG(outcome)));
    return child < 0 || outcome != 0;
}

int run_scenarios(const struct scenario *scenarios, int count)
{
    int failed = 0;
    for (int index = 0; index < count + AT_ONCE; index++) {
        if (index >= AT_ONCE)
            failed += next_has_failed();
        if (index < count && fork() == 0)
            exit(run_alone(&scenarios[index]));
    }
    return failed;
}
