#include "tests/physics/flow/record/scripted.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "devices/registry/discovery.h"
#include "physics/flow/sample/sketch.h"
#include "physics/geometry/survey.h"
#include "report/json.h"
#include "support/common.h"
#include "support/files.h"

static void describe_state(const struct problem *problem, struct state_layout *layout)
{
    (void)problem;
    layout->count = SCRIPTED_COMPONENTS;
}

static void advise(const struct problem *problem, char *advice, size_t capacity)
{
    (void)problem;
    snprintf(advice, capacity, "Use more cells.");
}

static const struct solver_ops scripted_solver = {
    .name = "scripted", .describe_state = describe_state, .advise = advise};

static void evaluate(const struct scripted *scripted, const int cell[3], double *values)
{
    const struct problem *problem = &scripted->flow_case.problem;
    const struct grid *grid = &problem->grid;
    double point[3] = {0};
    for (int axis = 0; axis < 3; axis++) {
        assert_in_range(cell[axis], 0, grid->cells[axis] - 1);
        if (axis < grid->dimensions)
            point[axis] = grid->origin[axis] + (cell[axis] + 0.5) * grid->spacing[axis];
    }
    uint8_t solid = 0;
    orch_error error;
    const orch_region one = {{cell[0], cell[1], cell[2]}, {1, 1, 1}};
    if (problem->geometry)
        assert_ok(geometry_classify(problem->geometry, grid, &one, NO_AXIS, &solid, &error));
    memset(values, 0, FLOW_FIELD_COUNT * sizeof *values);
    if (!solid && scripted->fields)
        scripted->fields(scripted, point, values);
    for (int field = 0; field < FLOW_FIELD_COUNT; field++)
        values[field] /= field == FIELD_PRESSURE ? problem->discrete.pressure_unit
                                                 : problem->discrete.velocity_unit;
}

static void cell_of(const orch_region *region, int64_t index, int cell[3])
{
    for (int axis = 0; axis < 3; index /= region->size[axis++])
        cell[axis] = region->lower[axis] + (int)(index % region->size[axis]);
}

static status give_fields(void *context, const orch_region *region, const void **values,
                          orch_error *error)
{
    struct scripted *scripted = context;
    if (++scripted->fields_calls > scripted->most_fields_calls)
        return FAIL(error, STATUS_DEVICE_LOST, "the card fell off the bus");
    const int width = region->size[0];
    assert_in_range(region_cells(region) * FLOW_FIELD_COUNT, 1, SCRIPTED_VALUES);
    *values = scripted->view;
    for (int64_t index = 0; index < region_cells(region); index++) {
        int cell[3];
        double fields[FLOW_FIELD_COUNT];
        cell_of(region, index, cell);
        evaluate(scripted, cell, fields);
        for (int field = 0; field < FLOW_FIELD_COUNT; field++)
            tier_set(scripted->flow.tier, scripted->view,
                     (size_t)((index / width * FLOW_FIELD_COUNT + field) * width + index % width),
                     fields[field]);
    }
    return STATUS_OK;
}

static void give_totals(const struct scripted *scripted, struct flow_totals *totals)
{
    const orch_region whole = grid_region(&scripted->flow_case.problem.grid);
    *totals = (struct flow_totals){0};
    for (int64_t index = 0; index < region_cells(&whole); index++) {
        int cell[3];
        double fields[FIELD_COUNT] = {0};
        cell_of(&whole, index, cell);
        evaluate(scripted, cell, fields);
        fields[FIELD_ENERGY] = 0.5 * pow(hypot(fields[0], hypot(fields[1], fields[2])), 2);
        fields[FIELD_DISSIPATION] = fields[FIELD_ENERGY];
        fields[FIELD_DIVERGENCE] = 1e-9 * fields[FIELD_UX];
        for (int field = 0; field < FIELD_COUNT; field++) {
            totals->sum[field] += fields[field];
            totals->largest[field] = fmax(totals->largest[field], fabs(fields[field]));
        }
    }
    if (scripted->step >= scripted->unstable_from) {
        totals->largest[FIELD_INSTABILITY] = INFINITY;
        memcpy(totals->least_stable_cell, (int[]){3, 1, 0}, sizeof totals->least_stable_cell);
    }
}

void scripted_points(const struct scripted *scripted, int (*points)[3], int count, double *values)
{
    for (int point = 0; point < count; point++)
        evaluate(scripted, points[point], values + point * FLOW_FIELD_COUNT);
}

static void give_sums(const struct scripted *scripted, const struct sample_plan *plan,
                      struct sample sample)
{
    const struct grid *grid = &scripted->flow_case.problem.grid;
    const orch_region whole = grid_region(grid);
    memset(sample.sketch, 0, SKETCH_SIZE * sizeof(double));
    memset(sample.profile, 0, (size_t)plan->layers * MOMENTS * sizeof(double));
    for (int64_t index = 0; index < region_cells(&whole); index++) {
        int cell[3];
        double moments[MOMENTS];
        cell_of(&whole, index, cell);
        evaluate(scripted, cell, moments);
        for (int axis = 0; axis < grid->dimensions; axis++)
            sketch_add(sample.sketch, sketch_bits(index), axis, moments[axis]);
        for (int stress = 0; stress < STRESSES; stress++)
            moments[FLOW_FIELD_COUNT + stress] =
                moments[STRESS_FIRST_AXIS(stress)] * moments[STRESS_SECOND_AXIS(stress)];
        for (int moment = 0; plan->layers > 0 && moment < MOMENTS; moment++)
            sample.profile[profile_index(plan, cell[plan->profile_axis], moment)] +=
                moments[moment];
    }
}

static status queue(void *context, int slot, unsigned parts, orch_error *error)
{
    (void)error;
    struct scripted *scripted = context;
    struct sample_plan *plan = (struct sample_plan *)recorder_plan(scripted->recorder);
    assert_in_range(slot, 0, scripted->flow.slots - 1);
    assert_true(bytes_resize(&scripted->block, samples_bytes(plan, slot + 1)));
    const struct sample sample = sample_in(plan, scripted->block.data, slot);
    if (parts & (SAMPLE_TOTALS | SAMPLE_SEARCH))
        give_totals(scripted, sample.totals);
    if (parts & SAMPLE_LOADS)
        *sample.loads = scripted->load ? scripted->load(scripted) : (struct body_load){0};
    if (parts & SAMPLE_POINTS)
        scripted_points(scripted, plan->points, plan->point_count, sample.points);
    if (parts & (SAMPLE_SKETCH | SAMPLE_PROFILE))
        give_sums(scripted, plan, sample);
    return STATUS_OK;
}

static status collect(void *context, void *block, orch_error *error)
{
    (void)error;
    struct scripted *scripted = context;
    memcpy(block, scripted->block.data, scripted->block.size);
    scripted->collections++;
    return STATUS_OK;
}

struct scripted *scripted_create(int nx, int ny, int nz)
{
    struct scripted *scripted = malloc(sizeof *scripted);
    assert_non_null(scripted);
    const struct grid grid = {.dimensions = nz > 1 ? 3 : 2,
                              .cells = {nx, ny, nz},
                              .origin = {1, 2, nz > 1 ? 3 : -0.5},
                              .spacing = {0.5, 0.5, nz > 1 ? 0.5 : 1},
                              .periodic = {true, true, true},
                              .mirror_axis = NO_AXIS};
    const struct problem problem = {.solver = &scripted_solver,
                                    .grid = grid,
                                    .viscosity = 0.25,
                                    .density = 2,
                                    .reference.speed = 5,
                                    .discrete = {.dt = 0.01,
                                                 .velocity_unit = 64,
                                                 .pressure_unit = 1024,
                                                 .dissipation_unit = 3 * 64 * 64,
                                                 .sound_speed = 0.5,
                                                 .density_per_pressure = 4}};
    *scripted = (struct scripted){
        .flow_case = {.problem = problem,
                      .steps = 100,
                      .output = {.every = 10, .average_from = 0.5, .profile_axis = NO_AXIS}},
        .flow = {scripted, TIER_F64, MOST_SLOTS, queue, collect, .export_fields = give_fields,
                 .most_values = SCRIPTED_VALUES},
        .unstable_from = INT64_MAX,
        .most_fields_calls = INT64_MAX,
        .warnings = WARNINGS_INIT,
        .scratch = "/tmp/orchestrate-test-XXXXXX"};
    orch_error error;
    assert_ok(
        device_open("cpu", &(struct device_options){.threads = 1}, &scripted->device, &error));
    assert_ok(scripted->device->ops->create_stream(scripted->device, &scripted->stream, &error));
    assert_ok(spool_open(scripted->device, scripted->stream, 3 * sizeof scripted->view,
                         &scripted->flow.spool, &error));
    assert_non_null(mkdtemp(scripted->scratch));
    return scripted;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

void scripted_free(struct scripted *scripted)
{
    recorder_destroy(scripted->recorder);
    spool_close(scripted->flow.spool);
    scripted->device->ops->destroy_stream(scripted->device, scripted->stream);
    device_close(scripted->device);
    bytes_free(&scripted->block);
    json_decref(scripted->results);
    geometry_free(scripted->flow_case.problem.geometry);
    warnings_free(&scripted->warnings);
    assert_int_equal(nftw(scripted->scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    free(scripted);
}

void scripted_add_body(struct scripted *scripted, struct body body)
{
    struct problem *problem = &scripted->flow_case.problem;
    struct body_blame blame;
    orch_error error;
    assert_ok(geometry_create(&body, 1, &problem->grid, &problem->geometry, &blame, NULL, &error));
}

double scripted_time(const struct scripted *scripted)
{
    return (double)scripted->step * scripted->flow_case.problem.discrete.dt;
}

bool scripted_warned(struct scripted *scripted, const char *part)
{
    for (int i = 0; warnings_get(&scripted->warnings, i); i++)
        if (strstr(warnings_get(&scripted->warnings, i), part))
            return true;
    return false;
}

const char *scripted_path(struct scripted *scripted, const char *name)
{
    snprintf(scripted->path, sizeof scripted->path, "%.63s/%s", scripted->scratch, name);
    return scripted->path;
}

char *scripted_read(struct scripted *scripted, const char *name)
{
    char *text;
    size_t size;
    orch_error error;
    assert_ok(file_read(scripted_path(scripted, name), 1 << 24, &text, &size, &error));
    return text;
}

bool scripted_has(struct scripted *scripted, const char *name)
{
    return access(scripted_path(scripted, name), F_OK) == 0;
}

void scripted_restart(struct scripted *scripted, bool with_folder)
{
    orch_error error;
    recorder_destroy(scripted->recorder);
    assert_ok(recorder_create(&scripted->flow_case, with_folder ? scripted->scratch : NULL,
                              &scripted->warnings, &scripted->recorder, &error));
}

static void take_results(struct scripted *scripted)
{
    const struct problem *problem = &scripted->flow_case.problem;
    struct survey survey;
    struct body_blame blame;
    orch_error error;
    assert_ok(
        survey_geometry(problem->geometry, &problem->grid, NO_AXIS, &survey, &blame, NULL, &error));
    json_decref(scripted->results);
    orch_results results = {0};
    recorder_results(scripted->recorder, &survey, &results);
    scripted->results = results_json(&results);
    results_free(&results);
}

status scripted_run_to(struct scripted *scripted, int64_t step, orch_occasion last,
                       orch_error *error)
{
    struct recorder *recorder = scripted->recorder;
    status result =
        recorder_observe(recorder, scripted->step, &scripted->flow, ORCH_RECORD_DUE, error);
    while (result == STATUS_OK && scripted->step < step && !recorder_summary(recorder).steady) {
        scripted->step = MIN(recorder_next_step(recorder, scripted->step), step);
        result = recorder_observe(recorder, scripted->step, &scripted->flow,
                                  scripted->step < step ? ORCH_RECORD_IN_PASSING : ORCH_RECORD_DUE,
                                  error);
    }
    if (result == STATUS_OK)
        result = recorder_observe(recorder, scripted->step, &scripted->flow, last, error);
    take_results(scripted);
    return result;
}

void scripted_run(struct scripted *scripted)
{
    orch_error error;
    scripted->step = 0;
    scripted_restart(scripted, true);
    assert_ok(scripted_run_to(scripted, scripted->flow_case.steps, ORCH_RECORD_END, &error));
}
