/* The STL format, binary and ASCII. */
#ifndef PHYSICS_GEOMETRY_STL_H
#define PHYSICS_GEOMETRY_STL_H

#include <stddef.h>
#include <stdint.h>

#include "support/status.h"

/* Leaves room in 32-bit indices for every corner, and for the triangles that close holes. */
enum { MAX_STL_TRIANGLES = 100 * 1000 * 1000 };

/* Triangles as the file has them. Its normals are ignored: many programs write zeros. */
struct stl {
    int count;
    double (*corners)[3]; /* three for each triangle, all finite; the caller frees them */
};

/* Takes any bytes. STATUS_BAD_INPUT says what is wrong and where, to follow the file's name, unless
 * they hold at least one triangle. On failure there is nothing to free. */
status stl_parse(const uint8_t *bytes, size_t size, struct stl *stl, orch_error *error);

#endif
