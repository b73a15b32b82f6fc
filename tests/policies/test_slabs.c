/* Which devices get a slab, and how thick. */
#include "policies/slabs.h"
#include "tests/testing.h"

static const struct slab_problem cube = {
    .size_key = "beads", .planes = 512, .plane_cells = 512 * 512, .halo_bytes = 1e6};

enum place { CARD, HOST };

static struct slab_offer offer(enum place place, double mlups, int most_planes)
{
    return (struct slab_offer){.device = {.capabilities.is_host = place == HOST},
                               .rate = 1e6 * mlups,
                               .most_planes = most_planes};
}

static void planes_follow_the_rates_and_a_slow_cpu_is_left_out(void **state)
{
    (void)state;
    orch_error error;
    struct slab_offer offers[] = {offer(CARD, 3000, 512), offer(CARD, 1000, 512),
                                  offer(HOST, 100, 512)};
    assert_ok(slabs_cut(&cube, offers, 3, &error));
    assert_int_equal(offers[0].planes, 384);
    assert_int_equal(offers[1].first_plane, 384);
    assert_int_equal(offers[1].planes, 128);
    assert_int_equal(offers[2].planes, 0);
    assert_contains(offers[2].reason, "not worth a cut");
    assert_near(slabs_step_seconds(&cube, offers, 3), 512.0 * 512 * 512 / 4e9 + 50e-6, 1e-9);
}

static void memory_comes_before_speed(void **state)
{
    (void)state;
    orch_error error;
    struct slab_offer offers[] = {offer(CARD, 3000, 200), offer(CARD, 3000, 100),
                                  offer(HOST, 100, 512)};
    assert_ok(slabs_cut(&cube, offers, 3, &error));
    assert_int_equal(offers[0].planes, 200);
    assert_int_equal(offers[1].planes, 100);
    assert_int_equal(offers[2].planes, 212);
    assert_contains(offers[2].reason, "needs its memory");
}

static void a_named_device_is_forced_in(void **state)
{
    (void)state;
    orch_error error;
    struct slab_offer offers[] = {offer(CARD, 3000, 512), offer(HOST, 1, 512)};
    offers[0].forced = offers[1].forced = true;
    assert_ok(slabs_cut(&cube, offers, 2, &error));
    assert_int_equal(offers[1].planes, THINNEST_SLAB);
}

static void too_little_memory_is_refused(void **state)
{
    (void)state;
    orch_error error;
    struct slab_offer offers[] = {offer(CARD, 3000, 300), offer(HOST, 100, 211)};
    assert_int_equal(slabs_cut(&cube, offers, 2, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, "511 of the domain's 512 planes");
    assert_string_equal(error.key, "beads");
}

static void cuts_follow_the_work_and_leave_no_slab_too_thin(void **state)
{
    (void)state;
    orch_error error;
    double work[512] = {0};
    for (int plane = 0; plane < 100; plane++)
        work[plane] = 7;
    struct slab_offer offers[] = {offer(CARD, 3000, 512), offer(HOST, 1, 512),
                                  offer(CARD, 1000, 512)};
    assert_ok(slabs_cut(&cube, offers, 3, &error));
    slabs_follow_work(&cube, work, offers, 3);
    assert_int_equal(offers[0].planes, 75);
    assert_int_equal(offers[1].planes, 0);
    assert_int_equal(offers[2].first_plane, 75);
    assert_int_equal(offers[2].planes, 437);

    work[511] = 1e9;
    slabs_follow_work(&cube, work, offers, 3);
    assert_int_equal(offers[2].planes, THINNEST_SLAB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planes_follow_the_rates_and_a_slow_cpu_is_left_out),
        cmocka_unit_test(memory_comes_before_speed),
        cmocka_unit_test(a_named_device_is_forced_in),
        cmocka_unit_test(too_little_memory_is_refused),
        cmocka_unit_test(cuts_follow_the_work_and_leave_no_slab_too_thin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
