#include "physics/flow/record/field_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "physics/flow/record/file_names.h"
#include "physics/flow/record/pieces.h"
#include "physics/flow/solver/mover.h"
#include "physics/flow/solver/statics.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"
#include "support/files.h"
#include "support/numbers.h"
#include "support/output/hdf5_file.h"

#define NAME_OF_STEP FOLDER_FIELDS "/step-%09" PRId64 ".vtkhdf"
#define INDEX_END "\n]}\n"

struct field_file {
    const struct problem *problem;
    struct hdf5_file *hdf5;
    struct hdf5_array velocity, pressure, scalar, solid;
    int64_t step;
    bool is_mean;
    orch_tier precision; /* f32 or f64 */
    void *scratch;       /* a piece's velocity */
};

static struct file_path path_of_step(const char *folder, int64_t step)
{
    char name[64];
    snprintf(name, sizeof name, NAME_OF_STEP, step);
    return path_in(folder, name);
}

/* The image's points are the centres of the cells. Before 9.3, VTK crashes on an image that is flat
 * along y or z, so a single layer of cells is written twice, once on each of its faces. */
static int copies(const struct grid *grid, int axis)
{
    return axis > 0 && grid->cells[axis] == 1 ? 2 : 1;
}

static int64_t points(const struct grid *grid, int axis)
{
    return grid->cells[axis] * copies(grid, axis);
}

static void describe_image(struct hdf5_file *hdf5, const struct grid *grid)
{
    int64_t extent[6] = {0};
    double origin[3], spacing[3];
    for (int axis = 0; axis < 3; axis++) {
        const bool real = axis < grid->dimensions;
        const double centre = real ? grid->origin[axis] + 0.5 * grid->spacing[axis] : 0;
        extent[2 * axis + 1] = points(grid, axis) - 1;
        spacing[axis] = grid->spacing[real ? axis : 0];
        origin[axis] = centre - 0.5 * (copies(grid, axis) - 1) * spacing[axis];
    }
    hdf5_add_group(hdf5, "/VTKHDF");
    hdf5_set_numbers(hdf5, "/VTKHDF", "Version", HDF5_INT64, 2, (int64_t[]){1, 0});
    hdf5_set_text(hdf5, "/VTKHDF", "Type", "ImageData");
    hdf5_set_numbers(hdf5, "/VTKHDF", "WholeExtent", HDF5_INT64, 6, extent);
    hdf5_set_numbers(hdf5, "/VTKHDF", "Origin", HDF5_DOUBLE, 3, origin);
    hdf5_set_numbers(hdf5, "/VTKHDF", "Spacing", HDF5_DOUBLE, 3, spacing);
    hdf5_set_numbers(hdf5, "/VTKHDF", "Direction", HDF5_DOUBLE, 9,
                     (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1});
}

static void add_arrays(struct field_file *file, int64_t step)
{
    struct hdf5_file *hdf5 = file->hdf5;
    const struct grid *grid = &file->problem->grid;
    const int64_t shape[] = {points(grid, 2), points(grid, 1), points(grid, 0), 3};
    const enum hdf5_type real = file->precision == TIER_F32 ? HDF5_FLOAT : HDF5_DOUBLE;
    hdf5_add_group(hdf5, "/VTKHDF/PointData");
    hdf5_set_text(hdf5, "/VTKHDF/PointData", "Vectors", "velocity");
    hdf5_set_text(hdf5, "/VTKHDF/PointData", "Scalars", "pressure");
    file->velocity = hdf5_add_array(hdf5, "/VTKHDF/PointData/velocity", real, 4, shape);
    file->pressure = hdf5_add_array(hdf5, "/VTKHDF/PointData/pressure", real, 3, shape);
    if (has_scalar(file->problem))
        file->scalar = hdf5_add_array(hdf5, "/VTKHDF/PointData/scalar", real, 3, shape);
    file->solid = hdf5_add_array(hdf5, "/VTKHDF/PointData/solid", HDF5_BYTE, 3, shape);

    /* Attributes, since VTK 9.1 refuses an image that has field data. */
    const double time = (double)step * file->problem->discrete.dt;
    hdf5_set_numbers(hdf5, "/", "time", HDF5_DOUBLE, 1, &time);
    hdf5_set_numbers(hdf5, "/", "step", HDF5_INT64, 1, &step);
}

double field_file_memory_bytes(const struct grid *grid)
{
    return (double)(piece_capacity(grid) * 3 * sizeof(double));
}

static status begin(const char *path, const struct problem *problem, int64_t step, orch_tier tier,
                    struct field_file **begun, orch_error *error)
{
    struct field_file *file = *begun = calloc(1, sizeof *file);
    if (!file || !(file->scratch = malloc((size_t)field_file_memory_bytes(&problem->grid))))
        return OUT_OF_MEMORY(error);
    file->problem = problem;
    file->precision = tier_bytes(tier) <= sizeof(float) ? TIER_F32 : TIER_F64;
    file->step = step;
    TRY(hdf5_create(path, &file->hdf5, error));
    describe_image(file->hdf5, &problem->grid);
    add_arrays(file, step);
    return hdf5_check(file->hdf5, error);
}

status field_file_begin(const char *folder, const struct problem *problem, int64_t step,
                        orch_tier tier, struct field_file **begun, orch_error *error)
{
    *begun = NULL;
    TRY(folder_make(path_in(folder, FOLDER_FIELDS).text, error));
    return begin(path_of_step(folder, step).text, problem, step, tier, begun, error);
}

status field_file_begin_mean(const char *folder, const struct problem *problem, int64_t step,
                             struct field_file **begun, orch_error *error)
{
    TRY(begin(path_in(folder, FILE_MEAN_FIELDS).text, problem, step, TIER_F64, begun, error));
    (*begun)->is_mean = true;
    return STATUS_OK;
}

static void write_scratch(struct field_file *file, struct hdf5_array array,
                          const orch_region *piece, size_t point_bytes)
{
    const struct grid *grid = &file->problem->grid;
    const size_t row_bytes = point_bytes * (size_t)grid->cells[0];
    const size_t plane_bytes = row_bytes * (size_t)piece->size[1];
    for (int z = 0; z < piece->size[2] * copies(grid, 2); z++)
        for (int y = 0; y < copies(grid, 1); y++) {
            const int64_t row = (piece->lower[2] + z) * points(grid, 1) + piece->lower[1] + y;
            const char *plane = (char *)file->scratch + (size_t)(z % piece->size[2]) * plane_bytes;
            hdf5_write(file->hdf5, array, (uint64_t)row * row_bytes, plane, plane_bytes);
        }
}

static void write_velocity(struct field_file *file, const orch_region *piece, const double *values)
{
    const double unit = file->problem->discrete.velocity_unit;
    size_t index = 0;
    for (int64_t row = 0; row < region_rows(piece); row++)
        for (int x = 0; x < piece->size[0]; x++)
            for (int axis = 0; axis < 3; axis++)
                tier_set(file->precision, file->scratch, index++,
                         unit * flow_value(values, piece, shown_fields(file->problem), row, x,
                                           FIELD_UX + axis));
    write_scratch(file, file->velocity, piece, 3 * tier_bytes(file->precision));
}

static void write_pressure(struct field_file *file, const orch_region *piece, const double *values,
                           const uint8_t *solid)
{
    int index = 0, cell[3];
    for (int64_t row = 0; row < region_rows(piece); row++) {
        piece_cell(piece, index, cell);
        for (int x = 0; x < piece->size[0]; x++, cell[0]++, index++) {
            const double value =
                flow_value(values, piece, shown_fields(file->problem), row, x, FIELD_PRESSURE);
            tier_set(file->precision, file->scratch, (size_t)index,
                     solid[index] ? 0 : whole_pressure(file->problem, cell, value));
        }
    }
    write_scratch(file, file->pressure, piece, tier_bytes(file->precision));
}

static void write_scalar(struct field_file *file, const orch_region *piece, const double *values,
                         const uint8_t *solid)
{
    const struct problem *problem = file->problem;
    size_t index = 0;
    for (int64_t row = 0; row < region_rows(piece); row++)
        for (int x = 0; x < piece->size[0]; x++, index++)
            tier_set(file->precision, file->scratch, index,
                     solid[index] ? 0
                                  : problem->scalar.reference + flow_value(values, piece,
                                                                           shown_fields(problem),
                                                                           row, x, FIELD_SCALAR));
    write_scratch(file, file->scalar, piece, tier_bytes(file->precision));
}

status field_file_add(struct field_file *file, const orch_region *piece, const double *values,
                      orch_error *error)
{
    const struct problem *problem = file->problem;
    write_velocity(file, piece, values);

    const size_t cells = (size_t)region_cells(piece);
    uint8_t *flags = file->scratch, *solid = flags + cells * sizeof(double); /* past the pressure */
    TRY(geometry_classify(problem->geometry, &problem->grid, piece, NO_AXIS, solid, error));
    if (!file->is_mean)
        movers_classify(problem, file->step, piece, solid);
    write_pressure(file, piece, values, solid);
    if (has_scalar(problem))
        write_scalar(file, piece, values, solid);
    for (size_t cell = 0; cell < cells; cell++)
        flags[cell] = solid[cell] != 0;
    write_scratch(file, file->solid, piece, 1);
    return hdf5_check(file->hdf5, error);
}

status field_file_commit(struct field_file *file, orch_error *error)
{
    /* Whoever clears out the fields while the run goes on does not mean to end it. */
    const status result = hdf5_commit(file->hdf5, false, error);
    return hdf5_was_removed(file->hdf5) ? STATUS_OK : result;
}

void field_file_free(struct field_file *file)
{
    if (!file)
        return;
    hdf5_close(file->hdf5);
    free(file->scratch);
    free(file);
}

bool field_file_exists(const char *folder, int64_t step)
{
    return access(path_of_step(folder, step).text, F_OK) == 0;
}

/* The step in a name of the form step-DIGITS and this ending; otherwise -1. */
static int64_t step_in_name(const char *name, const char *ending)
{
    if (strncmp(name, "step-", 5) != 0)
        return -1;
    const size_t digits = strspn(name + 5, "0123456789");
    return digits >= 9 && strcmp(name + 5 + digits, ending) == 0 ? strtoll(name + 5, NULL, 10) : -1;
}

status field_files_remove_after(const char *folder, int64_t step, orch_error *error)
{
    const struct file_path path = path_in(folder, FOLDER_FIELDS);
    DIR *fields = opendir(path.text);
    if (!fields)
        return STATUS_OK;
    status result = STATUS_OK;
    for (const struct dirent *entry; result == STATUS_OK && (entry = readdir(fields));) {
        const char *name = entry->d_name;
        if ((step_in_name(name, ".vtkhdf") > step || step_in_name(name, ".vtkhdf.part") >= 0) &&
            unlinkat(dirfd(fields), name, 0) != 0)
            result = FAIL(error, STATUS_SYSTEM_FAILED, "cannot remove %s/%s: %s", path.text, name,
                          strerror(errno));
    }
    closedir(fields);
    rmdir(path.text);
    return result;
}

static int is_finished(const struct dirent *entry)
{
    return step_in_name(entry->d_name, ".vtkhdf") >= 0;
}

static int by_step(const struct dirent **left, const struct dirent **right)
{
    const int64_t first = step_in_name((*left)->d_name, ".vtkhdf");
    const int64_t second = step_in_name((*right)->d_name, ".vtkhdf");
    return (first > second) - (first < second);
}

static const char *const index_names[] = {FILE_FIELD_SERIES, FILE_OLDER_FIELD_SERIES};

static void add_entry(struct text *index, bool first, int64_t step, double dt)
{
    text_add(index, "%s\n  {\"name\": \"" NAME_OF_STEP "\", \"time\": %s}", first ? "" : ",", step,
             format_exact(dt * (double)step).text);
}

status field_files_index(const char *folder, double dt, orch_error *error)
{
    struct dirent **entries = NULL;
    const int count = scandir(path_in(folder, FOLDER_FIELDS).text, &entries, is_finished, by_step);
    struct text index = {.truncated = count < 0 && errno == ENOMEM};
    text_add(&index, "{\"file-series-version\": \"1.0\", \"files\": [");
    for (int i = 0; i < count; i++) {
        add_entry(&index, i == 0, step_in_name(entries[i]->d_name, ".vtkhdf"), dt);
        free(entries[i]);
    }
    free(entries);
    text_add(&index, INDEX_END);

    status result = index.truncated ? OUT_OF_MEMORY(error) : STATUS_OK;
    for (int i = 0; i < COUNT_OF(index_names) && result == STATUS_OK; i++) {
        const struct file_path path = path_in(folder, index_names[i]);
        if (count > 0)
            result = file_replace(path.text, index.characters, index.length, error);
        else
            unlink(path.text);
    }
    text_free(&index);
    return result;
}

/* Writes over the index's end, and restores that if the disk is full. */
static bool append(const char *path, const struct text *ending)
{
    const ssize_t length = sizeof INDEX_END - 1;
    char found[sizeof INDEX_END] = "";
    const int file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (file < 0)
        return false;
    const off_t at = lseek(file, -length, SEEK_END);
    bool done = pread(file, found, (size_t)length, at) == length && strcmp(found, INDEX_END) == 0;
    if (done && pwrite(file, ending->characters, ending->length, at) != (ssize_t)ending->length) {
        done = false;
        if (ftruncate(file, at + length) != 0 || pwrite(file, found, (size_t)length, at) != length)
            unlink(path);
    }
    return close(file) == 0 && done;
}

status field_files_extend_index(const char *folder, int64_t step, double dt, orch_error *error)
{
    struct text ending = {0};
    add_entry(&ending, false, step, dt);
    text_add(&ending, INDEX_END);
    bool done = !ending.truncated && field_file_exists(folder, step);
    for (int i = 0; done && i < COUNT_OF(index_names); i++)
        done = append(path_in(folder, index_names[i]).text, &ending);
    text_free(&ending);
    return done ? STATUS_OK : field_files_index(folder, dt, error);
}
