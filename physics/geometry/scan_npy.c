/* NumPy's .npy: a line that describes the array as a Python dict, and then its bytes. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "physics/geometry/body_file.h"
#include "physics/geometry/scan.h"

enum { PREAMBLE_BYTES = 12, LONGEST_HEADER = 4096 };

struct npy_array {
    struct label_type type;
    int64_t offset, stride[3]; /* the latter in values, along x, y and z */
};

/* What follows the key and its colon, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static status read_shape(const char *header, struct scan_reading *reading, struct npy_array *array,
                         orch_error *error)
{
    const char *at = value_of(header, "shape");
    int rank = 0, sides[3];
    bool fits = true;
    for (at += *at == '('; fits && *at >= '0' && *at <= '9'; at += strspn(at, ",L ")) {
        char *end;
        const long long side = strtoll(at, &end, 10);
        at = end;
        if ((fits = side >= 1 && side <= MOST_SCAN_SIDE && rank < 3))
            sides[rank++] = (int)side;
    }
    if (!fits || rank < 2 || *at != ')')
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s must hold an array [z][y][x] or [y][x], with sides from 1 to %d",
                    reading->path, MOST_SCAN_SIDE);
    const bool by_columns = *value_of(header, "fortran_order") == 'T';
    int64_t stride = 1;
    for (int turn = 0; turn < 3; turn++) {
        const int axis = by_columns ? 2 - turn : turn;
        reading->size[axis] = axis < rank ? sides[rank - 1 - axis] : 1;
        array->stride[axis] = stride;
        stride *= reading->size[axis];
    }
    return STATUS_OK;
}

static status read_header(const struct body_file *file, struct scan_reading *reading,
                          struct npy_array *array, orch_error *error)
{
    uint8_t start[PREAMBLE_BYTES] = {0};
    char header[LONGEST_HEADER + 1] = "";
    if (file->size >= PREAMBLE_BYTES)
        TRY(body_file_read(file, 0, sizeof start, start, error));
    const int length_bytes = start[6] == 1 ? 2 : 4;
    const int64_t length = (int64_t)label_at((struct label_type){'u', length_bytes}, start + 8, 0);
    array->offset = 8 + length_bytes + length;
    if (memcmp(start, "\x93NUMPY", 6) != 0 || length > LONGEST_HEADER || array->offset > file->size)
        return FAIL(error, STATUS_BAD_INPUT, "%s is not an array as numpy.save writes it",
                    reading->path);
    TRY(body_file_read(file, 8 + length_bytes, (size_t)length, header, error));

    const char *type = value_of(header, "descr");
    if (strlen(type) > 3 && strchr("<>|=", *type) && strchr("'\"", type[3]))
        array->type = (struct label_type){type[1], type[2] - '0', *type == '>'};
    if (!label_type_is_known(array->type))
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s must hold plain numbers or booleans; save it with astype(\"uint8\")",
                    reading->path);
    TRY(read_shape(header, reading, array, error));
    const int64_t values = (int64_t)reading->size[0] * reading->size[1] * reading->size[2];
    if (file->size - array->offset < values * array->type.bytes)
        return FAIL(error, STATUS_BAD_INPUT, "%s is cut short: it lacks part of its array",
                    reading->path);
    return STATUS_OK;
}

static status visit_rows(const struct body_file *file, const struct npy_array *array,
                         const struct scan_reading *reading, orch_error *error)
{
    double *labels = malloc((size_t)reading->size[0] * sizeof *labels);
    char *bytes = mmap(NULL, (size_t)file->size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
    const bool has_room = labels && bytes != MAP_FAILED;
    for (int z = 0; has_room && z < reading->size[2]; z++)
        for (int y = 0; y < reading->size[1]; y++) {
            for (int x = 0; x < reading->size[0]; x++)
                labels[x] =
                    label_at(array->type, bytes + array->offset,
                             x * array->stride[0] + y * array->stride[1] + z * array->stride[2]);
            reading->visit(reading->context, y, z, labels);
        }
    if (bytes != MAP_FAILED)
        munmap(bytes, (size_t)file->size);
    free(labels);
    return has_room ? STATUS_OK : OUT_OF_MEMORY(error);
}

status scan_read_npy(struct scan_reading *reading, orch_error *error)
{
    struct body_file file = {0};
    struct npy_array array = {0};
    status result = body_file_open(&file, reading->path, error);
    if (result == STATUS_OK)
        result = read_header(&file, reading, &array, error);
    if (result == STATUS_OK && reading->visit)
        result = visit_rows(&file, &array, reading, error);
    body_file_close(&file);
    return result;
}
