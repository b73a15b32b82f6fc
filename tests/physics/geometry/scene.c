#include "tests/physics/geometry/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct grid unit_grid(int nx, int ny, int nz, const char *periodic)
{
    struct grid grid = {.dimensions = nz ? 3 : 2,
                        .cells = {nx, ny, nz ? nz : 1},
                        .origin = {0, 0, nz ? 0 : -0.5},
                        .spacing = {1, 1, 1},
                        .periodic = {false, false, !nz},
                        .mirror_axis = NO_AXIS};
    for (; *periodic; periodic++)
        grid.periodic[*periodic - 'x'] = true;
    return grid;
}

struct body sphere_body(double x, double y, double z, double radius)
{
    return (struct body){.shape = SHAPE_SPHERE,
                         .has_center = true,
                         .center = {x, y, z},
                         .radius = radius,
                         .axis = 2};
}

struct body box_body(double x0, double y0, double z0, double x1, double y1, double z1)
{
    return (struct body){.shape = SHAPE_BOX, .min = {x0, y0, z0}, .max = {x1, y1, z1}};
}

struct body file_body(enum body_shape shape, const char *path)
{
    struct body body = BODY_INIT;
    body.shape = shape;
    body.file = path;
    return body;
}

const char *scratch_write(struct scratch_file *file, const void *bytes, size_t size)
{
    if (!file->path[0]) {
        file->descriptor = memfd_create("scratch", MFD_CLOEXEC);
        snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
    }
    assert_int_equal(ftruncate(file->descriptor, 0), 0);
    assert_int_equal(pwrite(file->descriptor, bytes, size, 0), size);
    return file->path;
}

void add_triangle(struct stl *stl, const double a[3], const double b[3], const double c[3])
{
    enum { GROWTH = 4096 };
    if (stl->count % GROWTH == 0) {
        void *corners =
            realloc(stl->corners, 3 * (size_t)(stl->count + GROWTH) * sizeof(double[3]));
        if (!corners)
            abort();
        stl->corners = corners;
    }
    const double *corners[] = {a, b, c};
    for (int i = 0; i < 3; i++)
        memcpy(stl->corners[3 * stl->count + i], corners[i], sizeof(double[3]));
    stl->count++;
}

static void add_quadrilateral(struct stl *stl, double corners[4][3])
{
    add_triangle(stl, corners[0], corners[1], corners[2]);
    add_triangle(stl, corners[0], corners[2], corners[3]);
}

void add_cuboid(struct stl *stl, const double lower[3], const double upper[3])
{
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2, first = (axis + 2 - face % 2) % 3, second = 3 - axis - first;
        double corners[4][3];
        for (int i = 0; i < 4; i++) {
            corners[i][axis] = (face % 2 ? upper : lower)[axis];
            corners[i][first] = (i == 1 || i == 2 ? upper : lower)[first];
            corners[i][second] = (i >= 2 ? upper : lower)[second];
        }
        add_quadrilateral(stl, corners);
    }
}

void add_ball(struct stl *stl, const double center[3], double radius, int rings)
{
    for (int patch = 0; patch < 2 * rings * rings; patch++) {
        double corners[4][3];
        for (int i = 0; i < 4; i++) {
            const int ring = patch % rings + (i == 1 || i == 2), sector = patch / rings + (i >= 2);
            const double polar = M_PI * ring / rings, around = M_PI * sector / rings;
            corners[i][0] = center[0] + radius * sin(polar) * cos(around);
            corners[i][1] = center[1] + radius * sin(polar) * sin(around);
            corners[i][2] = center[2] + radius * cos(polar);
        }
        add_quadrilateral(stl, corners);
    }
}

void add_tube(struct stl *stl, double radius, double z0, double z1, int sides)
{
    for (int side = 0; side < sides; side++) {
        double corners[4][3];
        for (int i = 0; i < 4; i++) {
            const double around = 2 * M_PI * (side + (i == 1 || i == 2)) / sides;
            corners[i][0] = radius * cos(around);
            corners[i][1] = radius * sin(around);
            corners[i][2] = i >= 2 ? z1 : z0;
        }
        add_quadrilateral(stl, corners);
        add_triangle(stl, (double[]){0, 0, z0}, corners[1], corners[0]);
        add_triangle(stl, (double[]){0, 0, z1}, corners[3], corners[2]);
    }
}

void turn_triangles(struct stl *stl, int first, int end)
{
    for (int triangle = first; triangle < end; triangle++) {
        double kept[3];
        memcpy(kept, stl->corners[3 * triangle], sizeof kept);
        memcpy(stl->corners[3 * triangle], stl->corners[3 * triangle + 1], sizeof kept);
        memcpy(stl->corners[3 * triangle + 1], kept, sizeof kept);
    }
}

void remove_triangle(struct stl *stl, int triangle)
{
    stl->count--;
    memmove(stl->corners[3 * triangle], stl->corners[3 * stl->count], sizeof(double[9]));
}

uint8_t *binary_stl(const struct stl *stl, size_t *size)
{
    *size = 84 + 50 * (size_t)stl->count;
    uint8_t *bytes = calloc(*size, 1);
    memcpy(bytes + 80, &stl->count, 4);
    for (size_t i = 0; i < 9 * (size_t)stl->count; i++)
        memcpy(bytes + 84 + i / 9 * 50 + 12 + i % 9 * 4,
               &(float){(float)stl->corners[i / 3][i % 3]}, 4);
    return bytes;
}

struct text ascii_stl(const struct stl *stl)
{
    struct text text = {0};
    text_add(&text, "solid a part\n");
    for (int corner = 0; corner < 3 * stl->count; corner++) {
        const double *at = stl->corners[corner];
        text_add(&text, "%s   vertex %.17g %.17g %.17g\n%s",
                 corner % 3 == 0 ? " facet normal 0 0 0\n  outer loop\n" : "", at[0], at[1], at[2],
                 corner % 3 == 2 ? "  endloop\n endfacet\n" : "");
    }
    text_add(&text, "endsolid a part\n");
    return text;
}

struct body mesh_body(struct scratch_file *file, struct stl *stl)
{
    size_t size = 0;
    uint8_t *bytes = binary_stl(stl, &size);
    const struct body body = file_body(SHAPE_STL, scratch_write(file, bytes, size));
    free(bytes);
    free(stl->corners);
    *stl = (struct stl){0};
    return body;
}

status scene_try(struct scene *scene, struct grid grid, const struct body *bodies, int count,
                 int flow_axis)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    struct body named[4];
    for (int i = 0; i < count; i++) {
        named[i] = bodies[i];
        named[i].name = bodies[i].name ? bodies[i].name : names[i];
    }
    *scene = (struct scene){.grid = grid, .warnings = WARNINGS_INIT};
    scene->cells = malloc((size_t)grid_cells(&grid));
    TRY(geometry_create(named, count, &grid, &scene->geometry, &scene->blame, &scene->warnings,
                        &scene->error));
    const orch_region all = grid_region(&grid);
    TRY(geometry_classify(scene->geometry, &grid, &all, NO_AXIS, scene->cells, &scene->error));
    return survey_geometry(scene->geometry, &grid, flow_axis, &scene->survey, &scene->blame,
                           &scene->warnings, &scene->error);
}

void scene_make(struct scene *scene, struct grid grid, const struct body *bodies, int count)
{
    if (scene_try(scene, grid, bodies, count, 0) != STATUS_OK)
        fail_msg("%s", scene->error.message);
}

void scene_free(struct scene *scene)
{
    geometry_free(scene->geometry);
    warnings_free(&scene->warnings);
    free(scene->cells);
}

int scene_cell(const struct scene *scene, int x, int y, int z)
{
    const struct grid *grid = &scene->grid;
    const int at[3] = {grid_wrap(grid, 0, x), grid_wrap(grid, 1, y), grid_wrap(grid, 2, z)};
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] < 0 || at[axis] >= grid->cells[axis])
            return 0;
    return scene->cells[((int64_t)at[2] * grid->cells[1] + at[1]) * grid->cells[0] + at[0]];
}

bool scene_warns(struct scene *scene, const char *part)
{
    for (int i = 0; warnings_get(&scene->warnings, i); i++)
        if (strstr(warnings_get(&scene->warnings, i), part))
            return true;
    return false;
}

void assert_refused(struct grid grid, const struct body *bodies, int count, const char *key,
                    const char *part)
{
    struct scene scene;
    assert_int_equal(scene_try(&scene, grid, bodies, count, 0), STATUS_BAD_INPUT);
    assert_contains(scene.error.message, part);
    assert_int_equal(scene.blame.body, count - 1);
    assert_string_equal(scene.blame.key ? scene.blame.key : "", key);
    scene_free(&scene);
}

int scene_links(const struct scene *scene, void (*visit)(const struct wall_link *, void *context),
                void *context)
{
    const int *size = scene->grid.cells;
    int count = 0;
    for (int cell = 0; cell < grid_cells(&scene->grid); cell++) {
        const int at[3] = {cell % size[0], cell / size[0] % size[1], cell / size[0] / size[1]};
        for (int way = 0; way < 27 && !scene->cells[cell]; way++) {
            struct wall_link link = {.step = {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1},
                                     .start = {at[0] + 0.5, at[1] + 0.5, at[2] + 0.5}};
            link.body = scene_cell(scene, at[0] + link.step[0], at[1] + link.step[1],
                                   at[2] + link.step[2]) -
                        1;
            if (link.body < 0 || (scene->grid.dimensions == 2 && link.step[2]))
                continue;
            link.hit =
                geometry_hit(scene->geometry, &scene->grid, link.body, link.start, link.step);
            assert_true(link.hit.fraction > 0 && link.hit.fraction <= 1);
            for (int axis = 0; axis < 3; axis++)
                link.point[axis] = link.start[axis] + link.hit.fraction * link.step[axis];
            visit(&link, context);
            count++;
        }
    }
    return count;
}

double random_between(uint64_t *seed, double low, double high)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * ldexp((double)(*seed >> 11), -53);
}
