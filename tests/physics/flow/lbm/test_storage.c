/* Sparse storage, and passes of several steps, give the bits of single steps in dense storage. An
 * argument gives the number of random cases. */
#include "commands/models.h"
#include "orchestrator/boxes/mix.h"
#include "support/text.h"
#include "tests/physics/flow/lbm/scenes.h"

static uint64_t seed;

static int draw(int count)
{
    return (int)(mix_bits(seed++) % (uint64_t)count);
}

#define CHOOSE(...) ((const char *[]){__VA_ARGS__})[draw(COUNT_OF(((const char *[]){__VA_ARGS__})))]

static void add_vector(struct text *text, const char *key, const double *values, int dimensions)
{
    text_add(text, "%s = [", key);
    for (int axis = 0; axis < dimensions; axis++)
        text_add(text, "%s%.4f", axis ? ", " : "", values[axis]);
    text_add(text, "]; ");
}

static void add_ends(struct text *text, int axis, int dimensions, bool open)
{
    double along[3] = {0.01, 0.02, -0.01}, inward[3] = {0};
    along[axis] = 0;
    if (!open && draw(2))
        return;
    const int inlet = open ? draw(3) : -1;
    for (int side = 0; side < 2; side++) {
        const char *type = side == inlet ? "inlet"
                           : open        ? "outlet"
                                         : CHOOSE("wall", "wall", "slip");
        text_add(text, "%c_%s = { type = \"%s\"; ", 'x' + axis, side ? "max" : "min", type);
        inward[axis] = side ? -0.03 : 0.03;
        if (side == inlet || (*type == 'w' && draw(3) == 0))
            add_vector(text, "velocity", side == inlet ? inward : along, dimensions);
        text_add(text, "%s}; ", side == inlet ? "ramp = 9.0; " : "");
    }
}

/* A box whose faces lie between cells has links that fold. */
static void add_body(struct text *text, const double size[3], int dimensions)
{
    double lower[3], upper[3];
    for (int axis = 0; axis < 3; axis++) {
        lower[axis] = draw((int)size[axis]);
        upper[axis] = lower[axis] + 1 + draw((int)size[axis] / 2 + 1);
    }
    if (draw(2)) {
        text_add(text, "{ shape = \"box\"; ");
        add_vector(text, "min", lower, dimensions);
        add_vector(text, "max", upper, dimensions);
    } else {
        text_add(text, "{ shape = \"sphere\"; radius = %.2f; ", 1.3 + 0.37 * draw(9));
        add_vector(text, "center", lower, dimensions);
    }
    text_add(text, "}");
}

static void draw_case(struct text *text)
{
    const int dimensions = draw(4) ? 3 : 2;
    const double size[3] = {2 + draw(draw(6) ? 7 : 20), 2 + draw(dimensions == 2 ? 120 : 40),
                            2 + draw(50)};
    text_add(text, "domain = { ");
    add_vector(text, "size", size, dimensions);
    add_vector(text, "cells", size, dimensions);
    text_add(text, "}; fluid = { viscosity = 0.05; density = 1.0; force = [%s, \"0\"%s]; };",
             CHOOSE("\"0\"", "\"1e-5\"", "\"1e-5 * sin(y + x)\""),
             dimensions == 3 ? ", \"0\"" : "");
    text_add(text,
             "time = { dt = 1.0; steps = 99; }; reference = { velocity = 0.05; };"
             "initial = { noise = 0.1; }; lbm = { collision = \"%s\"; }; boundaries = { ",
             CHOOSE("trt", "bgk", "regularized", "cumulant"));
    for (int axis = 0; axis < dimensions; axis++)
        add_ends(text, axis, dimensions, draw(4) == 0);
    text_add(text, "}; bodies = (");
    for (int left = draw(7); left > 0; left--) {
        add_body(text, size, dimensions);
        text_add(text, left > 1 ? ", " : "");
    }
    text_add(text, ");");
}

static struct {
    struct device_ops ops;
    const struct device_ops *real;
    bool used;
} spy;

static void note_tasks(struct device *device, task_function *task, void *context, int count)
{
    spy.used = true;
    spy.real->run_tasks(device, task, context, count);
}

/* Returns whether it took passes. A cache of a share of the lattice makes it cut the rows. */
static bool compare(const struct run *reference, struct problem *problem, enum lbm_storage storage,
                    double cache_share)
{
    orch_error error;
    const orch_tier tier = reference->solver->setup.tier;
    problem->lbm.storage = storage;
    runs_are_guarded = draw(4) > 0;
    struct run run = run_create(problem, grid_box(&problem->grid), tier, "cpu",
                                (struct device_options){.threads = 1 + draw(3)});
    spy.real = run.device->ops;
    spy.ops = *spy.real;
    spy.ops.run_tasks = note_tasks;
    spy.used = false;
    run.device->ops = &spy.ops;
    const double directions = problem->grid.dimensions == 2 ? 9 : 19;
    const double row = storage == LBM_STORAGE_SPARSE ? problem->grid.cells[0] : 24;
    run.device->shared_cache_bytes =
        (size_t)(cache_share * directions * row * (double)tier_packed_bytes(tier) *
                 (double)region_rows(&run.solver->setup.box.region));
    assert_ok(lbm_solver.initialise(run.solver, &error));
    const int first = draw(8);
    run_steps(&run, first);
    run_steps(&run, (int)reference->solver->step - first);
    assert_same_run(reference, run);
    return spy.used;
}

static void random_cases_have_one_result(void **state)
{
    const int cases = *(const int *)*state;
    int blocked[2] = {0};
    for (int done = 0; done < cases;) {
        struct text text = {0};
        struct run_case run_case;
        const struct flow_case *flow_case;
        orch_error error;
        draw_case(&text);
        if (read_flow_case((struct case_source){"drawn", text.characters}, &run_case, &flow_case,
                           NULL, &error) == STATUS_OK) {
            struct problem problem = flow_case->problem;
            struct run reference = run_start(&problem, (orch_tier)draw(TIER_COUNT));
            run_steps(&reference, 8 + draw(12));
            compare(&reference, &problem, LBM_STORAGE_SPARSE, 100);
            blocked[0] += compare(&reference, &problem, LBM_STORAGE_DENSE, 1 + 0.1 * draw(7));
            blocked[1] += compare(&reference, &problem, LBM_STORAGE_SPARSE, 1.2 + 0.2 * draw(7));
            run_free(&reference);
            case_free(&run_case);
            done++;
        }
        text_free(&text);
    }
    print_message("%d dense and %d sparse runs took passes\n", blocked[0], blocked[1]);
    assert_true(blocked[0] >= cases / 4 && blocked[1] >= cases / 4);
}

int main(int count, char **arguments)
{
    int cases = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 60;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(random_cases_have_one_result, &cases)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
