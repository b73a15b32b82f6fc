/* Writes a formula as a sum of products, each of a formula in space and one in time. A device can
 * then keep the first, and the host works out only the second at each step. */
#ifndef SUPPORT_SEPARATION_H
#define SUPPORT_SEPARATION_H

#include "support/formula.h"

enum { MOST_PRODUCTS = 8 };

/* No two have the same text in time. One that has no part in space or time has "1" there. */
struct separation {
    int count;
    struct {
        char *space, *time;
    } products[MOST_PRODUCTS];
};

/* It multiplies out, and knows the sine, cosine and exponential of a sum. STATUS_BAD_INPUT quotes a
 * part that it cannot separate. Free the separation in any case. */
status formula_separate(const struct formula *formula, struct separation *separation,
                        orch_error *error);
void separation_free(struct separation *separation);

#endif
