/* What the bodies became on the grid: for a plan, and for the start of a run. */
#ifndef PHYSICS_GEOMETRY_SURVEY_H
#define PHYSICS_GEOMETRY_SURVEY_H

#include "physics/geometry/bodies.h"
#include "support/results.h"
#include "support/text.h"

/* Volumes are in the case's units, and are areas in 2-D. */
struct body_survey {
    const char *name; /* the geometry's */
    enum body_shape shape;
    int64_t cells; /* that it is the first to hold */
    double volume; /* of all the cells that it holds, shared ones included */

    /* Of the shape or the mesh itself, whatever other bodies overlap it. NaN for voxels, for a
     * round body or a mesh that the domain cuts, and for a mesh that is too tangled. */
    double exact_volume;

    double thin_share; /* of the surface, behind which the solid is thinner than a cell */
    int64_t triangles, open_edges;
    bool wraps[3]; /* whether it crosses a periodic face and comes back in at the other */
};

struct survey {
    int dimensions;
    int64_t fluid_cells;
    double porosity;

    /* Whether fluid cells that share faces lead from one end of the flow axis to the other, or
     * round it if it is periodic, and the share of the fluid that is joined to such a way. True and
     * NaN without a flow axis. */
    int flow_axis;
    bool connected;
    double connected_share;

    /* For each periodic axis, the share of the cells on one face that are solid where the opposite
     * face's are fluid or the reverse, and whether that is no more than between other layers. NaN
     * and true for the other axes. */
    double face_mismatch[3];
    bool faces_match[3];

    int body_count;
    struct body_survey bodies[MAX_BODIES];
};

/* Looks at every cell once, in memory proportional to one plane. `geometry` may be NULL, and
 * `flow_axis` NO_AXIS. Warns of thin parts, lost volume, blocked flow and faces that do not match.
 * STATUS_BAD_INPUT, with `blame` set, for a body with no solid cell and for a domain with no fluid
 * cell; otherwise it fails as geometry_classify does. */
status survey_geometry(const struct geometry *geometry, const struct grid *grid, int flow_axis,
                       struct survey *survey, struct body_blame *blame, orch_warnings *warnings,
                       orch_error *error);

/* Adds "geometry", whose keys are the members' names, and a few lines for people. */
void survey_add_facts(const struct survey *survey, orch_results *facts);

#endif
