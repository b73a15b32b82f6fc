/* Changes the storage of values on a device. Both functions queue their work. */
#ifndef PHYSICS_STATE_CONVERT_H
#define PHYSICS_STATE_CONVERT_H

#include "physics/grid.h"
#include "physics/reduce/reduce.h"

/* Rounds to nearest where the tier is narrower. */
status values_convert(struct device *device, struct stream *stream, struct values from, int count,
                      enum tier tier, void *to, struct error *error);

/* Writes, as doubles, the mirror image along an axis of a region's VIEW_FLOW. */
status flow_reflect(struct device *device, struct stream *stream, struct values from,
                    const struct region *region, int axis, void *to, struct error *error);

#endif
