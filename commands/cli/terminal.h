/* The progress line and warnings, on standard error. */
#ifndef COMMANDS_CLI_TERMINAL_H
#define COMMANDS_CLI_TERMINAL_H

#include "orchestrate.h"

struct terminal {
    bool quiet;
    bool live;         /* standard error is a terminal, so one line is redrawn */
    bool line_showing; /* and must be cleared before anything else is printed */
    double next_time;
};

struct terminal terminal_open(bool quiet);

/* Redraws the line a few times a second. A log file gets a line a minute instead. */
void terminal_progress(struct terminal *terminal, const orch_progress *progress);
void terminal_warn(struct terminal *terminal, const char *warning);
void terminal_clear(struct terminal *terminal);

#endif
