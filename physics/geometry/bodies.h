/* Bodies as a case describes them, and the geometry that they make on a grid. */
#ifndef PHYSICS_GEOMETRY_BODIES_H
#define PHYSICS_GEOMETRY_BODIES_H

#include "physics/geometry/geometry.h"
#include "support/warnings.h"

enum body_shape { SHAPE_SPHERE, SHAPE_CYLINDER, SHAPE_BOX, SHAPE_STL, SHAPE_VOXELS };

enum { MOST_LABELS = 32 };

/* Start from BODY_INIT, which has the defaults. Members are named after the case's keys and are in
 * its units. In 2-D, points have a z of 0 and the spin is about z. */
struct body {
    const char *name;
    enum body_shape shape;
    bool invert;
    bool moves;      /* it then covers no cell of the geometry; see distance.h */
    bool has_center; /* a sphere and a cylinder need one; the others default to their middle */
    double center[3], spin[3];

    double min[3], max[3]; /* box */
    double radius;         /* sphere and cylinder */

    const char *file;                                  /* STL and voxels; as it can be opened */
    double scale, rotate[3], translate[3];             /* STL */
    int mirror;                                        /* voxels: an axis or NO_AXIS */
    int solid, more_labels, other_labels[MOST_LABELS]; /* a label, and any others like it */
    bool labels_are_pore;                              /* and all others solid */
    int crop[3][2];                                    /* of a scan; zeros for all of it */
    int voxels[3]; /* how many fill the domain; zeros for one a cell. A cell takes its centre's */
    int axis;      /* cylinder */
};

#define BODY_INIT                                                                                  \
    {                                                                                              \
        .axis = 2, .scale = 1, .solid = 1, .mirror = NO_AXIS                                       \
    }

enum { NO_BODY = -1 };

/* What a failure is due to: the index of a body, or NO_BODY, and one of its keys, or NULL. */
struct body_blame {
    int body;
    const char *key;
};

/* Checks the bodies' values, reads their files and copies what it needs. The grid's periodic axes
 * must be set; the geometry then answers for that grid and for its mirror images. With no bodies it
 * is NULL. Takes no memory in proportion to the cells, and warns of meshes that needed repair.
 * STATUS_BAD_INPUT names the body and sets `blame`; STATUS_SYSTEM_FAILED if memory runs out. */
status geometry_create(const struct body *bodies, int count, const struct grid *grid,
                       struct geometry **geometry, struct body_blame *blame,
                       orch_warnings *warnings, orch_error *error);

/* Of the contents of the bodies' files, in order; 0 for NULL. */
uint64_t geometry_files_hash(const struct geometry *geometry);

#endif
