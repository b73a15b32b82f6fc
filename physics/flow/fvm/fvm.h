/* The finite-volume solver: incompressible flow on a staggered grid. See docs/methods.md. */
#ifndef PHYSICS_FLOW_FVM_FVM_H
#define PHYSICS_FLOW_FVM_FVM_H

#include "physics/flow/solver/solver.h"

extern const struct solver_ops fvm_solver;

#endif
