/* A case of Stokes resistance: rigid bodies in a fluid at rest, as points that carry forces. */
#ifndef PHYSICS_STOKES_CASE_H
#define PHYSICS_STOKES_CASE_H

#include <pthread.h>

#include "include/orchestrate/model.h"
#include "physics/stokes/arguments.h"
#include "physics/stokes/cholesky.h"
#include "physics/stokes/cover.h"

enum { MOST_STOKES_BODIES = 8, FEWEST_BODY_POINTS = 24, MOST_STOKES_POINTS = 30000 };

struct stokes_body {
    const char *name; /* the settings' */
    double center[3];
    double radius;     /* of a sphere; 0 for a mesh */
    double size, area; /* the first is the distance from its centroid to its furthest point */
    double thickness;  /* twice its volume over its area */
    struct mesh mesh;
    struct tree tree;
    int first, count; /* its blobs */
};

/* The factor only speeds the steps up, and the residual alone decides where they end. So all
 * instances share one, which the first that needs it makes, and no check is the weaker for that. */
struct shared_factor {
    pthread_mutex_t lock;
    struct cholesky cholesky;
    bool is_made;
};

struct stokes_case {
    double viscosity; /* dynamic */
    int body_count;
    struct stokes_body bodies[MOST_STOKES_BODIES];
    bool borrows_meshes; /* from the case on a finer grid */
    uint64_t files_hash;
    struct tube tube; /* with a radius of 0 in free space, and then the axis x */

    int body_points, count; /* without the tube's, and with them */
    double tube_coarseness;
    struct blob *blobs;
    double unit; /* the length in which the kernels count, from the first blob */
    struct shared_factor *factor;
};

extern const char *const stokes_keys[];

/* The model's functions `configure`, `configure_output`, `coarsen` and `release`. */
status stokes_case_read(orch_settings *settings, orch_warnings *warnings, void **config,
                        orch_error *error);
status stokes_case_resolve_files(void *config, orch_settings *settings,
                                 const orch_schedule *schedule, orch_warnings *warnings,
                                 orch_error *error);
status stokes_case_coarsen(const void *config, orch_settings *settings, double duration,
                           double *ratio, orch_warnings *warnings, void **coarse,
                           orch_error *error);
void stokes_case_free(void *config);

/* layout.c */

/* Covers the bodies with `body_points`, and then the tube, and makes room for the factor. */
status stokes_lay_out(struct stokes_case *stokes, const orch_settings *settings, orch_error *error);

/* The least distance from a body's blobs to those of later bodies and the tube, over their spacing.
 */
double stokes_narrowest_gap(const struct stokes_case *stokes, int body, bool *to_tube);

/* In the kernels' units: POINT_LINES, and BODY_LINES for each body. */
void stokes_points(const struct stokes_case *stokes, double *lines);
void stokes_wanted_velocities(const struct stokes_case *stokes, double *lines);

#endif
