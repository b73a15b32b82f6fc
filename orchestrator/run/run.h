/* A run: lanes on their devices, stepped in legs, with a mode that checks them in between.
 *
 * Everything here is called from the caller's thread while the moving lanes stand still. */
#ifndef ORCHESTRATOR_RUN_RUN_H
#define ORCHESTRATOR_RUN_RUN_H

#include "orchestrator/lanes/hash.h"
#include "orchestrator/lanes/snapshot.h"
#include "orchestrator/plan/plan.h"
#include "orchestrator/run/timing.h"
#include "orchestrator/share/front.h"
#include "orchestrator/store/folder.h"

struct run;

/* Every function is optional. */
struct mode_ops {
    /* Once the lanes exist, before they have a state; and before they go, even if `begin`
     * failed. */
    status (*begin)(struct run *);
    void (*end)(struct run *);

    /* May bring forward the step at which the leg ends. */
    status (*before_leg)(struct run *, int64_t *until);

    /* Also called at step 0. With `settle`, it finishes every check that has begun. It may send the
     * run back, and returns STATUS_CHECK_FAILED to end it. */
    status (*after_leg)(struct run *, bool settle);

    /* A lane has gone unstable, and the run's error says how. Returns STATUS_UNSTABLE if that
     * stands, or else as `after_leg` does. */
    status (*on_unstable)(struct run *);

    /* Whether the present state is one to go back to: no check is open, and none in doubt. */
    bool (*vouches)(const struct run *);

    /* The mode's totals, for snapshots and checkpoints. `restore` takes NULL to start afresh, and
     * makes the mode's files end at the run's step. */
    json_t *(*save)(const struct run *);
    status (*restore)(struct run *, const json_t *saved);

    /* Adds its part to the report, which has the results. `complete`: the lanes can still be
     * read. */
    status (*report)(struct run *, bool complete);
};

/* What the run can go back to. */
struct snapshot {
    int64_t step;
    struct saved_state states[MAX_MEMBERS];
    struct bytes records[MAX_MEMBERS];
    json_t *mode;
};

/* What stays true when the run goes back, and goes on across checkpoints. */
struct ledger {
    json_t *events;
    int64_t failed_windows, rollbacks;
    double seconds;          /* of the legs and the checks between them */
    double checking_seconds; /* of those, standing still for a check or a snapshot */
};

/* The latest checkpoint, which the first lane's spool may still be writing. */
struct saving {
    struct checkpoint_writer *writer; /* NULL once that has been waited for */
    double started;
    _Atomic double seconds; /* that the latest complete one took; 0 before the first */
    atomic_bool under_way;
    bool last; /* the run ends with it, so `hash` is that of the final state */
    struct state_hash hash;
};

struct run {
    struct command *command;
    struct error *error; /* the command's */
    struct plan plan;
    struct flow_case mirrored_case; /* for a mirrored lane's recorder; owns nothing */
    struct text advice;
    struct output_folder folder;
    bool reportable; /* the recorders and the mode exist */

    struct worker workers[MAX_LANES]; /* one for each device of the plan */
    struct lane lanes[MAX_MEMBERS];
    struct link *link; /* from the first lane to the second */

    struct front front; /* in share mode, what the first lane stands for */

    const struct mode_ops *mode;
    void *mode_state;
    double latest_error;     /* of the mode's last comparison, for progress */
    double settling_seconds; /* what the mode expects to need to settle, if it knows */

    int64_t step;
    int64_t resumed_from, checkpoint_step; /* -1 for none */
    struct saving saving;
    struct ledger ledger;
    double started, earlier_seconds; /* wall time of this process, and the ledger's by then */
    struct timing_sheet timing;
    bool interrupted;

    struct snapshot_store store;
    struct snapshot snapshots[2], *trusted;
    double snapshot_due; /* wall time */
};

/* Opens the devices and the link, and gives each lane its recorder. Close it in any case. */
status run_open(struct run *run);
void run_close(struct run *run, status result);

/* The device on which a lane computes that cell. */
struct short_text run_device_at(const struct run *run, int lane, const int cell[3]);

/* Steps to the end, to a steady flow, or until it is told to stop. */
status run_loop(struct run *run);

/* Has each moving lane's recorder look at the flow. */
status run_observe(struct run *run, enum occasion occasion);

/* Of the first lane's state, once the run has ended. */
status run_state_hash(struct run *run, uint64_t *hash);

/* A lane's cell steps a microsecond. One that runs alone is charged with all that holds it up. */
double run_mlups(const struct run *run, int lane);

/* The largest speed so far, in the solver's units, and at least the force times the time step. */
double run_speed_scale(const struct run *run);

/* Records something that happened, with a sentence for people. `cell` and `device` may be NULL. */
json_t *run_event(struct run *run, const char *kind, int64_t step, const int *cell,
                  const char *device, const char *format, ...) PRINTF_LIKE(6);

#endif
