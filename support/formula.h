/* Formulas in x, y, z and pi, as docs/cases.md describes them. */
#ifndef SUPPORT_FORMULA_H
#define SUPPORT_FORMULA_H

#include <stdbool.h>

#include "support/status.h"

enum { FORMULA_MAX_LENGTH = 4000 };

struct formula;

/* STATUS_BAD_INPUT quotes the formula and says what is wrong with it. Leaves NULL on failure. */
status formula_create(const char *text, struct formula **formula, orch_error *error);

/* The same, for one that may name the time, t. */
status formula_create_in_time(const char *text, struct formula **formula, orch_error *error);

/* One that stands for a function of position, and has no text. It takes over the `context`, which
 * is for free(). NULL if memory runs out. */
typedef double formula_function(const void *context, const double position[3]);
struct formula *formula_of_function(formula_function *function, void *context);

void formula_free(struct formula *formula); /* takes NULL */

/* In one spelling, whatever the letter case and the look-alike signs that were typed. */
const char *formula_text(const struct formula *formula);

/* Whether it names that coordinate. */
bool formula_uses(const struct formula *formula, int axis);
bool formula_is_constant(const struct formula *formula); /* names none */
bool formula_uses_time(const struct formula *formula);

/* Replaces each x in `values` by the formula's value at (x, y, z). Any thread may call it. */
void formula_evaluate_row(struct formula *formula, double y, double z, int count, double *values);

/* Of one that names no coordinate. Any thread may call it. */
double formula_at_time(struct formula *formula, double time);

/* The value of a formula that names no coordinate, such as "2*pi"; refused unless finite. */
status formula_calculate(const char *text, double *value, orch_error *error);

#endif
