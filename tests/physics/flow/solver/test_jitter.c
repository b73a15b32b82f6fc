/* An ensemble's noise: in the last bit, without bias, and seeded. */
#include "physics/flow/solver/jitter.h"
#include "tests/physics/flow/lbm/scenes.h"

/* The state of a noisy flow at that step, with the member's noise; with none if it is negative. */
static struct view_copy jittered(orch_tier tier, uint64_t seed, int member, int64_t step)
{
    orch_error error;
    struct problem problem = lattice_problem(101, 97, 0, 0.8);
    problem.initial.noise = 0.05;
    discretise(&problem);
    struct run run = run_start(&problem, tier);
    const struct view_copy start = run_export_all(&run, SOLVER_STATE);
    run_import(&run, &start, step);
    free(start.values);
    struct jitter jitter = {0};
    if (member >= 0) {
        assert_ok(jitter_open(&jitter, run.solver, seed, member, &error));
        assert_ok(jitter_apply(&jitter, &error));
        assert_ok(run.device->ops->wait_stream(run.device, run.stream, &error));
    }
    const struct view_copy state = run_export_all(&run, SOLVER_STATE);
    assert_true(run_is_intact(&run));
    run.solver->guard.paused = true; /* it watches the noise, which is about to go */
    jitter_close(&jitter);
    run_free(&run);
    problem_free(&problem);
    return state;
}

static void check_tier(orch_tier tier)
{
    const struct view_copy before = jittered(tier, 0, -1, 0), after = jittered(tier, 7, 3, 0);
    const size_t count = before.bytes / tier_bytes(tier);
    double sum = 0, squares = 0;
    for (size_t index = 0; index < count; index++) {
        const double value = tier_get(tier, before.values, index);
        const double change = tier_get(tier, after.values, index) - value;
        const double roundoffs = change == 0 ? 0 : change / value / tier_traits(tier).roundoff;
        assert_near(roundoffs, 0, 4);
        sum += roundoffs;
        squares += roundoffs * roundoffs;
    }
    assert_near(sqrt(squares / (double)count), 1.2, 0.2); /* 2 / sqrt(3), and rounding */
    assert_near(sum, 0, 4 * sqrt(squares));
    free(before.values);
    free(after.values);
}

static void noise_is_of_the_last_bit_and_unbiased(void **state)
{
    (void)state;
    for (int tier = 0; tier < TIER_COUNT; tier++)
        check_tier((orch_tier)tier);
}

static void noise_follows_from_seed_member_and_step(void **state)
{
    (void)state;
    const struct view_copy first = jittered(TIER_F32, 7, 3, 0);
    assert_same_bits(&first, jittered(TIER_F32, 7, 3, 0));
    assert_true(relative_gap(&first, jittered(TIER_F32, 8, 3, 0)) > 0);
    assert_true(relative_gap(&first, jittered(TIER_F32, 7, 4, 0)) > 0);
    assert_true(relative_gap(&first, jittered(TIER_F32, 7, 3, 2)) > 0);
    free(first.values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_of_the_last_bit_and_unbiased),
        cmocka_unit_test(noise_follows_from_seed_member_and_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
