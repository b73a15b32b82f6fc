#include "physics/lbm/lbm.h"
#include "physics/solver.h"

const struct solver_ops *const solvers[] = {&lbm_solver, NULL};
