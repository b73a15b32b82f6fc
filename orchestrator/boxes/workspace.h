/* The buffers that the library keeps beside a device's stream, and lends to a model within a call.
 * An instance's `workspace` is one. */
#ifndef ORCHESTRATOR_BOXES_WORKSPACE_H
#define ORCHESTRATOR_BOXES_WORKSPACE_H

#include "orchestrator/boxes/chunks.h"
#include "orchestrator/boxes/reduce.h"
#include "orchestrator/boxes/spool.h"

enum { WORKSPACE_LEAST_COMPONENTS = 10 };

struct workspace {
    struct chunk_limit limit; /* of at least that many values for each cell of a row */
    void *view, *spare;       /* on the device, each for a chunk of doubles */
    struct reducer *reducer;  /* for a chunk's lines */
    struct spool *spool;      /* the first lane's, through which files are written */

    /* The model's, from one instance to the next. It is freed before the device is closed. */
    void *kept;
    void (*free_kept)(void *kept);
};

#endif
