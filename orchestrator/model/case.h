/* A case file, read and checked: the model that it names, configured, and the run's schedule. */
#ifndef ORCHESTRATOR_MODEL_CASE_H
#define ORCHESTRATOR_MODEL_CASE_H

#include "orchestrator/model/system.h"
#include "support/case_settings.h"
#include "support/warnings.h"

enum { CHECKPOINT_BY_DEFAULT = -1 };

/* All zeros is an empty one. It must not move once read. */
struct run_case {
    char *name;             /* the file's, without folder and extension */
    orch_settings settings; /* their `validate` group is the policy's to read */
    struct system system;
    orch_schedule schedule;
    int64_t checkpoint_every; /* steps; 0 for never; by default, hourly and at the end */
    bool usual_sampling;      /* output.every is what it would be by default */

    /* Of all that the model's `configure` read, and of its input files. A checkpoint continues only
     * a case with the same one. */
    uint64_t fingerprint;

    /* Of a case on a coarser grid: its spacing over that of the case as given, and that case's. */
    double coarsening;
    struct system finer;
};

struct case_source {
    const char *path;
    const char *text;             /* to read as if it were in a file at the path, or NULL */
    const char *const *overrides; /* each KEY=VALUE; those of the policy are passed over */
    int override_count;
    const orch_model *const *models; /* to choose from, the default first, ending with NULL */
    double coarsening;   /* 0, or about how many times the case's own the spacing is to be */
    bool first_defaults; /* as in orch_settings */
};

/* Whether a KEY=VALUE override is for the case; if not, it is for the policy. `validate` keys are
 * the case's, since those take precedence. */
bool case_owns_override(const char *override);

/* STATUS_BAD_INPUT names file, line and remedy. On failure the case is left empty. */
status case_read(const struct case_source *source, struct run_case *run_case,
                 orch_warnings *warnings, orch_error *error);

/* The case with overrides applied and defaults spelled out, as a file that gives the same run. The
 * caller frees it; NULL if memory runs out. */
char *case_resolved_text(const struct run_case *run_case);

/* Puts "file:line: " of a key, or of its nearest parent that was given, before the message. */
void case_blame(const struct run_case *run_case, const char *key, orch_error *error);

void case_free(struct run_case *run_case);

#endif
