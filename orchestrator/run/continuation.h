/* What one process hands the next when a GPU is lost: the folder, the time used and the losses. */
#ifndef ORCHESTRATOR_RUN_CONTINUATION_H
#define ORCHESTRATOR_RUN_CONTINUATION_H

#include "orchestrator/run/run.h"

struct continuation {
    json_t *json;        /* NULL in the first process */
    struct text devices; /* those lost so far, by bus id, comma-separated */
};

/* Reads the options' continuation, if there is one, and turns them into those of a resumed run. The
 * options then point into it. Free it in any case. */
status continuation_read(struct continuation *continuation, struct command *command);

/* Adds the losses to the run's events, unless its checkpoint had them. */
void continuation_add_events(const struct continuation *continuation, struct run *run);

/* After STATUS_DEVICE_LOST: saves the trusted snapshot as the checkpoint, and sets the command's
 * continuation. Sets none if it cannot tell which device was lost, or cannot save. */
void continuation_write(const struct continuation *continuation, struct run *run);

void continuation_free(struct continuation *continuation);

#endif
