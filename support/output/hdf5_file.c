#include "support/output/hdf5_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/common.h"
#include "support/files.h"
#include "support/output/seal.h"
#include "support/text.h"

struct hdf5_file {
    char *path;
    struct text unfinished; /* the name being written to; empty when reading */
    struct disk_file disk;
    struct bytes arrays; /* a struct hdf5_array for each that was added and is not empty */
    hid_t id, driver;
    bool writing, refused; /* the latter: by HDF5, where the disk did not fail */
};

/* HDF5 has global state, and most builds of it are not thread-safe. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* The host program's own handler of HDF5 errors, which is set aside during our calls. */
struct handler {
    H5E_auto2_t function;
    void *context;
};

static struct handler enter_library(void)
{
    struct handler handler = {0};
    pthread_mutex_lock(&library_lock);
    H5Eget_auto2(H5E_DEFAULT, &handler.function, &handler.context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return handler;
}

static void leave_library(struct hdf5_file *file, bool succeeded, struct handler handler)
{
    file->refused |= !succeeded;
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, handler.function, handler.context);
    pthread_mutex_unlock(&library_lock);
}

static bool has_failed(const struct hdf5_file *file)
{
    return file->refused || file->disk.failure;
}

status hdf5_check(const struct hdf5_file *file, orch_error *error)
{
    if (!has_failed(file))
        return STATUS_OK;
    const int cause = file->disk.failure;
    if (file->writing)
        return FAIL(error, STATUS_SYSTEM_FAILED, "cannot write %s: %s", file->path,
                    cause ? strerror(cause) : "HDF5 refused it");
    if (cause)
        return FAIL(error, STATUS_BAD_INPUT, "cannot read %s: %s", file->path, strerror(cause));
    return FAIL(error, STATUS_BAD_INPUT,
                "%s is corrupt: it is cut short, its structure is damaged, or another program "
                "wrote it",
                file->path);
}

/* Without time stamps, equal contents make equal files. */
static hid_t creation_list(hid_t kind)
{
    const hid_t list = H5Pcreate(kind);
    H5Pset_obj_track_times(list, false);
    return list;
}

static status start(const char *path, bool writing, struct hdf5_file **started, orch_error *error)
{
    struct hdf5_file *file = *started = calloc(1, sizeof *file);
    if (!file)
        return OUT_OF_MEMORY(error);
    *file = (struct hdf5_file){
        .path = strdup(path), .disk.descriptor = -1, .id = -1, .driver = -1, .writing = writing};
    if (writing)
        text_add(&file->unfinished, "%s.part", path);
    if (!file->path || file->unfinished.truncated)
        return OUT_OF_MEMORY(error);
    file->disk.descriptor =
        writing ? open(text_string(&file->unfinished), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
                : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->disk.descriptor < 0)
        file->disk.failure = errno;
    else if (!writing)
        file->refused = !seal_is_intact(&file->disk);
    TRY(hdf5_check(file, error));
    const struct handler handler = enter_library();
    const hid_t access = hdf5_access_list(&file->disk, &file->driver);
    const hid_t creation = creation_list(H5P_FILE_CREATE);
    file->id = writing ? H5Fcreate(path, H5F_ACC_TRUNC, creation, access)
                       : H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(creation);
    H5Pclose(access);
    leave_library(file, file->id >= 0, handler);
    return hdf5_check(file, error);
}

status hdf5_create(const char *path, struct hdf5_file **file, orch_error *error)
{
    return start(path, true, file, error);
}

status hdf5_open(const char *path, struct hdf5_file **file, orch_error *error)
{
    return start(path, false, file, error);
}

static void finish(struct hdf5_file *file, bool sealed)
{
    const struct handler handler = enter_library();
    const bool closed = file->id < 0 || H5Fclose(file->id) >= 0;
    if (file->driver >= 0)
        H5FDunregister(file->driver);
    leave_library(file, closed, handler);
    if (sealed)
        seal_add(&file->disk, &file->arrays);
    if (file->disk.descriptor >= 0 && close(file->disk.descriptor) != 0 && !file->disk.failure)
        file->disk.failure = errno;
    file->id = file->driver = file->disk.descriptor = -1;
}

status hdf5_commit(struct hdf5_file *file, bool sealed, orch_error *error)
{
    finish(file, sealed);
    TRY(hdf5_check(file, error));
    const status result = file_commit(text_string(&file->unfinished), file->path, error);
    file->disk.failure = result == STATUS_OK ? 0 : errno;
    text_free(&file->unfinished);
    return result;
}

bool hdf5_was_removed(const struct hdf5_file *file)
{
    return file->disk.failure == ENOENT;
}

void hdf5_close(struct hdf5_file *file)
{
    if (!file)
        return;
    finish(file, false);
    bytes_free(&file->arrays);
    if (file->unfinished.length > 0)
        unlink(text_string(&file->unfinished));
    text_free(&file->unfinished);
    free(file->path);
    free(file);
}

static hid_t native(enum hdf5_type type)
{
    const hid_t types[] = {[HDF5_BYTE] = H5T_NATIVE_UINT8,
                           [HDF5_INT64] = H5T_NATIVE_INT64,
                           [HDF5_UINT64] = H5T_NATIVE_UINT64,
                           [HDF5_FLOAT] = H5T_NATIVE_FLOAT,
                           [HDF5_DOUBLE] = H5T_NATIVE_DOUBLE};
    return types[type];
}

void hdf5_add_group(struct hdf5_file *file, const char *path)
{
    if (has_failed(file))
        return;
    const struct handler handler = enter_library();
    const hid_t creation = creation_list(H5P_GROUP_CREATE);
    const hid_t group = H5Gcreate2(file->id, path, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Pclose(creation);
    leave_library(file, H5Gclose(group) >= 0, handler);
}

/* Closes the dataset, which may be invalid, as any identifier may be for HDF5's own calls. */
static bool locate(hid_t dataset, struct hdf5_array *array)
{
    array->size = H5Dget_storage_size(dataset);
    array->position = H5Dget_offset(dataset);
    return H5Dclose(dataset) >= 0 && (array->size == 0 || array->position != HADDR_UNDEF);
}

struct hdf5_array hdf5_add_array(struct hdf5_file *file, const char *path, enum hdf5_type type,
                                 int rank, const int64_t *shape)
{
    struct hdf5_array array = {0};
    if (has_failed(file))
        return array;
    hsize_t extents[H5S_MAX_RANK];
    for (int i = 0; i < rank; i++)
        extents[i] = (hsize_t)shape[i];
    const struct handler handler = enter_library();
    const hid_t space = H5Screate_simple(rank, extents, NULL);
    const hid_t layout = creation_list(H5P_DATASET_CREATE);
    H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER);
    const bool added = locate(
        H5Dcreate2(file->id, path, native(type), space, H5P_DEFAULT, layout, H5P_DEFAULT), &array);
    H5Pclose(layout);
    H5Sclose(space);
    leave_library(file, added, handler);

    const size_t listed = file->arrays.size;
    if (array.size > 0 && bytes_resize(&file->arrays, listed + sizeof array))
        memcpy(file->arrays.data + listed, &array, sizeof array);
    return array;
}

struct hdf5_array hdf5_find_array(struct hdf5_file *file, const char *path)
{
    struct hdf5_array array = {0};
    if (has_failed(file))
        return array;
    const struct handler handler = enter_library();
    leave_library(file, locate(H5Dopen2(file->id, path, H5P_DEFAULT), &array), handler);
    return array;
}

static bool may_transfer(struct hdf5_file *file, struct hdf5_array array, uint64_t offset,
                         size_t size)
{
    file->refused |= offset > array.size || size > array.size - offset;
    return !has_failed(file);
}

void hdf5_write(struct hdf5_file *file, struct hdf5_array array, uint64_t offset, const void *bytes,
                size_t size)
{
    if (may_transfer(file, array, offset, size))
        disk_file_write(&file->disk, array.position + offset, bytes, size);
}

void hdf5_read(struct hdf5_file *file, struct hdf5_array array, uint64_t offset, void *bytes,
               size_t size)
{
    if (may_transfer(file, array, offset, size))
        disk_file_read(&file->disk, array.position + offset, bytes, size);
}

static bool write_attribute(hid_t file, const char *path, const char *name, hid_t type,
                            hsize_t count, const void *values)
{
    const hid_t space = count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, NULL);
    const hid_t attribute =
        H5Acreate_by_name(file, path, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const bool written = H5Awrite(attribute, type, values) >= 0;
    H5Sclose(space);
    return H5Aclose(attribute) >= 0 && written;
}

static bool read_attribute(hid_t file, const char *path, const char *name, hid_t type, void *value)
{
    const hid_t attribute = H5Aopen_by_name(file, path, name, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const bool read =
        H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return read;
}

static hid_t text_type(size_t size, H5T_str_t padding)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, MAX(size, 1));
    H5Tset_strpad(type, padding);
    return type;
}

void hdf5_set_numbers(struct hdf5_file *file, const char *path, const char *name,
                      enum hdf5_type type, int count, const void *values)
{
    if (has_failed(file))
        return;
    const struct handler handler = enter_library();
    leave_library(file, write_attribute(file->id, path, name, native(type), (hsize_t)count, values),
                  handler);
}

void hdf5_set_text(struct hdf5_file *file, const char *path, const char *name, const char *text)
{
    if (has_failed(file))
        return;
    const struct handler handler = enter_library();
    const hid_t type = text_type(strlen(text), H5T_STR_NULLPAD);
    const bool written = write_attribute(file->id, path, name, type, 1, text);
    H5Tclose(type);
    leave_library(file, written, handler);
}

bool hdf5_has_attribute(struct hdf5_file *file, const char *path, const char *name)
{
    if (has_failed(file))
        return false;
    const struct handler handler = enter_library();
    const htri_t found = H5Aexists_by_name(file->id, path, name, H5P_DEFAULT);
    leave_library(file, found >= 0, handler);
    return found > 0;
}

void hdf5_get_number(struct hdf5_file *file, const char *path, const char *name,
                     enum hdf5_type type, void *value)
{
    if (has_failed(file))
        return;
    const struct handler handler = enter_library();
    leave_library(file, read_attribute(file->id, path, name, native(type), value), handler);
}

void hdf5_get_text(struct hdf5_file *file, const char *path, const char *name, char *text,
                   size_t capacity)
{
    text[0] = '\0';
    if (has_failed(file))
        return;
    const struct handler handler = enter_library();
    const hid_t type = text_type(capacity, H5T_STR_NULLTERM);
    const bool read = read_attribute(file->id, path, name, type, text);
    H5Tclose(type);
    leave_library(file, read, handler);
}

static bool load_array(hid_t array, int64_t shape[ORCH_MAX_RANK], double *values)
{
    hsize_t sizes[H5S_MAX_RANK] = {0};
    const hid_t space = H5Dget_space(array);
    const int rank = H5Sget_simple_extent_dims(space, sizes, NULL);
    H5Sclose(space);
    bool as_told = true;
    for (int axis = 0; axis < ORCH_MAX_RANK; axis++) {
        as_told &= shape[axis] == (int64_t)sizes[axis];
        shape[axis] = (int64_t)sizes[axis];
    }
    if (rank < 1 || rank > ORCH_MAX_RANK)
        return false;
    return !values || (as_told && H5Dread(array, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                                          values) >= 0);
}

status hdf5_load_array(const char *path, const char *name, int64_t shape[ORCH_MAX_RANK],
                       double *values, orch_error *error)
{
    if (access(path, R_OK) != 0)
        return FAIL(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (!values)
        memset(shape, 0, ORCH_MAX_RANK * sizeof *shape);
    const struct handler handler = enter_library();
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t array = H5Dopen2(file, name, H5P_DEFAULT);
    const bool loaded = array >= 0 && load_array(array, shape, values);
    H5Dclose(array);
    H5Fclose(file);
    leave_library(&(struct hdf5_file){0}, true, handler);
    return loaded ? STATUS_OK
                  : FAIL(error, STATUS_BAD_INPUT,
                         "cannot read %s from %s, which lacks it, is damaged, or has just changed",
                         name, path);
}
