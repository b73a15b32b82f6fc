/* The inside of the public functions: each command fills one of these, which becomes its report. */
#ifndef ORCHESTRATOR_COMMAND_H
#define ORCHESTRATOR_COMMAND_H

#include <jansson.h>

#include "orchestrator/orchestrate.h"
#include "support/status.h"
#include "support/text.h"
#include "support/warnings.h"

struct command {
    orch_options options;
    const char *case_path; /* NULL for a command that takes none */

    json_t *json;     /* starts as {"format": 1}; "warnings" and "error" are added at the end */
    struct text text; /* the result for people */
    struct warnings warnings;
    int warnings_delivered;
    struct error error;
    bool silent;        /* on a rank for which the first one speaks: the report stays empty */
    char *continuation; /* see orch_report_continuation */
};

/* Both happen by themselves when the command ends. The first hands new warnings to the caller's
 * callback; the second puts "warnings" and "error" into the JSON. */
void command_deliver_warnings(struct command *command);
void command_seal(struct command *command, status result);

/* As printed and stored. The caller frees it; NULL if memory runs out. */
char *command_json_text(const struct command *command);

status command_run(struct command *command);
status command_plan(struct command *command);
status command_devices(struct command *command);
status command_routes(struct command *command);
status command_bench_throttle(struct command *command);
status command_bench_link(struct command *command);
status command_bench_gemm(struct command *command);
status command_bench_solver(struct command *command);
status command_audit(struct command *command);
status command_selftest(struct command *command);

#endif
