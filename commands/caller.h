/* What a command changes in the thread that calls it, and puts back. */
#ifndef COMMANDS_CALLER_H
#define COMMANDS_CALLER_H

#include <fenv.h>
#include <locale.h>
#include <sched.h>

#include "include/orchestrate.h"

struct caller {
    locale_t locale;
    fenv_t floating_point;
    cpu_set_t cpus;       /* empty if they were left alone */
    orch_options options; /* with the caller's own callbacks */
};

/* Gives the thread, and so the threads and programs that it starts, the "C" locale, the default
 * floating-point mode and all the process's cores. */
void caller_enter(struct caller *caller);
void caller_leave(struct caller *caller);

/* Makes the options' callbacks run in the caller's floating-point mode, until caller_leave. */
void caller_wrap_callbacks(struct caller *caller, orch_options *options);

#endif
