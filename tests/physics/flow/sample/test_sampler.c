/* Samples against sums on the host, and against the bits of one thread of the CPU with plenty of
 * room. The argument names the device to try. */
#include <math.h>

#include "physics/flow/sample/sampler.h"
#include "physics/flow/sample/sketch.h"
#include "tests/physics/flow/fvm/cases.h"
#include "tests/physics/flow/lbm/scenes.h"

enum { POINTS = 5, SLOTS = 3, FEW_ROWS = 5, MANY_ROWS = 4096 };
enum { EVERYTHING = SAMPLE_TOTALS | SAMPLE_LOADS | SAMPLE_DETAILS };

static const char *device_id;

struct sampling {
    const struct run *run;
    struct reducer reducer;
    struct workspace room;
    struct sampler *sampler;
};

static void bench_open(struct sampling *bench, const struct run *run,
                       const struct sample_plan *plan, int rows)
{
    orch_error error;
    const struct grid *grid = &run->solver->setup.problem->grid;
    const orch_region *box = &run->solver->setup.box.region;
    const bool continuing = box->lower[grid_plane_axis(grid)] > 0;
    const struct chunk_limit limit = {rows * MOMENTS * grid->cells[0], rows * MOMENTS};
    *bench = (struct sampling){.run = run, .room = {.limit = limit, .reducer = &bench->reducer}};
    const size_t bytes = (size_t)limit.values * sizeof(double);
    assert_ok(run->device->ops->allocate(run->device, bytes, &bench->room.view, &error));
    assert_ok(run->device->ops->allocate(run->device, bytes, &bench->room.spare, &error));
    assert_ok(reducer_open(&bench->reducer, run->device, run->stream, limit.lines, &error));
    const struct sampler_setup setup = {bench->room, plan, grid, continuing ? 1 : SLOTS,
                                        continuing ? region_rows(box) : 0};
    assert_ok(sampler_open(&setup, &bench->sampler, &error));
}

static void bench_close(struct sampling *bench)
{
    struct device *device = bench->run->device;
    sampler_close(bench->sampler);
    reducer_close(&bench->reducer);
    device->ops->release(device, bench->room.view);
    device->ops->release(device, bench->room.spare);
}

static void add_sample(const struct run *run, const struct sample_plan *plan, int rows,
                       unsigned parts, void *block)
{
    orch_error error;
    struct sampling bench;
    bench_open(&bench, run, plan, rows);
    assert_ok(sampler_queue(bench.sampler, run->solver, 0, parts, &error));
    assert_ok(sampler_collect(bench.sampler, run->solver, block, &error));
    bench_close(&bench);
}

static void *take_sample(const struct run *run, const struct sample_plan *plan, int rows,
                         unsigned parts)
{
    void *block = calloc(1, samples_bytes(plan, 1));
    assert_non_null(block);
    add_sample(run, plan, rows, parts, block);
    return block;
}

static struct sample_plan *plan_for(const struct problem *problem, int axis)
{
    struct sample_plan *plan = sample_plan_create(problem, axis, POINTS);
    assert_non_null(plan);
    for (int point = 0; point < POINTS; point++)
        for (int along = 0; along < 3; along++)
            plan->points[point][along] =
                (problem->grid.cells[along] - 1) * ((3 * point + along) % POINTS) / (POINTS - 1);
    return plan;
}

static struct run fork_run(const struct run *from, const struct view_copy *state, orch_box box,
                           const char *device)
{
    const struct solver_setup *setup = &from->solver->setup;
    const struct run run =
        run_create(setup->problem, box, setup->tier, device, (struct device_options){.threads = 2});
    run_import(&run, state, from->solver->step);
    return run;
}

static void assert_totals(const struct view_copy *view, const struct flow_totals *totals)
{
    const int *size = view->region.size;
    for (int field = 0; field < FIELD_COUNT; field++) {
        double sum = 0, largest = 0;
        for (int row = 0; row < size[1] * size[2]; row++) {
            double lanes[REDUCTION_LANES] = {0}, line = 0;
            for (int x = 0; x < size[0]; x++) {
                const double value = view_copy_at(view, field, x, row % size[1], row / size[1]);
                lanes[x % REDUCTION_LANES] += value;
                largest = fmax(largest, fabs(value));
            }
            for (int lane = 0; lane < REDUCTION_LANES; lane++)
                line += lanes[lane];
            sum += line;
        }
        assert_memory_equal(&totals->sum[field], &sum, sizeof sum);
        assert_memory_equal(&totals->largest[field], &largest, sizeof largest);
    }
}

static void assert_details(const struct view_copy *view, const struct grid *grid,
                           const struct sample_plan *plan, struct sample sample)
{
    static const int pairs[STRESSES][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    double sketch[SKETCH_SIZE] = {0};
    double(*profile)[MOMENTS] = calloc((size_t)plan->layers, sizeof *profile);
    assert_non_null(profile);
    for (int index = 0; index < grid_cells(grid); index++) {
        const int row = index / grid->cells[0];
        const int cell[3] = {index % grid->cells[0], row % grid->cells[1], row / grid->cells[1]};
        double flow[FLOW_FIELD_COUNT], *layer = profile[cell[plan->profile_axis]];
        for (int field = 0; field < FLOW_FIELD_COUNT; field++)
            layer[field] += flow[field] = view_copy_at(view, field, cell[0], cell[1], cell[2]);
        for (int stress = 0; stress < STRESSES; stress++)
            layer[FLOW_FIELD_COUNT + stress] += flow[pairs[stress][0]] * flow[pairs[stress][1]];
        for (int axis = 0; axis < grid->dimensions; axis++)
            sketch_add(sketch, sketch_bits(index), axis, flow[axis]);
        for (int point = 0; point < POINTS; point++)
            if (memcmp(plan->points[point], cell, sizeof cell) == 0)
                assert_memory_equal(sample.points + point * FLOW_FIELD_COUNT, flow, sizeof flow);
    }
    for (int sum = 0; sum < SKETCH_SIZE; sum++)
        assert_near(sample.sketch[sum], sketch[sum], 1e-13);
    for (int layer = 0; layer < plan->layers; layer++)
        for (int moment = 0; moment < MOMENTS; moment++)
            assert_near(sample.profile[profile_index(plan, layer, moment)], profile[layer][moment],
                        1e-12 * fmax(fabs(profile[layer][moment]), 1));
    free(profile);
}

/* Each scene in one tier, and in turn. */
static void for_each_scene(void (*check)(const struct run *, int axis))
{
    for (int index = 0; index < SCENES + FVM_SCENES; index++) {
        struct problem problem = index < SCENES ? scene(index) : fvm_scene(index - SCENES);
        const orch_tier tier =
            (orch_tier)(index % (index < SCENES ? TIER_COUNT : ARITHMETIC_TIERS));
        struct run run = run_start(&problem, tier);
        run_steps(&run, 2);
        for (int axis = 0; axis < problem.grid.dimensions; axis++)
            check(&run, axis);
        run_free(&run);
        problem_free(&problem);
    }
}

static void check_against_the_host(const struct run *from, int axis)
{
    const struct problem *problem = from->solver->setup.problem;
    struct sample_plan *plan = plan_for(problem, axis);
    const struct view_copy state = run_export_all(from, SOLVER_STATE);
    struct run plain = fork_run(from, &state, grid_box(&problem->grid), "cpu");
    struct run run = fork_run(from, &state, grid_box(&problem->grid), device_id);
    void *expected = take_sample(&plain, plan, MANY_ROWS, EVERYTHING);
    void *block = take_sample(&run, plan, FEW_ROWS, EVERYTHING);
    assert_memory_equal(block, expected, samples_bytes(plan, 1));

    const struct sample sample = sample_in(plan, block, 0);
    const struct view_copy view = run_export_all(&plain, SOLVER_DIAGNOSTICS);
    const struct body_loads loads = run_loads(&plain);
    assert_totals(&view, sample.totals);
    void *alone = take_sample(&run, plan, FEW_ROWS, SAMPLE_TOTALS);
    assert_totals(&view, sample_in(plan, alone, 0).totals);
    assert_details(&view, &problem->grid, plan, sample);
    assert_memory_equal(sample.loads, loads.of, (size_t)plan->bodies * sizeof *sample.loads);
    run_free(&run);
    run_free(&plain);
    void *const memory[] = {view.values, state.values, alone, block, expected, plan};
    for (int index = 0; index < COUNT_OF(memory); index++)
        free(memory[index]);
}

static void a_sample_has_the_sums_of_the_views(void **state)
{
    (void)state;
    for_each_scene(check_against_the_host);
}

static void check_slabs(const struct run *from, int axis)
{
    enum { SLABS = 3 };
    const struct problem *problem = from->solver->setup.problem;
    const int across = grid_plane_axis(&problem->grid), planes = problem->grid.cells[across];
    if (!problem->solver->step_planes || planes < 2 * SLABS)
        return;
    struct sample_plan *plan = plan_for(problem, axis);
    const struct view_copy state = run_export_all(from, SOLVER_STATE);
    struct run whole = fork_run(from, &state, grid_box(&problem->grid), "cpu");
    void *expected = take_sample(&whole, plan, MANY_ROWS, EVERYTHING);
    void *block = calloc(1, samples_bytes(plan, 1));
    for (int slab = 0; slab < SLABS; slab++) {
        orch_box box = grid_box(&problem->grid);
        box.region.lower[across] = planes * slab / SLABS;
        box.region.size[across] = planes * (slab + 1) / SLABS - box.region.lower[across];
        for (int side = 0; side < 2; side++)
            if (problem->grid.periodic[across] || slab != side * (SLABS - 1))
                box.faces[across][side] = ORCH_FACE_NEIGHBOUR;
        const struct view_copy part = run_export(from, SOLVER_STATE, box.region);
        struct run run = fork_run(from, &part, box, device_id);
        add_sample(&run, plan, FEW_ROWS + slab, EVERYTHING, block);
        run_free(&run);
        free(part.values);
    }
    assert_memory_equal(block, expected, samples_bytes(plan, 1));
    run_free(&whole);
    void *const memory[] = {state.values, block, expected, plan};
    for (int index = 0; index < COUNT_OF(memory); index++)
        free(memory[index]);
}

static void slabs_in_turn_give_the_bits_of_the_whole(void **state)
{
    (void)state;
    for_each_scene(check_slabs);
}

/* From a cell of the second row on, so that the bodies are within. */
static void spoil(const struct view_copy *state, int first_x)
{
    const int *size = state->region.size;
    for (int row = 1; row < size[1] * size[2]; row++)
        for (int x = row == 1 ? first_x : 0; x < size[0]; x++)
            for (int component = 0; component < state->components; component++)
                tier_set(state->tier, state->values,
                         view_copy_index(state, component, x, row % size[1], row / size[1]), NAN);
}

static void check_search(const struct run *from, int axis)
{
    orch_error error;
    const struct problem *problem = from->solver->setup.problem;
    if (!problem->geometry)
        return;
    struct sample_plan *plan = plan_for(problem, axis);
    const struct view_copy state = run_export_all(from, SOLVER_STATE);
    struct run run = fork_run(from, &state, grid_box(&problem->grid), device_id);
    struct sampling bench;
    bench_open(&bench, &run, plan, FEW_ROWS);
    void *block = calloc(1, samples_bytes(plan, SLOTS)), *expected = NULL;
    for (int slot = 0; slot < SLOTS; slot++) {
        if (slot == 1) {
            spoil(&state, problem->grid.cells[0] - 1 - axis);
            run_import(&run, &state, run.solver->step);
        }
        run_steps(&run, 1);
        assert_ok(
            sampler_queue(bench.sampler, run.solver, slot, SAMPLE_LOADS | SAMPLE_SEARCH, &error));
        if (slot == 1)
            expected = take_sample(&run, plan, FEW_ROWS, SAMPLE_TOTALS);
    }
    assert_ok(sampler_collect(bench.sampler, run.solver, block, &error));
    assert_true(loads_are_finite(sample_in(plan, block, 0).loads, plan->bodies));
    const struct flow_totals *found = sample_in(plan, block, 1).totals;
    assert_true(isinf(found->largest[FIELD_INSTABILITY]));
    assert_memory_equal(found->least_stable_cell,
                        sample_in(plan, expected, 0).totals->least_stable_cell, sizeof(int[3]));
    assert_true(isinf(sample_in(plan, expected, 0).totals->largest[FIELD_INSTABILITY]));
    bench_close(&bench);
    run_free(&run);
    void *const memory[] = {state.values, block, expected, plan};
    for (int index = 0; index < COUNT_OF(memory); index++)
        free(memory[index]);
}

static void a_queued_search_finds_the_cell_of_its_own_step(void **state)
{
    (void)state;
    for_each_scene(check_search);
}

int main(int count, char **arguments)
{
    device_id = count > 1 ? arguments[1] : "cpu";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_has_the_sums_of_the_views),
        cmocka_unit_test(slabs_in_turn_give_the_bits_of_the_whole),
        cmocka_unit_test(a_queued_search_finds_the_cell_of_its_own_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
