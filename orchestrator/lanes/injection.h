/* --inject: flipped bits, to show that the checks see them. */
#ifndef ORCHESTRATOR_LANES_INJECTION_H
#define ORCHESTRATOR_LANES_INJECTION_H

#include "orchestrator/lanes/worker.h"

enum { MOST_FLIPS = 64, LARGEST_COMPONENT = -1 };

/* The library's own arrays; any other name is that of a model's constant. */
#define ARRAY_SNAPSHOT "snapshot"
#define ARRAY_TRANSFER "transfer"

struct flip {
    int64_t step;
    int lane, bit;
    int cell[3], component; /* of the state, */
    char array[24];         /* unless this names an array, */
    int64_t word;           /* whose words of 32 bits are counted round and round */
    bool fired, landed;     /* the second if it changed anything */
};

struct injection {
    int count;
    struct flip flips[MOST_FLIPS];
};

/* Reads flips joined by "+". Each is "step=S,lane=L,cell=I:J:K,component=C,bit=B", or has
 * "array=NAME,word=W" for the cell, in any order. L, K and W default to 0. STATUS_BAD_INPUT says
 * what is wrong with it. */
status injection_parse(const char *text, struct injection *injection, orch_error *error);

/* STATUS_BAD_INPUT unless it aims at a step of the run, an active cell, and a bit of the tier; or
 * at an array of a `guarded` run. */
status flip_check(const struct flip *flip, const struct system *system, int64_t steps,
                  orch_tier tier, bool guarded, orch_error *error);

/* These take NULL for no injection, and look only at the flips for the instance's lane. */

/* The step after the instance's, and at most `until`, at which it must stop for a flip. */
int64_t injection_next_stop(const struct injection *injection, const orch_instance *instance,
                            int64_t until);

/* Makes each flip once, if the instance is at its step and holds its cell. Without a component it
 * is in the cell's value of largest magnitude. Sets *in_constant if one was in a model's array. */
status injection_fire_if_due(struct injection *injection, orch_instance *instance,
                             struct worker *worker, bool *in_constant, orch_error *error);

/* Likewise for one of the library's arrays, in host memory, from the flip's step on. */
void injection_fire_in(struct injection *injection, int lane, int64_t step, const char *array,
                       void *values, size_t bytes);

#endif
