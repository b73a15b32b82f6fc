/* Problems for the finite-volume tests. Every function fails the test if it fails. */
#ifndef TESTS_PHYSICS_FLOW_FVM_CASES_H
#define TESTS_PHYSICS_FLOW_FVM_CASES_H

#include "tests/physics/flow/fixture.h"

/* Periodic and at rest, with cubic cells and the portable transform. A size of 0 along z makes it
 * 2-D. The reference speed is 1. */
struct problem fvm_problem(int x, int y, int z, double spacing, double viscosity);

/* A unit square with a moving lid. */
struct problem fvm_cavity(int cells, double viscosity);

/* Discretised problems that between them reach every kernel and every kind of end and corner. */
enum { FVM_SCENES = 8 };
struct problem fvm_scene(int index);

/* The largest magnitude of a field, in the solver's units. */
double largest_of(const struct run *run, enum flow_field field);
double largest_speed(const struct run *run);

/* The largest difference in a compared component of two runs' states. */
double state_gap(const struct run *one, const struct run *other);

/* Another run of the problem, from the present state of this one, rounded to the tier. */
struct run run_fork(const struct run *run, const struct problem *problem, orch_tier tier);

#endif
