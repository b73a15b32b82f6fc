/* A case file, read, checked and discretised. */
#ifndef ORCHESTRATOR_CASE_CASE_H
#define ORCHESTRATOR_CASE_CASE_H

#include "physics/problem.h"
#include "support/status.h"
#include "support/warnings.h"

struct config; /* support/config.h */

enum { BY_DEFAULT = -1 };

enum { MAX_CELLS_ALONG_AXIS = 1 << 20, MAX_PROBES = 10000 };
#define MAX_CELLS ((int64_t)1 << 40)
#define MAX_STEPS INT64_C(1000000000000000)

struct output_request {
    int64_t every; /* steps between samples; at least 1 */
    int probe_count;
    double (*probes)[3];
    double average_from; /* a time */
    int profile_axis;    /* or NO_AXIS */
    int64_t fields;      /* steps between files; 0 for none; BY_DEFAULT: at the end */
    int64_t checkpoint;  /* likewise; BY_DEFAULT: hourly and at the end */
};

struct flow_case {
    char *path;
    char *name; /* the file's, without folder and extension */
    struct problem problem;
    int64_t steps; /* at which the run ends */
    double steady; /* 0: run to the end */
    struct output_request output;
    bool reference_given; /* both velocity and length, so that Re and coefficients exist */
    /* As read, with overrides; its `validate` group is the policy's to read. */
    struct config *config;
    struct config *resolved; /* see case_resolved_text */

    /* Of all that shapes the flow, the contents of geometry files included: all but the end,
     * time.steady, output and validate. A checkpoint continues only a case with the same one. */
    uint64_t fingerprint;
};

/* Whether a KEY=VALUE override is for the case; if not, it is for the policy. `validate` keys are
 * the case's, since those take precedence. */
bool case_owns_override(const char *override);

/* Applies those of the overrides that it owns. STATUS_BAD_INPUT names file, line and remedy.
 * Allocates nothing in proportion to the cells, and refuses an absurd grid before it looks at any.
 * On failure the case is all zeros, which case_free accepts. */
status case_read(const char *path, const char *const *overrides, int override_count,
                 struct flow_case *flow_case, struct warnings *warnings, struct error *error);

/* The same, as if `text` were in a file at the path `name`. */
status case_from_text(const char *name, const char *text, const char *const *overrides,
                      int override_count, struct flow_case *flow_case, struct warnings *warnings,
                      struct error *error);

/* The case with overrides applied and defaults spelled out, as a file that gives the same run from
 * any folder. The caller frees it; NULL if memory runs out. */
char *case_resolved_text(const struct flow_case *flow_case);

/* Puts "file:line: " of a key, or of its nearest parent that was given, before the message. */
void case_blame(const struct flow_case *flow_case, const char *key, struct error *error);

void case_free(struct flow_case *flow_case);

#endif
