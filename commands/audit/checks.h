/* The audit's checks. Each computes something whose answer is known, by way of matrix products. */
#ifndef COMMANDS_AUDIT_CHECKS_H
#define COMMANDS_AUDIT_CHECKS_H

#include <math.h>

#include "commands/audit/workbench.h"
#include "devices/fft/basis.h"

/* How a set of results compares with the known answers. Start from zeros. */
struct evidence {
    double largest_difference;
    double value, expected; /* of the result that should be the largest */
};

static inline void evidence_add(struct evidence *evidence, double value, double expected)
{
    const double difference = isfinite(value) ? fabs(value - expected) : INFINITY;
    evidence->largest_difference = fmax(evidence->largest_difference, difference);
    if (fabs(expected) > fabs(evidence->expected)) {
        evidence->value = value;
        evidence->expected = expected;
    }
}

static inline double evidence_error(const struct evidence *evidence)
{
    return evidence->largest_difference / fabs(evidence->expected);
}

struct audit_check;
typedef status check_function(const struct audit_check *, struct workbench *, enum gemm_precision,
                              struct evidence *, orch_error *);

struct audit_check {
    const char *name;
    check_function *run;
    double full_limit; /* an error above this, in full single precision, is a fault of the device */

    bool shifted; /* check_moment: whether populations are stored less their weights */

    /* check_elliptic: the unit cube's points along each axis, its ends, and Helmholtz's shift. */
    int size;
    enum line_end ends;
    double shift;
};

check_function check_moment, check_equilibrium, check_forcing, check_elliptic, check_stokeslet;

/* Ends with a NULL name. */
extern const struct audit_check audit_checks[];

/* Full precision is ok or has failed. TF32 is ok, degraded or lost. */
enum audit_verdict { AUDIT_FAILED, AUDIT_LOST, AUDIT_DEGRADED, AUDIT_OK };

enum audit_verdict audit_verdict(const struct audit_check *check, enum gemm_precision precision,
                                 double error);

#endif
