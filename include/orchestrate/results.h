/* How a model gives its results: named values, which become `results` in report.json.
 *
 * The parameters that the functions share:
 *   results  as it was handed to the model
 *   value    a number that is not finite is written as null
 *   path     as for printf. Dots nest objects, and whole numbers index lists, in order from 0:
 *            "energy", "centre.0", "bodies.%d.force.%d" */
#ifndef ORCHESTRATE_RESULTS_H
#define ORCHESTRATE_RESULTS_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct orch_results orch_results;

typedef enum {
    ORCH_SHOW_MAIN,   /* in the closing summary and on the page */
    ORCH_SHOW_DETAIL, /* on the page */
    ORCH_SHOW_NOWHERE /* but in report.json */
} orch_show;

/* What else there is to say of a result, with the defaults. Later versions add members at the
 * end. */
typedef struct {
    orch_show show;    /* (ORCH_SHOW_MAIN) */
    const char *label; /* for people; a string that is never freed (made from its path) */
    int digits;        /* to show where the run has not measured how many are real (6) */
    bool compared;     /* a run with several lanes measures its digits (true of a number) */
    double scale;      /* its digits count from this size if it is smaller, as near 0 (0) */
    unsigned odd_axes; /* 1 << axis for each mirror that changes its sign (none) */
    double mean, standard_error; /* over time; the library's own recorder sets them (NaN) */
    /* The size of the quantities that it is one of. If it is zero but for rounding, as by symmetry,
     * its digits count from that (the other components, if it is one of a vector) */
    double group_scale;
    /* An error that it is known to have, as from a total that rounding has not conserved. A shadow
     * that begins late inherits that, and cannot measure it (0) */
    double known_error;
} orch_result;

/* Each appends a result, and returns it to be amended before the next call; never NULL. */
ORCH_API orch_result *orch_add_number(orch_results *results, double value, const char *path, ...)
    ORCH_PRINTF(3);
ORCH_API orch_result *orch_add_integer(orch_results *results, int64_t value, const char *path, ...)
    ORCH_PRINTF(3);
/* Shown as the last word of its path, or as "not" and that word. */
ORCH_API orch_result *orch_add_flag(orch_results *results, bool value, const char *path, ...)
    ORCH_PRINTF(3);
/* The text is copied. One whose path ends in ".name" heads the results that follow beside it. */
ORCH_API orch_result *orch_add_text(orch_results *results, const char *value, const char *path, ...)
    ORCH_PRINTF(3);

/* Makes a list at the path, so that it is there even if nothing is added to it. */
ORCH_API void orch_add_list(orch_results *results, const char *path, ...) ORCH_PRINTF(2);

/* Adds lines for people to what `plan` prints.
 *   format  as for printf; each line ends with a newline */
ORCH_API void orch_add_note(orch_results *results, const char *format, ...) ORCH_PRINTF(2);

#ifdef __cplusplus
}
#endif

#endif
