/* The memory through which a lane's samples, fields and checkpoints leave. */
#ifndef ORCHESTRATOR_LANES_OUTPUT_H
#define ORCHESTRATOR_LANES_OUTPUT_H

#include "orchestrator/lanes/lane.h"

/* On the device of each lane that has a recorder, at most. */
double output_sampler_bytes(const struct flow_case *flow_case, const struct machine_device *device);

/* On the host, for the first lane. Where the case asks for fields or checkpoints along the way, it
 * holds a whole one of each if it can, so that the lane need not wait for the disk. */
size_t output_ring_bytes(const struct flow_case *flow_case, const struct machine_device *device,
                         enum tier tier);

/* A job: gives the lane a spool whose ring has the size_t in `context`. */
job_function lane_open_spool;

#endif
