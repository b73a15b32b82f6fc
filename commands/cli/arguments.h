/* The command line, read into the library's options. */
#ifndef COMMANDS_CLI_ARGUMENTS_H
#define COMMANDS_CLI_ARGUMENTS_H

#include <stdio.h>

#include "orchestrate.h"

/* One of the two functions is set. */
struct action {
    const char *name;
    unsigned bit; /* by which an option says that it applies */
    orch_status (*on_machine)(const orch_options *, orch_report **);
    orch_status (*on_case)(const orch_options *, const char *case_path, orch_report **);
};

struct arguments {
    const struct action *action;
    const char *case_path;
    orch_options options;
    bool json, quiet, help, version;
    char complaint[512];
};

/* False, with a complaint, for bad usage; `json` is right even then. The result points into argv,
 * and into `overrides`, which has room for argc. */
bool arguments_read(int argc, char **argv, const char **overrides, struct arguments *arguments);

void arguments_print_help(FILE *stream);

#endif
