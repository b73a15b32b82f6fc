/* One window of split mode at a time: the throughput lane sends a tile at its start and the tile's
 * core at its end, and the validator replays the steps in between meanwhile. */
#ifndef ORCHESTRATOR_CHECKS_WINDOW_H
#define ORCHESTRATOR_CHECKS_WINDOW_H

#include <stdatomic.h>

#include "orchestrator/lanes/pair.h"
#include "orchestrator/plan/tiling.h"

struct window {
    int64_t start, end, tile;
};

/* Of the tile's core at the window's end. Both summaries are the validator's work, in its tier. */
struct replay_findings {
    struct difference difference;
    double component_sums[ORCH_MAX_COMPONENTS]; /* of the signed differences */
    orch_summary replayed, received;
};

enum window_phase {
    WINDOW_NONE,
    WINDOW_OPEN,   /* the throughput lane is within the window */
    WINDOW_CLOSED, /* it has sent the end, and the validator is at work or done */
};

struct replay {
    struct lane *runner, *validator;
    struct link *link;
    const struct tiling *tiling;

    enum window_phase phase;
    struct window window;
    struct tile tile;
    struct replay_findings findings;

    struct values opening, closing; /* on the validator's device */
    _Atomic int64_t replay_until;
    bool replayed;
    struct job stepping, comparing;
};

/* Makes room for the runner's present tier; call it again, while no window is open, when that
 * changes. Free it in any case. */
status replay_equip(struct replay *replay, orch_error *error);
void replay_free(struct replay *replay);

/* Drops any window, and waits until the validator stands still. */
void replay_abandon(struct replay *replay);

/* Both return once the runner is free to step. A window may close before its end, at the runner's
 * step. */
status replay_open(struct replay *replay, struct window window, orch_error *error);
status replay_close(struct replay *replay, orch_error *error);

/* Of a closed window: whether the findings are in; and waiting for them, which makes it idle. */
bool replay_is_ready(struct replay *replay);
status replay_collect(struct replay *replay, orch_error *error);

#endif
