/* A lane is a solver with a role, on a worker. Lanes on different workers run at the same time.
 *
 * Functions that take a `context` are jobs, to be handed to lane_post, lane_call or lanes_call.
 * The others that touch the device may be called only from within a job of that lane. */
#ifndef ORCHESTRATOR_LANES_LANE_H
#define ORCHESTRATOR_LANES_LANE_H

#include "orchestrator/lanes/drill.h"
#include "orchestrator/lanes/worker.h"
#include "orchestrator/record/recorder.h"
#include "physics/state/jitter.h"

/* Stands in for a lane's solver where the domain is cut across devices. */
struct delegate {
    status (*create)(struct delegate *, const struct solver_setup *, struct solver **,
                     struct error *);
    status (*advance)(struct delegate *, int64_t until, struct error *);
    status (*plan_samples)(struct delegate *, const struct sample_plan *, struct error *);
    status (*sample)(struct delegate *, unsigned parts, void *block, struct error *); /* waits */
};

struct lane {
    int index;
    struct worker *worker;
    struct job job;
    struct warnings *warnings;

    struct problem problem; /* the case's, or its reflection; owns nothing */
    struct state_layout layout;
    enum tier tier;
    struct solver *solver;
    struct delegate *delegate; /* or NULL */
    struct recorder *recorder; /* NULL in a lane that only replays */
    struct sampler *sampler;   /* for the recorder, unless there is a delegate */
    struct spool *spool;       /* the first lane's, for files */
    int slots;                 /* of that sampler */
    unsigned queued_parts;     /* for the delegate */
    bool busy;                 /* steps are queued that have not been waited for */

    struct drill *drill; /* NULL unless one is aimed at this lane */
    bool noisy;          /* an ensemble's member */
    uint64_t seed;
    struct jitter jitter;

    double cell_steps, seconds; /* of all its stepping, replays included */
    double sampling_seconds;
};

/* A lane has one job at a time. */
void lane_post(struct lane *lane, job_function *function, void *context);
status lane_await(struct lane *lane, struct error *error);
status lane_call(struct lane *lane, job_function *function, void *context, struct error *error);

/* Waits for all, and gives the gravest status, with its message. */
status lanes_await(struct lane *lanes, int count, struct error *error);
status lanes_call(struct lane *lanes, int count, job_function *function, void *context,
                  struct error *error);

/* Gives the lane a solver for the box in its present tier, unless it has that one. */
status lane_prepare(struct lane *lane, const struct box *box, struct error *error);

/* Puts the whole domain in its initial state. No context. */
job_function lane_initialise;

/* Steps to the int64_t step in `context`, with the lane's noise and drill, and waits. */
job_function lane_advance;

/* The same in two halves. The second does nothing if the lane has been waited for since. */
status lane_queue_steps(struct lane *lane, int64_t until, struct error *error);
status lane_finish_steps(struct lane *lane, struct error *error);

/* Frees its solver, sampler, recorder and spool. No context. */
job_function lane_dismantle;

#endif
