/* A scan: a label for each voxel, in a TIFF stack or a NumPy array. */
#ifndef PHYSICS_GEOMETRY_SCAN_H
#define PHYSICS_GEOMETRY_SCAN_H

#include <stdbool.h>
#include <stdint.h>

#include "support/status.h"

enum { MOST_SCAN_SIDE = 1 << 16 };

/* Is given each row along x in turn, in any order. */
typedef void scan_visitor(void *context, int y, int z, const double *labels);

struct scan_reading {
    const char *path;
    int size[3];         /* found by the reader, before the first row: x, y, z */
    scan_visitor *visit; /* NULL for the size alone */
    void *context;
};

/* By the file's ending. Any other file of voxels is raw bytes. */
bool is_a_scan(const char *path);

/* STATUS_BAD_INPUT names the file and the cause. */
status scan_read(struct scan_reading *reading, orch_error *error);
status scan_read_npy(struct scan_reading *reading, orch_error *error);
status scan_read_tiff(struct scan_reading *reading, orch_error *error);

/* How a number is stored: as in NumPy, 'b', 'u', 'i' or 'f', and its bytes. */
struct label_type {
    char kind;
    int bytes;
    bool swapped;
};

bool label_type_is_known(struct label_type type);
double label_at(struct label_type type, const void *values, int64_t index);

#endif
