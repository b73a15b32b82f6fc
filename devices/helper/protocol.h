/* What passes between the library and orchestrate-probe, its helper program.
 *
 *     orchestrate-probe PROTOCOL list
 *     orchestrate-probe PROTOCOL BACKEND ERRAND...
 *     orchestrate-probe PROTOCOL DEVICE THREADS THOROUGH STEPS
 *
 * STEPS has a bit for each step that is wanted; the first, opening the device, is always taken.
 * The helper answers on ANSWER_DESCRIPTOR: with a
 * struct probe_listing, or with a struct probe_answer for each step in turn. It ends at the first
 * step that fails, since that may have poisoned its process. An errand is a back end's own. */
#ifndef DEVICES_HELPER_PROTOCOL_H
#define DEVICES_HELPER_PROTOCOL_H

#include "devices/description.h"

enum { ANSWER_DESCRIPTOR = 3, EXIT_WRONG_PROTOCOL = 64 };

enum probe_subject { SUBJECT_OPEN, SUBJECT_ARITHMETIC, SUBJECT_MEMORY, SUBJECT_FUNCTIONS };

struct probe_step {
    enum probe_subject subject;
    orch_tier tier;
};

enum { STEP_COUNT = 2 + 2 * ARITHMETIC_TIERS };

/* The safest come first. */
static inline struct probe_step probe_step(int index)
{
    static const struct probe_step steps[STEP_COUNT] = {
        {SUBJECT_OPEN, TIER_F32},
        {SUBJECT_ARITHMETIC, TIER_F32},
        {SUBJECT_MEMORY, TIER_F32},
        {SUBJECT_ARITHMETIC, TIER_F64},
        {SUBJECT_ARITHMETIC, TIER_F64_PRECISE},
        {SUBJECT_ARITHMETIC, TIER_DF64},
        {SUBJECT_FUNCTIONS, TIER_F32},
        {SUBJECT_FUNCTIONS, TIER_F64},
        {SUBJECT_FUNCTIONS, TIER_F64_PRECISE},
        {SUBJECT_FUNCTIONS, TIER_DF64},
    };
    return steps[index];
}

struct probe_answer {
    status outcome;
    orch_error error;
    double digits;
    double rate, spread; /* GFLOP/s or GB/s */
    double launch_seconds;
    double memory_free_bytes; /* of a card that has just been opened */
};

struct probe_listing {
    status outcome;
    orch_error error;
    struct inventory inventory;
};

/* Answers are plain bytes, so both sides must be of one layout. Raise the first term with any
 * change to the steps or to what a member means. */
#define PROBE_PROTOCOL                                                                             \
    ((long)(2000000 + sizeof(struct probe_listing) + sizeof(struct probe_answer)))

#endif
