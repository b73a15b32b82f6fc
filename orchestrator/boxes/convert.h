/* Changes the storage of values on a device. Both functions queue their work. */
#ifndef ORCHESTRATOR_BOXES_CONVERT_H
#define ORCHESTRATOR_BOXES_CONVERT_H

#include "orchestrator/boxes/grid.h"
#include "orchestrator/boxes/reduce.h"

/* Rounds to nearest where the tier is narrower. */
status values_convert(struct device *device, struct stream *stream, struct values from, int count,
                      orch_tier tier, void *to, orch_error *error);

/* Writes, as doubles, the mirror image along an axis of a region's values. `odd` has a bit for each
 * of the first 64 components that changes its sign. */
status values_reflect(struct device *device, struct stream *stream, struct values from,
                      const orch_region *region, int axis, int components, uint64_t odd, void *to,
                      orch_error *error);

#endif
