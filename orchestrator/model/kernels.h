/* The kernels and the device memory that the library holds for an instance. */
#ifndef ORCHESTRATOR_MODEL_KERNELS_H
#define ORCHESTRATOR_MODEL_KERNELS_H

#include "orchestrator/model/system.h"

/* Before `create`, since loading code may wait for the whole card. Release in any case. */
status instance_load_kernels(orch_instance *self, orch_error *error);

/* After `destroy`. */
void instance_release(orch_instance *self);

#endif
