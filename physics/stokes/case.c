#include "physics/stokes/case.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "physics/geometry/mesh_file.h"
#include "support/case_settings.h"
#include "support/common.h"

enum { USUAL_POINTS = 2000 };

const char *const stokes_keys[] = {"fluid.viscosity",    "fluid.density",      "bodies.*.name",
                                   "bodies.*.shape",     "bodies.*.center",    "bodies.*.radius",
                                   "bodies.*.file",      "bodies.*.scale",     "bodies.*.rotate",
                                   "bodies.*.translate", "stokes.points",      "stokes.tube.radius",
                                   "stokes.tube.axis",   "stokes.tube.center", NULL};

/* Far beyond any real case, and near enough for cubes of lengths to be finite. */
static const struct range lengths = {1e-30, 1e30}, places = {-1e30, 1e30};

struct body_reader {
    orch_settings *settings;
    struct setting_path key;
    struct stokes_body *body;
    orch_warnings *warnings;
    orch_error *error;
};

static status require(const struct body_reader *reader, const char *name, const char *example)
{
    return setting_require(config_root(reader->settings->given),
                           key_below(reader->key.text, name).text, example, reader->error);
}

static status read_vector(const struct body_reader *reader, const char *name, double vector[3])
{
    return settings_read_numbers(reader->settings, key_below(reader->key.text, name).text, 3,
                                 places, vector, reader->error);
}

static status read_sphere(const struct body_reader *reader)
{
    static const char *const keys[] = {"name", "shape", "center", "radius", NULL};
    struct stokes_body *body = reader->body;
    TRY(settings_refuse_others(reader->settings, reader->key.text, keys, "a sphere",
                               reader->error));
    TRY(require(reader, "radius", "radius = 1.0;"));
    TRY(settings_read_number(reader->settings, key_below(reader->key.text, "radius").text, lengths,
                             &body->radius, reader->error));
    body->size = body->radius;
    body->area = 4 * M_PI * body->radius * body->radius;
    body->thickness = 2 * body->radius / 3;
    return read_vector(reader, "center", body->center);
}

/* Sets the centre to the solid's centroid, as a flow's body has it, or to a sheet's own. */
static void measure_mesh(struct stokes_body *body)
{
    const struct mesh *mesh = &body->mesh;
    const double *apex = mesh->vertices[0];
    double volume = 0, of_volume[3] = {0}, of_area[3] = {0}, normal[3];
    for (int triangle = 0; triangle < mesh->triangle_count; triangle++) {
        mesh_normal(mesh, triangle, normal);
        const double area = vector_length(normal) / 2,
                     cone = mesh_cone_volume(mesh, triangle, apex);
        body->area += area;
        volume += cone;
        for (int index = 0; index < 9; index++) {
            const double offset =
                mesh_corner(mesh, triangle, index / 3)[index % 3] - apex[index % 3];
            of_volume[index % 3] += cone * offset / 4;
            of_area[index % 3] += area * offset / 3;
        }
    }
    body->thickness = 2 * fabs(volume) / body->area;
    const bool is_solid = fabs(volume) > 1e-9 * pow(body->area, 1.5);
    for (int axis = 0; axis < 3; axis++)
        body->center[axis] =
            apex[axis] + (is_solid ? of_volume[axis] / volume : of_area[axis] / body->area);
    for (int vertex = 0; vertex < mesh->vertex_count; vertex++) {
        vector_subtract(mesh->vertices[vertex], body->center, normal);
        body->size = fmax(body->size, vector_length(normal));
    }
}

static status load_mesh(const struct body_reader *reader, const struct body *placed, uint64_t *hash)
{
    struct stokes_body *body = reader->body;
    struct mesh_file_facts facts;
    TRY(mesh_from_file(placed, &body->mesh, &facts, reader->warnings, reader->error));
    *hash = XXH3_64bits_withSeed(&facts.hash, sizeof facts.hash, *hash);
    measure_mesh(body);
    if (!(body->size >= lengths.lowest && body->size <= lengths.highest &&
          body->area > 1e-9 * body->size * body->size))
        return FAIL(reader->error, STATUS_BAD_INPUT,
                    "%s has next to no surface, or an absurd size. Check it, and `scale`",
                    placed->file);
    return tree_build(&body->mesh, &body->tree, reader->error);
}

static status read_mesh(const struct body_reader *reader, char **path, uint64_t *hash)
{
    static const char *const keys[] = {"name",  "shape",  "center",    "file",
                                       "scale", "rotate", "translate", NULL};
    orch_settings *settings = reader->settings;
    const struct setting_path file = key_below(reader->key.text, "file");
    struct body placed = BODY_INIT;
    TRY(settings_refuse_others(settings, reader->key.text, keys, "an STL mesh", reader->error));
    TRY(require(reader, "file", "file = \"part.stl\";"));
    TRY(settings_locate_file(settings, file.text, path, reader->error));
    TRY(settings_read_number(settings, key_below(reader->key.text, "scale").text, lengths,
                             &placed.scale, reader->error));
    TRY(read_vector(reader, "rotate", placed.rotate));
    TRY(read_vector(reader, "translate", placed.translate));
    placed.name = reader->body->name;
    placed.file = *path;
    const status loaded = load_mesh(reader, &placed, hash);
    if (loaded == STATUS_BAD_INPUT)
        setting_blame(config_root(settings->given), file.text, reader->error);
    TRY(loaded);
    return read_vector(reader, "center", reader->body->center);
}

static status read_body(struct stokes_case *stokes, const struct body_reader *reader)
{
    static const char *const shapes[] = {"sphere", "stl", NULL};
    static const char *const names[MOST_STOKES_BODIES] = {"body0", "body1", "body2", "body3",
                                                          "body4", "body5", "body6", "body7"};
    struct stokes_body *body = reader->body;
    const struct setting_path name = key_below(reader->key.text, "name");
    int shape = 0;
    body->name = names[body - stokes->bodies];
    TRY(orch_read_text(reader->settings, name.text, &body->name, reader->error));
    for (const struct stokes_body *earlier = stokes->bodies; earlier < body; earlier++)
        if (strcmp(earlier->name, body->name) == 0)
            return orch_refuse(reader->settings, name.text, reader->error,
                               "another body has this name; give each its own");
    TRY(require(reader, "shape", "shape = \"sphere\";"));
    TRY(orch_read_choice(reader->settings, key_below(reader->key.text, "shape").text, shapes,
                         &shape, reader->error));
    if (shape == 0)
        return read_sphere(reader);
    char *path = NULL;
    const status result = read_mesh(reader, &path, &stokes->files_hash);
    free(path);
    return result;
}

static status read_tube(struct tube *tube, orch_settings *settings, orch_error *error)
{
    static const char *const axes[] = {"x", "y", "z", NULL};
    if (!orch_count(settings, "stokes.tube"))
        return STATUS_OK;
    TRY(setting_require(config_root(settings->given), "stokes.tube.radius", "radius = 3.0;",
                        error));
    TRY(settings_read_number(settings, "stokes.tube.radius", lengths, &tube->radius, error));
    TRY(orch_read_choice(settings, "stokes.tube.axis", axes, &tube->axis, error));
    return settings_read_numbers(settings, "stokes.tube.center", 3, places, tube->center, error);
}

/* The viscosity is kinematic, as in a flow's case. */
static status read_fluid(struct stokes_case *stokes, orch_settings *settings,
                         orch_warnings *warnings, orch_error *error)
{
    double density = 1;
    TRY(setting_require(config_root(settings->given), "fluid.viscosity", "viscosity = 1.0;",
                        error));
    TRY(settings_read_number(settings, "fluid.viscosity", lengths, &stokes->viscosity, error));
    TRY(settings_read_number(settings, "fluid.density", lengths, &density, error));
    if (!orch_count(settings, "fluid.density"))
        orch_warn(warnings, "fluid.density is not given, so the resistance is for a density of 1. "
                            "fluid.viscosity is kinematic, and the two are multiplied.");
    stokes->viscosity *= density;
    return STATUS_OK;
}

status stokes_case_read(orch_settings *settings, orch_warnings *warnings, void **config,
                        orch_error *error)
{
    struct stokes_case *stokes = *config = calloc(1, sizeof *stokes);
    if (!stokes)
        return OUT_OF_MEMORY(error);
    const struct setting *root = config_root(settings->given), *bodies = NULL;
    TRY(read_fluid(stokes, settings, warnings, error));
    TRY(setting_require(root, "bodies", "bodies = ({ shape = \"sphere\"; radius = 1.0; });",
                        error));
    TRY(setting_list(root, "bodies", 1, MOST_STOKES_BODIES, &bodies, error));
    while (stokes->body_count < setting_count(bodies)) {
        const int index = stokes->body_count++;
        TRY(read_body(stokes, &(struct body_reader){settings, key_entry("bodies", index),
                                                    &stokes->bodies[index], warnings, error}));
    }
    int64_t points = USUAL_POINTS;
    TRY(orch_read_integer(settings, "stokes.points",
                          (int64_t)FEWEST_BODY_POINTS * stokes->body_count, MOST_STOKES_POINTS,
                          &points, error));
    TRY(read_tube(&stokes->tube, settings, error));
    stokes->body_points = (int)points;
    stokes->tube_coarseness = fmin(sqrt((double)USUAL_POINTS / stokes->body_points), 1.25);
    return stokes_lay_out(stokes, settings, error);
}

status stokes_case_resolve_files(void *config, orch_settings *settings,
                                 const orch_schedule *schedule, orch_warnings *warnings,
                                 orch_error *error)
{
    (void)schedule, (void)warnings;
    for (int index = 0; index < ((const struct stokes_case *)config)->body_count; index++)
        TRY(settings_resolve_file(settings, key_below(key_entry("bodies", index).text, "file").text,
                                  error));
    return STATUS_OK;
}

status stokes_case_coarsen(const void *config, orch_settings *settings, double duration,
                           double *ratio, orch_warnings *warnings, void **coarse, orch_error *error)
{
    (void)duration, (void)warnings;
    const struct stokes_case *fine = config;
    const int points = (int)lround(fine->body_points / (*ratio * *ratio));
    if (points < FEWEST_BODY_POINTS * fine->body_count)
        return FAIL(error, STATUS_BAD_INPUT, "the case has too few points");
    struct stokes_case *stokes = *coarse = malloc(sizeof *stokes);
    if (!stokes)
        return OUT_OF_MEMORY(error);
    *ratio = sqrt((double)fine->body_points / points);
    *stokes = *fine;
    stokes->borrows_meshes = true;
    stokes->blobs = NULL;
    stokes->factor = NULL;
    stokes->body_points = points;
    stokes->tube_coarseness *= *ratio;
    return stokes_lay_out(stokes, settings, error);
}

void stokes_case_free(void *config)
{
    struct stokes_case *stokes = config;
    for (int index = 0; index < stokes->body_count && !stokes->borrows_meshes; index++) {
        tree_free(&stokes->bodies[index].tree);
        mesh_free(&stokes->bodies[index].mesh);
    }
    if (stokes->factor) {
        cholesky_close(&stokes->factor->cholesky);
        pthread_mutex_destroy(&stokes->factor->lock);
    }
    free(stokes->factor);
    free(stokes->blobs);
    free(stokes);
}
