/* Cuts a domain into tiles that can each be replayed alone for one window. */
#ifndef ORCHESTRATOR_PLAN_TILING_H
#define ORCHESTRATOR_PLAN_TILING_H

#include "orchestrator/model/system.h"

struct tiling {
    struct grid grid;
    int margin;
    int counts[3];
};

/* The core is compared. The box is the core with its margin, cut off at walls and wrapped round
 * periodic ends: what is wrong at a stale face cannot reach the core within the window. */
struct tile {
    orch_region core;
    orch_box box;
};

/* Cores have at most `edge` cells a side, except along a periodic axis that a box would lap. An
 * edge of 0, or a model that reaches everywhere, gives one tile. */
struct tiling tiling_make(const struct system *system, int64_t edge, int64_t window);

int64_t tiling_count(const struct tiling *tiling);
struct tile tiling_tile(const struct tiling *tiling, int64_t index);

/* A tile whose core and box are, along each axis, as large as any. */
struct tile tiling_largest(const struct tiling *tiling);

/* The tile for the turn'th window of a round. A round visits every tile once, far apart in turn. */
int64_t tiling_visit(const struct tiling *tiling, int64_t turn);

#endif
