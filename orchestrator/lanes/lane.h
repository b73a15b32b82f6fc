/* A lane is an instance of a model with a role, on a worker. Lanes on different workers run at the
 * same time.
 *
 * Functions that take a `context` are jobs, to be handed to lane_post, lane_call or lanes_call.
 * The others that touch the device may be called only from within a job of that lane. */
#ifndef ORCHESTRATOR_LANES_LANE_H
#define ORCHESTRATOR_LANES_LANE_H

#include "orchestrator/lanes/injection.h"
#include "orchestrator/lanes/nudge.h"
#include "orchestrator/lanes/worker.h"
#include "orchestrator/model/system.h"

struct lane {
    const char *name; /* for messages: its device's id */
    struct worker *worker;
    struct job job;
    orch_warnings *warnings;

    const struct system *system;
    const orch_model *model; /* the system's, or one that distributes it */
    orch_instance instance;  /* exists while its `model` is set */
    orch_tier tier;          /* that the next instance is made in */
    int index;               /* among the plan's lanes */

    bool recorded, passing, trial; /* as in orch_instance */
    bool perturbed;                /* an ensemble's member */
    const orch_model *recording;   /* whose functions the recorder has, once it is open */
    orch_recorder recorder;

    struct injection *injection; /* NULL, or the run's */
    uint64_t seed;               /* of the perturbations */
    struct nudging nudging;      /* of a shadow in the run's own tier */

    /* See guarding.h. */
    bool guarded, is_slab;
    bool guard_is_costly; /* so a sample is no reason to read it */
    atomic_bool alarm;
    int damaged_part;    /* of an alarm: the first of the model's sums that is not 0 */
    int64_t intact_step; /* the latest at which the guard was read, and had no alarm */

    double cell_steps, seconds; /* of all its stepping, replays included */
    double sampling_seconds;
};

/* One that has no instance yet. */
struct lane lane_make(struct worker *worker, const struct system *system, orch_tier tier,
                      orch_warnings *warnings);

/* A lane has one job at a time. */
void lane_post(struct lane *lane, job_function *function, void *context);
status lane_await(struct lane *lane, orch_error *error);
status lane_call(struct lane *lane, job_function *function, void *context, orch_error *error);

/* Waits for all, and gives the gravest status, with its message. */
status lanes_await(struct lane *lanes, int count, orch_error *error);
status lanes_call(struct lane *lanes, int count, job_function *function, void *context,
                  orch_error *error);

/* Gives the lane an instance for the box in its present tier, unless it has that one. */
status lane_prepare(struct lane *lane, const orch_box *box, orch_error *error);
void lane_drop_instance(struct lane *lane);

/* Puts the whole domain in its initial state. No context. */
job_function lane_initialise;

/* Steps to the int64_t step in `context`, with the lane's noise and injection, and waits. */
job_function lane_advance;

/* The same in two halves. The second does nothing if the lane has been waited for since. */
status lane_queue_steps(struct lane *lane, int64_t until, orch_error *error);
status lane_finish_steps(struct lane *lane, orch_error *error);

/* Frees its instance and its recorder. No context. */
job_function lane_dismantle;

#endif
