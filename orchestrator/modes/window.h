/* One window of split mode at a time: the throughput lane sends a tile at its start and the tile's
 * core at its end, and the validator replays the steps in between meanwhile. */
#ifndef ORCHESTRATOR_MODES_WINDOW_H
#define ORCHESTRATOR_MODES_WINDOW_H

#include <stdatomic.h>

#include "orchestrator/lanes/pair.h"
#include "orchestrator/plan/tiling.h"

struct window {
    int64_t start, end, tile;
};

/* Of the tile's core at the window's end. Both totals are the validator's work, in its tier. */
struct findings {
    struct difference difference;
    struct flow_totals replayed, received;
};

enum audit_phase {
    AUDIT_IDLE,
    AUDIT_OPEN,   /* the throughput lane is within the window */
    AUDIT_CLOSED, /* it has sent the end, and the validator is at work or done */
};

struct audit {
    struct lane *runner, *validator;
    struct link *link;
    const struct tiling *tiling;

    enum audit_phase phase;
    struct window window;
    struct tile tile;
    struct findings findings;

    struct values opening, closing; /* on the validator's device */
    _Atomic int64_t replay_until;
    bool replayed;
    struct job replay, compare;
};

/* Makes room for the runner's present tier; call it again, while no window is open, when that
 * changes. Free it in any case. */
status audit_equip(struct audit *audit, struct error *error);
void audit_free(struct audit *audit);

/* Both return once the runner is free to step. A window may close before its end, at the runner's
 * step. */
status audit_open(struct audit *audit, struct window window, struct error *error);
status audit_close(struct audit *audit, struct error *error);

/* Of a closed window: whether the findings are in; and waiting for them, which makes it idle. */
bool audit_is_ready(struct audit *audit);
status audit_collect(struct audit *audit, struct error *error);

#endif
