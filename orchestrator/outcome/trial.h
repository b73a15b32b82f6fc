/* What a trial of a model's first steps has found, and which checks the model goes without. */
#ifndef ORCHESTRATOR_OUTCOME_TRIAL_H
#define ORCHESTRATOR_OUTCOME_TRIAL_H

#include "include/orchestrate/description.h"

enum repeatability { REPEATS_EXACTLY, REPEATS_TO_ROUNDING, REPEATS_NOT };

/* How two runs of the same steps came to differ. */
enum variation { VARIES_BY_INSTANCE, VARIES_BY_HISTORY, VARIES_BY_CALLS };

enum wide_singles {
    SINGLES_AS_CLAIMED,
    SINGLES_SEEM_WIDE, /* its f32 steps gave the values of its f64 steps, rounded, as a very simple
                          one may */
    SINGLES_ARE_WIDE   /* it said so, or it rounds only at the end of a call */
};

/* All zeros is a model that has had none, and is taken to keep the rules. */
struct trial_findings {
    bool held;
    enum repeatability repeats;
    enum variation variation;
    orch_tier varying_tier; /* the finest in which they did */
    enum wide_singles singles;
    const char *noisy_group; /* one whose f64 steps are far noisier than doubles, or NULL */
    double noise;            /* relative to its size */
    /* The rounding units that a step loses of each group's size; 0 if that was not measured. */
    double roundings[ORCH_MAX_GROUPS];
};

/* Whether comparing two lanes of it would mean nothing. */
static inline bool trial_rules_out_checks(const struct trial_findings *trial)
{
    return trial->repeats == REPEATS_NOT || trial->noisy_group;
}

#endif
