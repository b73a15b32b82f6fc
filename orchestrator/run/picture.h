/* A small slice through a lane's first field, for the report's page. */
#ifndef ORCHESTRATOR_RUN_PICTURE_H
#define ORCHESTRATOR_RUN_PICTURE_H

#include "orchestrator/lanes/lane.h"
#include "orchestrator/outcome/outcome.h"

/* `other` is NULL, or a lane at the same step. A system of one dimension gets no picture, and nor
 * does a failure. The caller frees the pixels. */
status picture_take(struct lane *lane, struct lane *other, struct picture *picture,
                    orch_error *error);

#endif
