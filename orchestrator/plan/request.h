/* What a caller asks for, and how it is told of warnings meanwhile. */
#ifndef ORCHESTRATOR_PLAN_REQUEST_H
#define ORCHESTRATOR_PLAN_REQUEST_H

#include "include/orchestrate/model.h"
#include "support/warnings.h"

/* What `options` may point to once --resume has recalled it. */
struct recalled_options {
    char tiers[32], vary[16];
};

struct request {
    orch_options options;
    const char *case_path;           /* NULL for a command that takes none */
    const orch_model *const *models; /* that a case can name, the default first, ending with NULL */

    orch_warnings warnings;
    struct recalled_options recalled;
    struct output_folder *handed_on; /* NULL, or where to keep the folder for a continuation */
    int warnings_delivered;
    bool silent; /* on a rank for which the first one speaks */

    double coarsening; /* as in struct case_source. Such a run is this process's alone */
};

/* Hands new warnings to the caller's callback. */
static inline void request_deliver_warnings(struct request *request)
{
    const orch_options *options = &request->options;
    for (const char *warning;
         (warning = warnings_get(&request->warnings, request->warnings_delivered));
         request->warnings_delivered++)
        if (options->on_warning && !request->silent)
            options->on_warning(warning, options->context);
}

#endif
