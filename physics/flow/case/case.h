/* A flow's case, read, checked and discretised. */
#ifndef PHYSICS_FLOW_CASE_CASE_H
#define PHYSICS_FLOW_CASE_CASE_H

#include "include/orchestrate/model.h"
#include "physics/flow/solver/problem.h"
#include "physics/geometry/survey.h"
#include "support/status.h"
#include "support/warnings.h"

enum { BY_DEFAULT = -1 };

enum { MAX_CELLS_ALONG_AXIS = 1 << 20, MAX_PROBES = 10000, MAX_LINES = 100 };
#define MAX_CELLS ((int64_t)1 << 40)

struct output_request {
    int64_t every; /* steps between samples; at least 1 */
    int probe_count;
    double (*probes)[3];
    int line_count, line_starts[MAX_LINES + 1]; /* among their points */
    double (*line_points)[3];
    bool mean_fields;
    double average_from; /* a time */
    int profile_axis;    /* or NO_AXIS */
    int64_t fields;      /* steps between files; 0 for none; BY_DEFAULT: at the end */
};

/* Along what, and over which area, a force becomes a coefficient. */
struct coefficients {
    bool turned; /* whether these unit vectors count, or else x, y and z */
    double drag[3], lift[3], side[3];
    bool frontal; /* whether each body has its own area */
    double areas[MAX_BODIES];
};

struct flow_case {
    struct problem problem;
    int64_t steps; /* at which the run ends */
    double steady; /* 0: run to the end */
    struct output_request output;
    bool reference_given; /* both velocity and length, so that Re and coefficients exist */
    struct coefficients coefficients;
    struct survey survey; /* once the model has inspected it */
    int voxels[3];        /* the grid that voxel files fill, if it is not this one; or zeros */
    bool in_metres;       /* a scan gives the size of its voxels */
    bool borrowed;        /* a copy of another, which owns the memory */
};

/* As the members of orch_model: keys, configure, configure_output and release. Reading allocates
 * nothing in proportion to the cells, and refuses an absurd grid before it looks at any. */
extern const char *const flow_case_keys[];
status flow_case_read(orch_settings *settings, orch_warnings *warnings, void **config,
                      orch_error *error);
status flow_case_read_output(void *config, orch_settings *settings, const orch_schedule *schedule,
                             orch_warnings *warnings, orch_error *error);
void flow_case_free(void *config);

/* As orch_model's coarsen. It changes the settings to those of the coarse grid. */
status flow_case_coarsen(const void *config, orch_settings *settings, double duration,
                         double *ratio, orch_warnings *warnings, void **coarse, orch_error *error);

#endif
