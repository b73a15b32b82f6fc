/* Measuring the CPU: the figures, the cache, and helper programs that misbehave. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <utime.h>

#include "devices/calibration/cache.h"
#include "devices/calibration/machine_file.h"
#include "support/common.h"
#include "support/files.h"
#include "tests/devices/calibration/scratch.h"

static const struct machine_device *measure_cpu(struct scratch *scratch, bool recalibrate)
{
    const struct machine_request request = {.devices = "cpu:0, CPU:1", .recalibrate = recalibrate};
    if (scratch_measure(scratch, request) != STATUS_OK)
        fail_msg("%s", scratch->error.message);
    assert_int_equal(scratch->machine.count, 1);
    assert_int_equal(scratch->warnings.count, 0);
    return scratch->machine.devices;
}

static void every_tier_works_to_its_digits(void **state)
{
    const struct machine_device *cpu = measure_cpu(*state, false);
    assert_string_equal(cpu->id, "cpu");
    assert_int_equal(cpu->threads, 1);
    assert_true(cpu->bandwidth_gbs > 0 && cpu->launch_us > 0 && cpu->throttle_ratio > 0);
    const double digits[ARITHMETIC_TIERS] = {7.2, 14, 16, 15.8};
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++) {
        const struct tier_figures *figures = &cpu->tiers[tier];
        assert_true(figures->ok && figures->gflops > 0 && figures->transcendentals);
        assert_near(figures->digits, digits[tier], 0.4);
        assert_near(figures->transcendental_digits, digits[tier], 0.6);
    }
}

static const char *entry_path(struct scratch *scratch)
{
    char pattern[320];
    snprintf(pattern, sizeof pattern, "%s/orchestrate/*", scratch->folder);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    snprintf(scratch->path, sizeof scratch->path, "%s", found.gl_pathv[0]);
    globfree(&found);
    return scratch->path;
}

static void overwrite_entry(struct scratch *scratch, const char *from, const char *to)
{
    orch_error error;
    char *text = NULL;
    size_t size = 0;
    assert_ok(file_read(entry_path(scratch), 1 << 20, &text, &size, &error));
    assert_contains(text, from);
    strncpy(strstr(text, from), to, strlen(from));
    assert_ok(file_replace(entry_path(scratch), text, size, &error));
    free(text);
}

static void the_cache_is_used_only_while_it_is_sound_and_current(void **state)
{
    const struct machine_device first = *measure_cpu(*state, false);
    const struct machine_device second = *measure_cpu(*state, false);
    assert_true(!first.cached && second.cached);
    assert_true(first.throttle_ratio == second.throttle_ratio);
    assert_true(first.bandwidth_gbs == second.bandwidth_gbs);

    assert_false(measure_cpu(*state, true)->cached);
    overwrite_entry(*state, "kernels ", "kernels-");
    assert_false(measure_cpu(*state, false)->cached);
    overwrite_entry(*state, "\"tiers\"", "\xff{");
    assert_false(measure_cpu(*state, false)->cached);
    assert_true(measure_cpu(*state, false)->cached);
}

static void only_figures_from_a_busy_device_expire(void **state)
{
    const struct cache_key key = {"a device", "its software"};
    struct machine_device device = machine_device_unknown(), loaded;
    strcpy(device.id, "cpu");
    device.memory_bytes = 1;
    for (int busy = 0; busy < 2; busy++) {
        device.bandwidth_spread = busy ? 3 : 0.02;
        cache_store(&key, &device);
        assert_true(cache_load(&key, &loaded));
        assert_int_equal(utime(entry_path(*state), &(struct utimbuf){0, time(NULL) - 3600}), 0);
        assert_int_equal(cache_load(&key, &loaded), !busy);
    }
}

static void a_cache_that_cannot_be_written_is_harmless(void **state)
{
    setenv("XDG_CACHE_HOME", scratch_write(*state, "a file", ""), 1);
    assert_true(measure_cpu(*state, false)->tiers[TIER_F64].ok);
}

static void a_helper_that_crashes_or_hangs_is_survived(void **state)
{
    struct scratch *scratch = *state;
    static const char *const helpers[][2] = {{"#!/bin/sh\nkill -SEGV $$\n", "crashed"},
                                             {"#!/bin/sh\nexec sleep 60\n", "hung"},
                                             {"#!/bin/sh\necho half >&3\n", "no answer"}};
    for (int i = 0; i < COUNT_OF(helpers); i++) {
        const struct machine_request request = {.probe_program =
                                                    scratch_write(scratch, "helper", helpers[i][0]),
                                                .deadline = i == 1 ? 0.1 : 0};
        assert_int_equal(scratch_measure(scratch, request), STATUS_OK);
        assert_int_equal(scratch->machine.count, 1);
        assert_contains(scratch->machine.note, helpers[i][1]);
        assert_contains(scratch->machine.devices[0].unusable, helpers[i][1]);
        assert_false(scratch->machine.devices[0].tiers[TIER_F32].ok);
        assert_int_equal(scratch->warnings.count, 2);
    }
}

static void a_missing_or_foreign_helper_is_named(void **state)
{
    struct scratch *scratch = *state;
    struct machine_request request = {.probe_program = "/nonexistent/probe"};
    assert_int_equal(scratch_measure(scratch, request), STATUS_SYSTEM_FAILED);
    assert_contains(scratch->error.message, "/nonexistent/probe");
    request.probe_program = scratch_write(scratch, "helper", "#!/bin/sh\nexit 64\n");
    assert_int_equal(scratch_measure(scratch, request), STATUS_SYSTEM_FAILED);
    assert_contains(scratch->error.message, "another build");
}

static void an_absent_device_is_refused(void **state)
{
    struct scratch *scratch = *state;
    const struct machine_request request = {.devices = "cpu,cuda:31"};
    assert_int_equal(scratch_measure(scratch, request), STATUS_BAD_INPUT);
    assert_contains(scratch->error.message, "no device \"cuda:31\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_tier_works_to_its_digits),
        scratch_test(the_cache_is_used_only_while_it_is_sound_and_current),
        scratch_test(only_figures_from_a_busy_device_expire),
        scratch_test(a_cache_that_cannot_be_written_is_harmless),
        scratch_test(a_helper_that_crashes_or_hangs_is_survived),
        scratch_test(a_missing_or_foreign_helper_is_named),
        scratch_test(an_absent_device_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
