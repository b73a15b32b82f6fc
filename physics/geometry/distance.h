/* A moving body's shape, as a table of signed distances that a device can turn and shift.
 *
 * All is in cells, and in the frame of the case itself at rest. The grid's cells are cubes. */
#ifndef PHYSICS_GEOMETRY_DISTANCE_H
#define PHYSICS_GEOMETRY_DISTANCE_H

#include "physics/geometry/geometry.h"

/* No distance is larger, and the table reaches this far beyond the body. */
enum { FARTHEST_DISTANCE = 2 };

/* Beyond the table, the nearest entry holds. */
struct distance_table {
    double center[3];      /* the body's, in grid coordinates */
    double first[3], step; /* the first entry's place, from the centre */
    int size[3];           /* at least 2, but 1 along z in 2-D */
    bool endless[3];       /* the body goes on beyond the table, along that axis */
    float *values;         /* x fastest; negative within the body */
};

/* The caller frees `values`. Not for voxels. */
status geometry_distances(const struct geometry *geometry, int body, int dimensions,
                          struct distance_table *table, orch_error *error);

/* At a place from the centre, by the nearest entry. */
double distance_near(const struct distance_table *table, const double place[3]);

#endif
