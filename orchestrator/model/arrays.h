/* The functions that a model may leave to the library, as with a state in self->state. */
#ifndef ORCHESTRATOR_MODEL_ARRAYS_H
#define ORCHESTRATOR_MODEL_ARRAYS_H

#include "orchestrator/model/system.h"

/* Fills in those that the model may leave out, and has. */
void model_add_defaults(orch_model *model);

#endif
