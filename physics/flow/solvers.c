#include "physics/flow/fvm/fvm.h"
#include "physics/flow/lbm/lbm.h"
#include "physics/flow/solver/solver.h"

const struct solver_ops *const solvers[] = {&lbm_solver, &fvm_solver, NULL};
