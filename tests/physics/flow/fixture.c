#include "tests/physics/flow/fixture.h"

#include <stdio.h>
#include <unistd.h>

#include "support/formula.h"

void set_ends(struct problem *problem, int axis, enum boundary_type lower, enum boundary_type upper)
{
    problem->grid.periodic[axis] = false;
    problem->boundaries[axis][0].type = lower;
    problem->boundaries[axis][1].type = upper;
}

void set_formula(struct field *field, int entry, const char *text)
{
    orch_error error;
    assert_ok(formula_create(text, &field->formula[entry], &error));
}

void set_bodies(struct problem *problem, const struct body *bodies, int count)
{
    orch_error error;
    struct body_blame blame;
    assert_ok(
        geometry_create(bodies, count, &problem->grid, &problem->geometry, &blame, NULL, &error));
}

void set_voxels(struct problem *problem, const uint8_t *solid)
{
    char path[] = "/tmp/orchestrate-voxels-XXXXXX";
    const int file = mkstemp(path);
    const size_t bytes = (size_t)grid_cells(&problem->grid);
    assert_int_equal(write(file, solid, bytes), bytes);
    close(file);
    const struct body body = {
        .name = "rock", .shape = SHAPE_VOXELS, .file = path, .solid = 1, .mirror = NO_AXIS};
    set_bodies(problem, &body, 1);
    unlink(path);
}

void discretise(struct problem *problem)
{
    orch_error error;
    const char *blame;
    assert_ok(problem->solver->discretise(problem, &blame, NULL, &error));
}

bool runs_are_guarded = true;

struct run run_create(const struct problem *problem, orch_box box, orch_tier tier,
                      const char *device, struct device_options options)
{
    orch_error error;
    struct run run = {0};
    assert_ok(device_open(device, &options, &run.device, &error));
    assert_ok(run.device->ops->create_stream(run.device, &run.stream, &error));
    const struct solver_setup setup = {.problem = problem,
                                       .box = box,
                                       .device = run.device,
                                       .stream = run.stream,
                                       .tier = tier,
                                       .first_lane = true,
                                       .guarded = runs_are_guarded};
    assert_ok(problem->solver->create(&setup, &run.solver, &error));
    return run;
}

struct run run_start(const struct problem *problem, orch_tier tier)
{
    orch_error error;
    const struct run run = run_create(problem, grid_box(&problem->grid), tier, "cpu",
                                      (struct device_options){.threads = 1});
    assert_ok(problem->solver->initialise(run.solver, &error));
    return run;
}

void run_steps(const struct run *run, int steps)
{
    orch_error error;
    assert_ok(run->solver->ops->advance(run->solver, steps, &error));
}

bool run_is_intact(const struct run *run)
{
    orch_error error;
    uint64_t residues[FOLDED_SLOTS] = {0}, total = 0;
    void *buffer = NULL;
    assert_ok(run->device->ops->allocate(run->device, sizeof residues, &buffer, &error));
    assert_ok(device_upload(run->device, run->stream, buffer, residues, sizeof residues, &error));
    assert_ok(solver_audit(run->solver, buffer, &error));
    assert_ok(device_download(run->device, run->stream, residues, buffer, sizeof residues, &error));
    run->device->ops->release(run->device, buffer);
    for (int slot = 0; slot < FOLDED_SLOTS; slot++)
        total += residues[slot];
    return total == 0;
}

void run_free(struct run *run)
{
    if (guard_is_open(&run->solver->guard) && !run->solver->guard.paused)
        assert_true(run_is_intact(run));
    run->solver->ops->destroy(run->solver);
    run->device->ops->destroy_stream(run->device, run->stream);
    device_close(run->device);
}

struct view_copy run_export(const struct run *run, enum solver_view view, orch_region region)
{
    orch_error error;
    struct state_layout state;
    run->solver->ops->describe_state(run->solver->setup.problem, &state);
    struct view_copy picture = {.region = region,
                                .tier = run->solver->setup.tier,
                                .components = view == SOLVER_STATE    ? state.count
                                              : view == SOLVER_FIELDS ? FLOW_FIELD_COUNT
                                                                      : FIELD_COUNT};
    picture.bytes = (size_t)region_cells(&region) * picture.components * tier_bytes(picture.tier);
    picture.values = malloc(picture.bytes);
    void *buffer = NULL;
    assert_ok(run->device->ops->allocate(run->device, picture.bytes, &buffer, &error));
    assert_ok(run->solver->ops->export_view(run->solver, view, &region, buffer, &error));
    assert_ok(
        device_download(run->device, run->stream, picture.values, buffer, picture.bytes, &error));
    run->device->ops->release(run->device, buffer);
    return picture;
}

struct view_copy run_export_all(const struct run *run, enum solver_view view)
{
    return run_export(run, view, run->solver->setup.box.region);
}

void run_import(const struct run *run, const struct view_copy *state, int64_t step)
{
    orch_error error;
    void *buffer = NULL;
    run->solver->step = step;
    assert_ok(run->device->ops->allocate(run->device, state->bytes, &buffer, &error));
    assert_ok(device_upload(run->device, run->stream, buffer, state->values, state->bytes, &error));
    assert_ok(run->solver->ops->import_state(run->solver, &state->region, buffer, &error));
    assert_ok(run->device->ops->wait_stream(run->device, run->stream, &error));
    run->device->ops->release(run->device, buffer);
}

size_t view_copy_index(const struct view_copy *picture, int component, int x, int y, int z)
{
    const int *lower = picture->region.lower, *size = picture->region.size;
    const size_t row = (size_t)(z - lower[2]) * size[1] + (y - lower[1]);
    return (row * picture->components + component) * size[0] + (x - lower[0]);
}

double view_copy_at(const struct view_copy *picture, int component, int x, int y, int z)
{
    return tier_get(picture->tier, picture->values, view_copy_index(picture, component, x, y, z));
}

double view_copy_mean(const struct view_copy *picture, int component)
{
    const size_t line = picture->region.size[0];
    double sum = 0;
    for (size_t row = 0; row < (size_t)region_rows(&picture->region); row++)
        for (size_t x = 0; x < line; x++)
            sum += tier_get(picture->tier, picture->values,
                            (row * picture->components + component) * line + x);
    return sum / (double)region_cells(&picture->region);
}

double run_mean(const struct run *run, enum flow_field field)
{
    const struct view_copy fields = run_export_all(run, SOLVER_DIAGNOSTICS);
    const double mean = view_copy_mean(&fields, field);
    free(fields.values);
    return mean;
}

void assert_same_bits(const struct view_copy *expected, struct view_copy found)
{
    assert_int_equal(found.bytes, expected->bytes);
    const size_t bytes = tier_bytes(found.tier);
    for (size_t index = 0; index < found.bytes / bytes; index++) {
        const double value = tier_get(found.tier, found.values, index);
        if (!isfinite(value) || memcmp((char *)found.values + index * bytes,
                                       (char *)expected->values + index * bytes, bytes) != 0)
            fail_msg("%s value %zu is %a, not %a", tier_name(found.tier), index, value,
                     tier_get(found.tier, expected->values, index));
    }
    free(found.values);
}

double relative_gap(const struct view_copy *reference, struct view_copy other)
{
    double gap = 0, largest = 0;
    for (size_t index = 0; index < other.bytes / tier_bytes(other.tier); index++) {
        const double value = tier_get(reference->tier, reference->values, index);
        const double difference = fabs(tier_get(other.tier, other.values, index) - value);
        assert_true(isfinite(difference));
        gap = MAX(gap, difference);
        largest = MAX(largest, fabs(value));
    }
    free(other.values);
    return gap / largest;
}

void run_add_loads(const struct run *run, struct body_loads *loads)
{
    orch_error error;
    const struct load_terms *list = &run->solver->load_terms;
    if (list->count == 0)
        return;
    int starts[MOST_BODIES + 1];
    const size_t bytes = (size_t)list->count * sizeof(struct body_load);
    struct body_load *terms = malloc(bytes);
    void *memory = NULL;
    assert_non_null(terms);
    assert_ok(run->device->ops->allocate(run->device, bytes, &memory, &error));
    assert_ok(run->solver->ops->export_loads(run->solver, 0, list->count, memory, &error));
    assert_ok(device_download(run->device, run->stream, terms, memory, bytes, &error));
    assert_ok(
        device_download(run->device, run->stream, starts, list->starts, sizeof starts, &error));
    for (int body = 0; body < MOST_BODIES; body++)
        for (int term = starts[body]; term < starts[body + 1]; term++)
            for (int axis = 0; axis < 3; axis++) {
                loads->of[body].force[axis] += terms[term].force[axis];
                loads->of[body].torque[axis] += terms[term].torque[axis];
            }
    run->device->ops->release(run->device, memory);
    free(terms);
}

struct body_loads run_loads(const struct run *run)
{
    struct body_loads loads = {0};
    run_add_loads(run, &loads);
    return loads;
}

/* The CPU, with a count of what it allocates. */
static struct {
    const struct device_ops *real;
    double bytes;
} counted;

static status counting_allocate(struct device *device, size_t bytes, void **memory,
                                orch_error *error)
{
    counted.bytes += (double)bytes;
    return counted.real->allocate(device, bytes, memory, error);
}

double bytes_allocated(const struct problem *problem, orch_tier tier)
{
    orch_error error;
    struct run run = run_create(problem, grid_box(&problem->grid), tier, "cpu",
                                (struct device_options){.threads = 1});
    struct device_ops counting = *run.device->ops;
    counting.allocate = counting_allocate;
    counted.real = run.device->ops;
    counted.bytes = 0;
    run.device->ops = &counting;
    struct solver *second = NULL;
    struct solver_setup setup = run.solver->setup;
    setup.guarded = false; /* its tables are within what every plan sets aside */
    assert_ok(problem->solver->create(&setup, &second, &error));
    run.device->ops = counted.real;
    problem->solver->destroy(second);
    run_free(&run);
    return counted.bytes;
}

void assert_same_run(const struct run *reference, struct run run)
{
    for (enum solver_view view = SOLVER_STATE; view <= SOLVER_DIAGNOSTICS; view++) {
        const struct view_copy expected = run_export_all(reference, view);
        assert_same_bits(&expected, run_export_all(&run, view));
        free(expected.values);
    }
    const struct body_loads expected = run_loads(reference), found = run_loads(&run);
    assert_memory_equal(&found, &expected, sizeof found);
    run_free(&run);
}
