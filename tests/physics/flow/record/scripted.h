/* A case whose flow is given by formulas, so that a test knows every right answer. */
#ifndef TESTS_PHYSICS_FLOW_RECORD_SCRIPTED_H
#define TESTS_PHYSICS_FLOW_RECORD_SCRIPTED_H

#include <jansson.h>

#include "physics/flow/record/recorder.h"
#include "physics/geometry/bodies.h"
#include "tests/testing.h"

enum { SCRIPTED_COMPONENTS = 3, SCRIPTED_VALUES = 1 << 15 };

struct scripted {
    struct flow_case flow_case;
    struct flow flow;
    int64_t step;

    /* In the case's units. Solid cells are zero whatever these say. */
    void (*fields)(const struct scripted *, const double point[3], double values[FLOW_FIELD_COUNT]);
    struct body_load (*load)(const struct scripted *);
    double parameters[4]; /* for those two */

    int64_t unstable_from, fields_calls, most_fields_calls; /* past the last, they fail */
    struct bytes block;                                     /* of the samples that are queued */
    int collections;
    struct device *device; /* the spool's */
    struct stream *stream;
    double view[SCRIPTED_VALUES];
    orch_warnings warnings;
    char scratch[64]; /* an empty folder, removed at the end */
    char path[256];   /* see scripted_path */
    struct recorder *recorder;
    json_t *results;
};

/* A periodic box at rest with cells of size 0.5 from (1, 2, 3), 100 steps of 0.01 and a reference
 * speed of 5; the recorder's tick is then 10 steps. nz is 1 for 2-D. */
struct scripted *scripted_create(int nx, int ny, int nz);
void scripted_free(struct scripted *scripted);

void scripted_add_body(struct scripted *scripted, struct body body);
void scripted_points(const struct scripted *scripted, int (*points)[3], int count, double *values);
double scripted_time(const struct scripted *scripted);
bool scripted_warned(struct scripted *scripted, const char *part);

/* Of a name in the scratch folder; valid until the next call. */
const char *scripted_path(struct scripted *scripted, const char *name);
char *scripted_read(struct scripted *scripted, const char *name); /* the caller frees it */
bool scripted_has(struct scripted *scripted, const char *name);

/* Replaces the recorder with a new one that writes to the scratch folder, or nowhere. */
void scripted_restart(struct scripted *scripted, bool with_folder);

/* Drives the recorder as a run does, until that step or a steady flow, and takes the results. */
status scripted_run_to(struct scripted *scripted, int64_t step, orch_occasion last,
                       orch_error *error);

/* From step 0 to the end, with a new recorder and a folder. */
void scripted_run(struct scripted *scripted);

#endif
