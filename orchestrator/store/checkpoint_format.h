/* What the writer and the reader of checkpoints agree on. */
#ifndef ORCHESTRATOR_STORE_CHECKPOINT_FORMAT_H
#define ORCHESTRATOR_STORE_CHECKPOINT_FORMAT_H

#include <stdio.h>

#include "orchestrator/model/system.h"
#include "support/text.h"

enum { CHECKPOINT_FORMAT = 1 };

/* `member` is "" for the lane's group, or such as "/state". */
static inline struct short_text checkpoint_lane_path(int lane, const char *member)
{
    struct short_text path;
    snprintf(path.text, sizeof path.text, "/lanes/%d%s", lane, member);
    return path;
}

static inline size_t checkpoint_row_values(const struct system *system)
{
    return (size_t)system->components[VIEW_STATE] * (size_t)system->grid.cells[0];
}

#endif
