/* Problems for the LBM tests. */
#ifndef TESTS_PHYSICS_FLOW_LBM_SCENES_H
#define TESTS_PHYSICS_FLOW_LBM_SCENES_H

#include "physics/flow/lbm/lbm.h"
#include "tests/physics/flow/fixture.h"

/* Periodic, at rest, TRT, in lattice units. A size of 0 along z makes it 2-D. */
struct problem lattice_problem(int x, int y, int z, double tau);

/* Discretised problems that between them reach every kernel and every kind of link and corner. */
enum { SCENES = 11 };
struct problem scene(int index);

#endif
