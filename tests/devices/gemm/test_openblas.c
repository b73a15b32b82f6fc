/* An OpenBLAS that is not safe for threads, and one that the host program uses too. */
#include <dlfcn.h>
#include <stdlib.h>

#include "commands/selftest/selftest.h"
#include "devices/gemm/openblas.h"
#include "devices/registry/discovery.h"
#include "tests/testing.h"

static void *stand_in;

static int failed_checks(void)
{
    orch_error error;
    struct text text = {0};
    struct checklist checklist = {&text, json_array()};
    struct tested_device tested = {&checklist};
    assert_ok(device_open("cpu", NULL, &tested.device, &error));
    assert_ok(selftest_concurrent_products(&tested));
    device_close(tested.device);
    assert_contains(text_string(&text), "at once");
    text_free(&text);
    json_decref(checklist.checks);
    return checklist.counts[CHECK_FAILED];
}

static void one_without_threads_gets_one_caller_at_a_time(void **state)
{
    (void)state;
    unsetenv("CLAIM_THREADS");
    assert_int_equal(failed_checks(), 0);
}

static void the_self_test_finds_one_that_only_claims_to_be_safe(void **state)
{
    (void)state;
    setenv("CLAIM_THREADS", "1", 1);
    assert_int_equal(failed_checks(), 1);
}

static void the_host_gets_its_threads_back(void **state)
{
    (void)state;
    int (*threads)(void) = dlsym(stand_in, "openblas_get_num_threads");
    orch_error error;
    struct openblas library;
    assert_ok(openblas_acquire(&library, &error));
    openblas_begin();
    openblas_begin();
    openblas_end();
    assert_int_equal(threads(), 1);
    openblas_end();
    assert_int_equal(threads(), 7);
    openblas_release();
}

int main(int count, char **arguments)
{
    stand_in = count == 2 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_without_threads_gets_one_caller_at_a_time),
        cmocka_unit_test(the_self_test_finds_one_that_only_claims_to_be_safe),
        cmocka_unit_test(the_host_gets_its_threads_back),
    };
    return stand_in ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_FAILURE;
}
