/* What holds for any bodies, on seeded random scenes. */
#include <stdlib.h>

#include "tests/physics/geometry/scene.h"

enum { SCENES = 60, BODIES = 3, MOST_CELLS = 12 * 12 * 12 };

static int random_below(uint64_t *seed, int limit)
{
    return (int)random_between(seed, 0, limit);
}

static struct body random_voxels(uint64_t *seed, const struct grid *grid, struct scratch_file *file,
                                 double solid_share)
{
    uint8_t voxels[MOST_CELLS];
    for (int cell = 0; cell < grid_cells(grid); cell++)
        voxels[cell] = cell == 0 || (cell > 1 && random_between(seed, 0, 1) < solid_share);
    return file_body(SHAPE_VOXELS, scratch_write(file, voxels, (size_t)grid_cells(grid)));
}

/* Positions are in quarters of a cell, so that many points lie exactly on surfaces. */
static struct body random_body(uint64_t *seed, const struct grid *grid, struct scratch_file *file)
{
    double at[3] = {0};
    for (int axis = 0; axis < grid->dimensions; axis++)
        at[axis] = random_below(seed, 4 * grid->cells[axis]) / 4.0;
    const double size = 1.5 + random_below(seed, 8) / 4.0;
    struct body body = sphere_body(at[0], at[1], at[2], size);
    struct stl stl = {0};
    switch (random_below(seed, 5)) {
    case SHAPE_SPHERE:
        body.spin[2] = 0.3;
        return body;
    case SHAPE_CYLINDER:
        body.shape = SHAPE_CYLINDER;
        body.axis = random_below(seed, 3);
        return body;
    case SHAPE_BOX:
        return box_body(at[0] - size, at[1] - 1, at[2] - size, at[0] + 2, at[1] + size, at[2] + 1);
    case SHAPE_STL:
        add_ball(&stl, at, size, 2 + random_below(seed, 4));
        return mesh_body(file, &stl);
    default:
        return random_voxels(seed, grid, file, 0.1);
    }
}

static struct grid random_grid(uint64_t *seed, int least)
{
    struct grid grid = unit_grid(1, 1, random_below(seed, 3), "");
    for (int axis = 0; axis < grid.dimensions; axis++) {
        grid.cells[axis] = least + random_below(seed, 13 - least);
        grid.periodic[axis] = random_below(seed, 2);
    }
    return grid;
}

static int classify_one(const struct scene *scene, const struct grid *grid, const int at[3],
                        int stagger)
{
    orch_error error;
    uint8_t cell = 0;
    const orch_region region = {{at[0], at[1], at[2]}, {1, 1, 1}};
    assert_ok(geometry_classify(scene->geometry, grid, &region, stagger, &cell, &error));
    return cell;
}

/* A region of the mirror image, beyond the grid too, against single cells of the case itself. */
static void check_region(const struct scene *scene, uint64_t *seed)
{
    orch_error error;
    struct grid image = scene->grid;
    image.mirror_axis = random_below(seed, image.dimensions + 1) - 1;
    const int stagger = random_below(seed, image.dimensions + 1) - 1;
    orch_region region = {.size = {30, 7, 3}};
    for (int axis = 0; axis < 3; axis++)
        region.lower[axis] = random_below(seed, 20) - 10;
    uint8_t cells[30 * 7 * 3];
    assert_ok(geometry_classify(scene->geometry, &image, &region, stagger, cells, &error));
    for (int cell = 0; cell < (int)sizeof cells; cell++) {
        int at[3] = {cell % 30, cell / 30 % 7, cell / 210};
        for (int axis = 0; axis < 3; axis++) {
            at[axis] += region.lower[axis];
            if (axis == image.mirror_axis)
                at[axis] = image.cells[axis] - (axis != stagger) - at[axis];
            at[axis] = grid_wrap(&image, axis, at[axis]);
        }
        assert_int_equal(cells[cell], classify_one(scene, &scene->grid, at, stagger));
    }
}

/* The same link, a period away in the mirror image, meets the same wall to the last bit. */
static void check_mirrored_link(const struct wall_link *link, void *context)
{
    const struct scene *scene = context;
    struct grid image = scene->grid;
    const int axis = image.mirror_axis = (int)link->start[0] % image.dimensions;
    struct wall_link seen = *link;
    seen.start[axis] = image.cells[axis] * (image.periodic[axis] ? 2 : 1) - link->start[axis];
    seen.step[axis] = -link->step[axis];
    seen.hit = geometry_hit(scene->geometry, &image, link->body, seen.start, seen.step);
    assert_near(seen.hit.fraction, link->hit.fraction, 0);
    for (int i = 0; i < 3; i++) {
        assert_near(seen.hit.arm[i], (i == axis ? -1 : 1) * link->hit.arm[i], 0);
        assert_near(seen.hit.velocity[i], (i == axis ? -1 : 1) * link->hit.velocity[i], 0);
    }
}

static void answers_depend_on_the_point_alone(void **state)
{
    (void)state;
    struct scratch_file files[BODIES] = {0};
    int links = 0;
    for (uint64_t trial = 0; trial < SCENES; trial++) {
        uint64_t seed = trial * 977 + 1;
        const struct grid grid = random_grid(&seed, 6);
        struct body bodies[BODIES];
        for (int body = 0; body < BODIES; body++)
            bodies[body] = random_body(&seed, &grid, &files[body]);
        bodies[0].invert = trial % 5 == 0;
        struct scene scene;
        scene_try(&scene, grid, bodies, BODIES, 0); /* a body may well be hidden */
        assert_non_null(scene.geometry);
        for (int region = 0; region < 4; region++)
            check_region(&scene, &seed);
        links += scene_links(&scene, check_mirrored_link, &scene);
        scene_free(&scene);
    }
    assert_true(links > 10000);
}

/* A flood from one cell, which notes how many periods along the flow it has gone at each. */
struct flood {
    const struct scene *scene;
    int axis, count, ends;
    int queue[MOST_CELLS], periods[MOST_CELLS];
    bool seen[MOST_CELLS];
};

static void flood_neighbour(struct flood *flood, int from, int axis, int step)
{
    const struct grid *grid = &flood->scene->grid;
    const int stride = axis == 0 ? 1 : axis == 1 ? grid->cells[0] : grid->cells[0] * grid->cells[1];
    const int index = from / stride % grid->cells[axis], next = grid_wrap(grid, axis, index + step);
    if (next < 0 || next >= grid->cells[axis]) {
        flood->ends |= axis != flood->axis ? 0 : step < 0 ? 1 : 2;
        return;
    }
    const int to = from + (next - index) * stride;
    const int periods = flood->periods[from] + (axis == flood->axis && next != index + step) * step;
    if (flood->scene->cells[to])
        return;
    if (!flood->seen[to]) {
        flood->seen[to] = true;
        flood->periods[to] = periods;
        flood->queue[flood->count++] = to;
    } else if (flood->periods[to] != periods) {
        flood->ends = 3;
    }
}

static int count_connected(const struct scene *scene, int axis)
{
    struct flood flood = {.scene = scene, .axis = axis};
    int connected = 0;
    for (int cell = 0; cell < grid_cells(&scene->grid); cell++) {
        if (scene->cells[cell] || flood.seen[cell])
            continue;
        flood.seen[cell] = true;
        flood.queue[0] = cell;
        flood.count = 1;
        flood.ends = 0;
        for (int next = 0; next < flood.count; next++)
            for (int way = 0; way < 2 * scene->grid.dimensions; way++)
                flood_neighbour(&flood, flood.queue[next], way / 2, way % 2 ? 1 : -1);
        connected += flood.ends == 3 ? flood.count : 0;
    }
    return connected;
}

static void the_survey_connects_what_a_flood_does(void **state)
{
    (void)state;
    struct scratch_file file = {0};
    uint64_t seed = 5;
    int blocked = 0;
    for (int trial = 0; trial < 500; trial++) {
        struct grid grid = random_grid(&seed, 1);
        grid.cells[0] += grid_cells(&grid) == 1;
        const int axis = random_below(&seed, grid.dimensions);
        /* Near the share at which random pores stop connecting. */
        const struct body body =
            random_voxels(&seed, &grid, &file, grid.dimensions == 2 ? 0.4 : 0.66);
        struct scene scene;
        assert_int_equal(scene_try(&scene, grid, &body, 1, axis), STATUS_OK);
        const int connected = count_connected(&scene, axis);
        assert_near(scene.survey.connected_share * (double)scene.survey.fluid_cells, connected,
                    1e-9);
        assert_int_equal(scene_warns(&scene, "does not connect"), connected == 0);
        blocked += connected == 0;
        scene_free(&scene);
    }
    assert_in_range(blocked, 100, 400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_depend_on_the_point_alone),
        cmocka_unit_test(the_survey_connects_what_a_flood_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
