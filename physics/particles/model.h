/* Molecular dynamics as a model. */
#ifndef PHYSICS_PARTICLES_MODEL_H
#define PHYSICS_PARTICLES_MODEL_H

#include "include/orchestrate/model.h"

orch_model particle_model(void);

#endif
