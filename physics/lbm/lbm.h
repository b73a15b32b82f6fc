/* The lattice Boltzmann solver. docs/lbm.md describes the method. */
#ifndef PHYSICS_LBM_LBM_H
#define PHYSICS_LBM_LBM_H

#include "physics/solver.h"

extern const struct solver_ops lbm_solver;

#endif
