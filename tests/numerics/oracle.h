/* Hard operands for DF64, and MPFR's judgement of the results. */
#ifndef TESTS_NUMERICS_ORACLE_H
#define TESTS_NUMERICS_ORACLE_H

#include "devices/calibration/arguments.h"
#include "numerics/df64/df64_math.h"

/* The same operands for the same index. The first sum is the published worst case. */
void oracle_operands(enum operation operation, int index, orch_df64 *a, orch_df64 *b);

/* The relative error in units of u^2 = 2^-48. Fails the test if the result is not normalised, or is
 * outside the operation's bound. */
double oracle_judge(enum operation operation, orch_df64 a, orch_df64 b, orch_df64 result);

/* By the standalone header. */
orch_df64 oracle_standalone(enum operation operation, orch_df64 a, orch_df64 b);

#endif
