/* Grids, bodies, meshes and files for the geometry's tests. Failures end the test. */
#ifndef TESTS_PHYSICS_GEOMETRY_SCENE_H
#define TESTS_PHYSICS_GEOMETRY_SCENE_H

#include "physics/geometry/stl.h"
#include "physics/geometry/survey.h"
#include "tests/testing.h"

/* Of cells of size 1 from the origin, so that the case's coordinates are the grid's. An `nz` of 0
 * makes it 2-D. `periodic` names axes, as in "xz". */
struct grid unit_grid(int nx, int ny, int nz, const char *periodic);

struct body sphere_body(double x, double y, double z, double radius);
struct body box_body(double x0, double y0, double z0, double x1, double y1, double z1);
struct body file_body(enum body_shape shape, const char *path);

/* A file in memory, which lasts until the process ends or `path` is used for another. */
struct scratch_file {
    char path[32];
    int descriptor;
};
const char *scratch_write(struct scratch_file *file, const void *bytes, size_t size);

/* Meshes grow in a struct stl that starts as zeros. All are wound outward. */
void add_triangle(struct stl *stl, const double a[3], const double b[3], const double c[3]);
void add_cuboid(struct stl *stl, const double lower[3], const double upper[3]);
void add_ball(struct stl *stl, const double center[3], double radius, int rings);
void add_tube(struct stl *stl, double radius, double z0, double z1,
              int sides); /* about x = y = 0 */
void turn_triangles(struct stl *stl, int first, int end);
void remove_triangle(struct stl *stl, int triangle);

/* The caller frees the bytes. */
uint8_t *binary_stl(const struct stl *stl, size_t *size);
struct text ascii_stl(const struct stl *stl);

/* Writes the mesh as binary, frees it and leaves it empty. */
struct body mesh_body(struct scratch_file *file, struct stl *stl);

/* Bodies on a grid, surveyed and classified. Unnamed ones are called "a", "b", ... */
struct scene {
    struct grid grid;
    struct geometry *geometry;
    struct survey survey;
    orch_warnings warnings;
    struct body_blame blame;
    orch_error error;
    uint8_t *cells;
};

status scene_try(struct scene *scene, struct grid grid, const struct body *bodies, int count,
                 int flow_axis);
void scene_make(struct scene *scene, struct grid grid, const struct body *bodies, int count);
void scene_free(struct scene *scene);

int scene_cell(const struct scene *scene, int x, int y, int z);
bool scene_warns(struct scene *scene, const char *part);

/* Expects STATUS_BAD_INPUT that blames the last body, with that key and part of a message. */
void assert_refused(struct grid grid, const struct body *bodies, int count, const char *key,
                    const char *part);

/* Calls back for each link from a fluid cell's centre to a solid one's, of the 26 or 8 that a cell
 * has, and returns how many there were. */
struct wall_link {
    int body, step[3];
    double start[3], point[3]; /* the point is where the wall was met */
    struct wall_hit hit;
};
int scene_links(const struct scene *scene, void (*visit)(const struct wall_link *, void *context),
                void *context);

/* Uniform in [low, high), from a seed that it advances. */
double random_between(uint64_t *seed, double low, double high);

#endif
