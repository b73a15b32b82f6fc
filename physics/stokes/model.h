/* Stokes resistance as a model. */
#ifndef PHYSICS_STOKES_MODEL_H
#define PHYSICS_STOKES_MODEL_H

#include "include/orchestrate/model.h"

orch_model stokes_model(void);

#endif
