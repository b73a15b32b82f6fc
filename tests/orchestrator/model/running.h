/* Runs a case through the public functions, in the scratch folder. */
#ifndef TESTS_ORCHESTRATOR_MODEL_RUNNING_H
#define TESTS_ORCHESTRATOR_MODEL_RUNNING_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/files.h"
#include "tests/devices/calibration/scratch.h"
#include "tests/orchestrator/model/alloy.h"

/* The options' `overrides` end with NULL here. The report lasts until the next call. */
#define SET(...)                                                                                   \
    .overrides = (const char *const[])                                                             \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define RUN(expected, ...)                                                                         \
    run_expecting(expected, (orch_options){.size = sizeof(orch_options), __VA_ARGS__})

static inline const orch_report *run_expecting(orch_status expected, orch_options options)
{
    static const char text[] =
        "solver = \"alloy\"; time = { steps = 60; }; output = { every = 4; };";
    static orch_report *report;
    orch_error error;
    assert_ok(file_replace("sheet.cfg", text, sizeof text - 1, &error));
    while (options.overrides && options.overrides[options.override_count])
        options.override_count++;
    orch_report_free(report);
    if (orch_run(&options, "sheet.cfg", &report) != expected)
        fail_msg("%s%s", orch_report_text(report), orch_report_error(report));
    return report;
}

/* A group's set-up. */
static inline int enter_scratch(void **state)
{
    return scratch_set_up(state) || chdir(((struct scratch *)*state)->folder);
}

/* It lasts until the next call. */
static inline const char *text_of(const char *path)
{
    static char *text;
    size_t size;
    orch_error error;
    free(text);
    assert_ok(file_read(path, 1 << 24, &text, &size, &error));
    return text;
}

#endif
