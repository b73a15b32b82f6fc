/* The library inside a program that has settings of its own. */
#include <fenv.h>
#include <fftw3.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "devices/fft/planner.h"
#include "include/orchestrate.h"
#include "support/files.h"
#include "support/text.h"
#include "tests/devices/calibration/scratch.h"
#include "tests/testing.h"

static struct short_text hash_of(orch_options options)
{
    static const char text[] =
        "solver = \"fvm\"; domain = { size = [1.0, 1.0]; cells = [96, 96]; };"
        "fluid = { viscosity = 0.01; }; time = { steps = 3; };"
        "initial = { velocity = [\"sin(2*pi*y)\", \"1e-33*cos(2*pi*x)\"]; };";
    orch_error error;
    assert_ok(file_replace("host.cfg", text, sizeof text - 1, &error));
    options.size = sizeof options;
    options.policy = "single";
    options.devices = "cpu";
    orch_report *report;
    if (orch_run(&options, "host.cfg", &report) != ORCH_OK)
        fail_msg("%s", orch_report_error(report));
    struct short_text hash;
    snprintf(hash.text, sizeof hash.text, "%s", orch_report_string(report, "state_hash"));
    orch_report_free(report);
    return hash;
}

/* The bits of x86's control register that -ffast-math sets. */
enum { FLUSH_TO_ZERO = 0x8040 };

static bool has_odd_mode(void)
{
    return fegetround() == FE_UPWARD && (__builtin_ia32_stmxcsr() & FLUSH_TO_ZERO) == FLUSH_TO_ZERO;
}

static bool note_mode(const orch_progress *progress, void *was_odd)
{
    (void)progress;
    *(bool *)was_odd = has_odd_mode();
    return true;
}

static void the_floating_point_mode_changes_no_bit_and_stays(void **state)
{
    (void)state;
    const struct short_text plain = hash_of((orch_options){.tiers = "df64"});
    fesetround(FE_UPWARD);
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | FLUSH_TO_ZERO);
    bool in_callback = false;
    const struct short_text odd =
        hash_of((orch_options){.tiers = "df64", .on_progress = note_mode, .context = &in_callback});
    const bool afterwards = has_odd_mode();
    fesetenv(FE_DFL_ENV);
    assert_string_equal(odd.text, plain.text);
    assert_true(in_callback && afterwards);
}

static void affinity_and_signals_stay(void **state)
{
    (void)state;
    cpu_set_t all, one, afterwards;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    struct sigaction before[NSIG] = {0};
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);

    sched_setaffinity(0, sizeof one, &one);
    hash_of((orch_options){.tiers = "f32"});
    sched_getaffinity(0, sizeof afterwards, &afterwards);
    sched_setaffinity(0, sizeof all, &all);
    assert_true(CPU_EQUAL(&afterwards, &one));
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now = {0};
        sigaction(number, NULL, &now);
        assert_true(now.sa_handler == before[number].sa_handler);
    }
}

enum { POINTS = 96 };

static bool can_plan(unsigned flags)
{
    static _Alignas(64) fftw_complex input[POINTS], output[POINTS];
    fftw_plan plan = fftw_plan_dft_1d(POINTS, input, output, FFTW_FORWARD, flags);
    fftw_destroy_plan(plan);
    return plan != NULL;
}

static void fftw_keeps_the_hosts_wisdom_and_threads_to_the_host(void **state)
{
    (void)state;
    const struct short_text plain = hash_of((orch_options){.tiers = "f64"});
#ifdef _OPENMP
    assert_true(fftw_init_threads());
    fftw_plan_with_nthreads(3);
#endif
    assert_true(can_plan(FFTW_ESTIMATE));
    assert_string_equal(hash_of((orch_options){.tiers = "f64"}).text, plain.text);

    assert_true(planner_borrow(true, 1));
    assert_false(can_plan(FFTW_ESTIMATE | FFTW_WISDOM_ONLY));
#ifdef _OPENMP
    assert_int_equal(fftw_planner_nthreads(), 1);
#endif
    planner_give_back();
#ifdef _OPENMP
    assert_int_equal(fftw_planner_nthreads(), 3);
#endif
    assert_true(can_plan(FFTW_ESTIMATE | FFTW_WISDOM_ONLY));
}

static int enter_scratch(void **state)
{
    return scratch_set_up(state) || chdir(((struct scratch *)*state)->folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_floating_point_mode_changes_no_bit_and_stays),
        cmocka_unit_test(affinity_and_signals_stay),
        cmocka_unit_test(fftw_keeps_the_hosts_wisdom_and_threads_to_the_host),
    };
    return cmocka_run_group_tests(tests, enter_scratch, scratch_tear_down);
}
