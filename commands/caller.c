#include "commands/caller.h"

#include "devices/topology.h"
#include "support/numbers.h"

static void take_floating_point(struct caller *caller)
{
    fegetenv(&caller->floating_point);
    fesetenv(FE_DFL_ENV);
}

/* Under OMP_PROC_BIND or OMP_PLACES, the first thread has had one core since before main. */
void caller_enter(struct caller *caller)
{
    *caller = (struct caller){.locale = c_locale_enter()};
    take_floating_point(caller);
    cpu_set_t all;
    topology_process_cpus(&all);
    if (CPU_COUNT(&all) > 0 && sched_getaffinity(0, sizeof caller->cpus, &caller->cpus) == 0)
        sched_setaffinity(0, sizeof all, &all);
}

void caller_leave(struct caller *caller)
{
    if (CPU_COUNT(&caller->cpus) > 0)
        sched_setaffinity(0, sizeof caller->cpus, &caller->cpus);
    fesetenv(&caller->floating_point);
    c_locale_leave(caller->locale);
}

static bool pass_progress(const orch_progress *progress, void *context)
{
    struct caller *caller = context;
    fesetenv(&caller->floating_point);
    const bool go_on = caller->options.on_progress(progress, caller->options.context);
    take_floating_point(caller);
    return go_on;
}

static void pass_warning(const char *warning, void *context)
{
    struct caller *caller = context;
    fesetenv(&caller->floating_point);
    caller->options.on_warning(warning, caller->options.context);
    take_floating_point(caller);
}

void caller_wrap_callbacks(struct caller *caller, orch_options *options)
{
    caller->options = *options;
    options->on_progress = options->on_progress ? pass_progress : NULL;
    options->on_warning = options->on_warning ? pass_warning : NULL;
    options->context = caller;
}
