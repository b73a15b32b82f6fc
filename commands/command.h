/* The inside of the public functions: each command fills one of these, which becomes its report. */
#ifndef COMMANDS_COMMAND_H
#define COMMANDS_COMMAND_H

#include <jansson.h>

#include "orchestrator/plan/request.h"
#include "orchestrator/store/folder.h"
#include "support/status.h"
#include "support/text.h"

struct command {
    struct request request;
    json_t *json;     /* starts as {"format": 1}; "warnings" and "error" are added at the end */
    struct text text; /* the result for people */
    orch_error error;
    char *continuation;          /* see orch_report_continuation */
    struct output_folder folder; /* held for the continuation */
};

/* Puts "warnings" into the JSON, and "error" unless `failure` is NULL. It also happens when the
 * command ends. */
void command_seal(struct command *command, const orch_error *failure);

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
