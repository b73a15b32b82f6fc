#include "physics/fvm/fvm.h"
#include "physics/lbm/lbm.h"
#include "physics/solver.h"

const struct solver_ops *const solvers[] = {&lbm_solver, &fvm_solver, NULL};
