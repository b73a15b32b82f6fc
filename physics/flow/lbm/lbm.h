/* The lattice Boltzmann solver. docs/methods.md describes the method. */
#ifndef PHYSICS_FLOW_LBM_LBM_H
#define PHYSICS_FLOW_LBM_LBM_H

#include "physics/flow/solver/solver.h"

extern const struct solver_ops lbm_solver;

#endif
