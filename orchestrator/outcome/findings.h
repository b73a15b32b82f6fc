/* What the checks have found. */
#ifndef ORCHESTRATOR_OUTCOME_FINDINGS_H
#define ORCHESTRATOR_OUTCOME_FINDINGS_H

#include "orchestrator/model/system.h"
#include "orchestrator/outcome/trace.h"
#include "support/results.h"

/* Of split mode. */
struct window_findings {
    int64_t passed;
    double max_error; /* NaN before the first window */
    double coverage;  /* the share of the cell steps that were replayed */
    double drift;
    struct trace trace;
};

/* Of the shadow, which ran the steps between `from` and `to` again in another tier. */
struct shadow_findings {
    int64_t steps; /* after which the results were bounded; 0 if they were not */
    int64_t from, to;
    orch_tier tier;
    char device[16];
    bool blown_up, chaotic;
    bool amplified; /* a model that is known to be chaotic has begun to part, so averages count */
    bool on_larger_scale; /* the weakest result's digits count from over 10 times its size */
    /* The results go to and fro, and it began too late to see whether rounding has set the phase.
     */
    bool unsteady;
    double digits;     /* that the weakest main result keeps; of a chaotic run, its average */
    char weakest[64];  /* its path */
    char unjudged[64]; /* the first main result that is not finite, or cannot be told from 0 */
    bool parted;       /* on the way, though the run is not chaotic */
};

/* How one field differs between two lanes, in the case's units. */
struct field_comparison {
    double largest, rms;
    int cell[3];
    double digits;
};

/* The index of the field with the fewest digits, among those that are judged. */
int weakest_field(const struct system *system, const struct field_comparison *fields);

/* As reports and checkpoints hold it. */
json_t *field_comparison_json(const struct field_comparison *field);
struct field_comparison field_comparison_from_json(const json_t *json);

/* Two lanes that parted by more than rounding or chaos can explain. */
struct fault {
    bool found, repeats;
    int64_t after, step; /* it arose after the one step, and by the other */
    int cell[3];
    double error;
    orch_region extent; /* of the damage at `step` */
    const char *device; /* the one that did not repeat itself, or NULL; its lane's */
};

/* Whether the difference between two lanes grows like rounding, or like chaos. */
struct growth {
    bool exponential;
    /* The most by which the error has outgrown the square of time, from any earlier point on.
     * Rounding errors add up as its root, biases in proportion to it, and sheared ones as its
     * square. */
    double excess;

    /* If exponential, the least-squares line: error = initial * exp(rate * step), over these
     * steps. */
    double rate, initial;
    int64_t first_step, last_step;
};

/* One result's averages over time, in two lanes. */
struct compared_average {
    const char *path;
    double means[2], standard_error;
    bool agree;
};

enum noise_verdict {
    NOISE_UNMEASURED,
    NOISE_IDENTICAL,
    NOISE_ROUNDING,
    NOISE_CHAOTIC,
    NOISE_PARTED, /* no digit is left, and the growth does not show why */
    NOISE_FAULT
};

/* Of redundant mode and ensembles. */
struct noise_findings {
    enum noise_verdict verdict;
    int64_t since_step; /* before it the lanes were one, or in coarser tiers */
    double error;
    struct field_comparison fields[ORCH_MAX_GROUPS]; /* between the first two lanes */
    double digits[ORCH_MAX_GROUPS];                  /* of each field, over all the lanes */
    bool has_result_digits;                          /* they are in the results */
    struct trace trace;
    struct growth growth;
    double horizon; /* the time at which one digit is left, if the growth is exponential */
    bool horizon_reached;
    bool settled; /* a small disturbance of the final state was tried, and did not grow */

    /* Lanes in one tier share its bias, which only a lane in f64 shows. */
    bool has_finer_lane;
    double finer_digits[ORCH_MAX_GROUPS]; /* that the first lane has in common with that */

    /* Redundant mode's. */
    bool tiers_differ, libraries_differ, histories_differ;
    int mirror_axis;
    bool same_bits_promised;
    int bisections;
    struct fault fault;
    struct compared_average *averages; /* of a chaotic run */
    int average_count;

    /* An ensemble's. */
    int members; /* 0 in redundant mode */
    uint64_t seed;
    double probability, confidence;
    double *samples; /* [result][member] */
};

static inline bool averages_agree(const struct noise_findings *noise)
{
    bool agree = true;
    for (int index = 0; index < noise->average_count; index++)
        agree &= noise->averages[index].agree;
    return agree;
}

struct guard_findings {
    int64_t steps; /* that led to the final state, and were guarded */
    int64_t alarms;
};

/* All zeros is a run that nothing has checked. */
struct findings {
    struct window_findings windows;
    struct shadow_findings shadow;
    struct noise_findings noise;
    struct guard_findings guard;
};

void findings_free(struct findings *findings);

#endif
