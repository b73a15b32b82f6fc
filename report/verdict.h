/* What a run comes to, in plain words. */
#ifndef REPORT_VERDICT_H
#define REPORT_VERDICT_H

#include "orchestrator/outcome/outcome.h"
#include "support/text.h"

enum verdict_kind {
    VERDICT_UNCHECKED,
    VERDICT_VALIDATED,
    VERDICT_IMPRECISE, /* the windows passed, but too few digits are left */
    VERDICT_IDENTICAL,
    VERDICT_ROUNDING,
    VERDICT_CHAOTIC,
    VERDICT_PARTED,
    VERDICT_FAULT,
    VERDICT_UNSTABLE,
    VERDICT_FAILED,
};

struct verdict {
    enum verdict_kind kind;
    bool partial;         /* it leaves out steps that nothing checked */
    struct text headline; /* a few words */
    struct text evidence;
    struct text caveat; /* what it does not prove */
};

struct verdict verdict_of(const struct outcome *outcome);
void verdict_free(struct verdict *verdict);

#endif
