/* cmocka, and the assertions that the tests share. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "support/status.h"

/* For a call that explains itself in a local `orch_error error`. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != STATUS_OK)                                                                   \
            fail_msg("%s: %s", #call, error.message);                                              \
    } while (0)

#define assert_contains(string, part)                                                              \
    do {                                                                                           \
        if (!strstr((string), (part)))                                                             \
            fail_msg("\"%s\" lacks \"%s\"", (string), (part));                                     \
    } while (0)

/* Fails on NaN too. */
#define assert_near(value, expected, tolerance)                                                    \
    do {                                                                                           \
        const double value_ = (value), expected_ = (expected);                                     \
        if (!(fabs(value_ - expected_) <= (tolerance)))                                            \
            fail_msg("%s is %.17g, not within %g of %.17g", #value, value_, (double)(tolerance),   \
                     expected_);                                                                   \
    } while (0)

#endif
