/* The guard's sums in both solvers: they match in a clean run, and in no run with a flipped bit.
 * An argument names the device; without one it is the CPU. */
#include "orchestrator/boxes/mix.h"
#include "physics/flow/lbm/lattice.h"
#include "physics/flow/solver/jitter.h"
#include "tests/physics/flow/fvm/cases.h"
#include "tests/physics/flow/lbm/scenes.h"

static const char *device = "cpu";

static uint64_t draw(uint64_t count)
{
    static uint64_t drawn;
    return mix_bits(++drawn) % count;
}

static struct run start(const struct problem *problem, orch_tier tier)
{
    orch_error error;
    struct run run = run_create(problem, grid_box(&problem->grid), tier, device,
                                (struct device_options){.threads = 1});
    assert_ok(problem->solver->initialise(run.solver, &error));
    return run;
}

static void free_damaged(struct run *run)
{
    assert_false(run_is_intact(run));
    run->solver->guard.paused = true;
    run_free(run);
}

static void flip_byte(const struct run *run, void *place, unsigned bits)
{
    orch_error error;
    unsigned char byte;
    assert_ok(device_download(run->device, run->stream, &byte, place, 1, &error));
    byte ^= bits;
    assert_ok(device_upload(run->device, run->stream, place, &byte, 1, &error));
}

/* The lowest bit that the tier stores, in a value that is not zero. Returns that bit as it was. */
static bool flip_lowest(const struct run *run)
{
    struct view_copy state = run_export_all(run, SOLVER_STATE);
    const size_t bytes = tier_bytes(state.tier);
    size_t index;
    do
        index = draw(state.bytes / bytes);
    while (tier_get(state.tier, state.values, index) == 0);
    uint32_t *word = (uint32_t *)state.values + index * bytes / 4 + (state.tier == TIER_DF64);
    bool was_set = *word & 1;
    if (state.tier == TIER_F16S && index / state.region.size[0] % state.components < D2Q9) {
        const half_bits half = half_of_float(*(float *)word * HALF_SCALE);
        was_set = half & 1;
        *(float *)word = float_of_half(half ^ 1) / HALF_SCALE;
    } else {
        *word ^= state.tier == TIER_F16S ? 1U << 22 : 1;
    }
    run->solver->guard.paused = true;
    run_import(run, &state, run->solver->step);
    run->solver->guard.paused = false;
    free(state.values);
    return was_set;
}

static void try_flips(struct run *run)
{
    orch_error error;
    struct jitter jitter;
    assert_ok(jitter_open(&jitter, run->solver, 1, 0, &error));
    struct view_copy state = run_export_all(run, SOLVER_STATE);
    for (int round = 0; round < 2; round++) {
        run_steps(run, 1);
        assert_ok(jitter_apply(&jitter, &error));
        assert_true(run_is_intact(run));
    }
    run_import(run, &state, 5);
    run_steps(run, 1);
    assert_true(run_is_intact(run));
    free(state.values);

    const struct guard_sums *guard = &run->solver->guard;
    for (int index = 0; index < guard->constant_count; index++) {
        const struct constant_array *array = &guard->constants[index];
        void *place = (char *)array->memory + draw(array->bytes / 4 * 4);
        const unsigned bit = 1U << draw(8);
        flip_byte(run, place, bit);
        assert_false(run_is_intact(run));
        flip_byte(run, place, bit);
    }
    assert_true(run_is_intact(run));

    flip_lowest(run);
    assert_false(run_is_intact(run));
    run_steps(run, (int)draw(3));
    assert_false(run_is_intact(run));
    jitter_close(&jitter);
    run->solver->guard.constant_count--; /* the noise */
}

static void try_problem(struct problem problem, int number)
{
    for (orch_tier tier = 0; tier < TIER_COUNT; tier++) {
        const bool all_tiers = strcmp(device, "cpu") == 0;
        if (!solver_has_tier(problem.solver, tier) ||
            !(all_tiers || (int)tier == number % TIER_COUNT))
            continue;
        struct run run = start(&problem, tier);
        try_flips(&run);
        run.solver->guard.paused = true;
        run_free(&run);
    }
    problem_free(&problem);
}

static void only_a_flip_spoils_lbms_sums(void **state)
{
    (void)state;
    for (int index = 0; index < SCENES; index++)
        try_problem(scene(index), index);
}

static void only_a_flip_spoils_fvms_sums(void **state)
{
    (void)state;
    for (int index = 0; index < FVM_SCENES; index++)
        try_problem(fvm_scene(index), index % ARITHMETIC_TIERS);
}

/* A plain sum over both steps would not change. */
static void flips_of_one_bit_in_two_steps_do_not_cancel(void **state)
{
    (void)state;
    struct problem problems[] = {scene(0), fvm_scene(0)};
    for (int index = 0; index < COUNT_OF(problems); index++) {
        for (int opposed = 0; opposed < 3;) {
            struct run run = start(&problems[index], TIER_F32);
            run_steps(&run, 1);
            const bool first = flip_lowest(&run);
            run_steps(&run, 2);
            opposed += flip_lowest(&run) != first;
            free_damaged(&run);
        }
        problem_free(&problems[index]);
    }
}

int main(int count, char **arguments)
{
    device = count > 1 ? arguments[1] : device;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_flip_spoils_lbms_sums),
        cmocka_unit_test(only_a_flip_spoils_fvms_sums),
        cmocka_unit_test(flips_of_one_bit_in_two_steps_do_not_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
