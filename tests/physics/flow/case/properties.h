/* What holds for any text and any override, however damaged. The fuzzers check it too. */
#ifndef TESTS_PHYSICS_FLOW_CASE_PROPERTIES_H
#define TESTS_PHYSICS_FLOW_CASE_PROPERTIES_H

#include "tests/physics/flow/case/reading.h"

/* A case is refused as bad input with its place named, or else its resolved text reads back as the
 * very same case. `override` may be NULL. Returns whether the case was accepted. */
static inline bool assert_refused_or_stable(const void *bytes, size_t size, const char *override)
{
    orch_error error;
    struct read_case flow_case;
    write_file("a.cfg", bytes, size);
    const status result = read_file("a.cfg", &override, override != NULL, &flow_case, NULL, &error);
    if (result != STATUS_OK) {
        assert_int_equal(result, STATUS_BAD_INPUT);
        if (strncmp(error.message, "a.cfg", 5) != 0 && strncmp(error.message, "--set ", 6) != 0)
            fail_msg("no place in \"%s\"", error.message);
        return false;
    }
    assert_true(flow_case.steps > 0 && flow_case.problem.discrete.dt > 0);
    char *resolved = case_resolved_text(&flow_case.run);
    case_free(&flow_case.run);
    assert_resolves_to(resolved, resolved);
    free(resolved);
    return true;
}

#endif
