/* Problems and running solvers for the solvers' tests. Every function fails the test if it
 * fails. */
#ifndef TESTS_PHYSICS_FLOW_FIXTURE_H
#define TESTS_PHYSICS_FLOW_FIXTURE_H

#include <stdlib.h>

#include "devices/registry/discovery.h"
#include "physics/flow/solver/solver.h"
#include "physics/geometry/bodies.h"
#include "support/common.h"
#include "tests/testing.h"

void set_ends(struct problem *problem, int axis, enum boundary_type lower,
              enum boundary_type upper);
void set_formula(struct field *field, int entry, const char *text);
void set_bodies(struct problem *problem, const struct body *bodies, int count);

/* A body from a byte for each cell; 1 is solid. */
void set_voxels(struct problem *problem, const uint8_t *solid);

void discretise(struct problem *problem);

/* A solver with a device of its own. */
struct run {
    struct device *device;
    struct stream *stream;
    struct solver *solver;
};

/* Whether those made from now on are. True at first. */
extern bool runs_are_guarded;

/* Without a state. */
struct run run_create(const struct problem *problem, orch_box box, orch_tier tier,
                      const char *device, struct device_options options);

/* The whole domain, initialised, on one thread of the CPU. */
struct run run_start(const struct problem *problem, orch_tier tier);

void run_steps(const struct run *run, int steps);

/* Whether the guard's sums match. They must, when a run is freed, unless its guard is closed or
 * paused. */
bool run_is_intact(const struct run *run);
void run_free(struct run *run);

/* The device memory that creating a solver for the whole domain takes. */
double bytes_allocated(const struct problem *problem, orch_tier tier);

/* A view on the host. The caller frees `values`. */
struct view_copy {
    orch_region region;
    orch_tier tier;
    int components;
    size_t bytes;
    void *values;
};

struct view_copy run_export(const struct run *run, enum solver_view view, orch_region region);
struct view_copy run_export_all(const struct run *run, enum solver_view view);
void run_import(const struct run *run, const struct view_copy *state, int64_t step);

/* At a cell's global indices. */
size_t view_copy_index(const struct view_copy *picture, int component, int x, int y, int z);
double view_copy_at(const struct view_copy *picture, int component, int x, int y, int z);
double view_copy_mean(const struct view_copy *picture, int component);

/* The mean of one field of the whole box. */
double run_mean(const struct run *run, enum flow_field field);

/* Both free the second picture. */
void assert_same_bits(const struct view_copy *expected, struct view_copy found);
double relative_gap(const struct view_copy *reference, struct view_copy other);

enum { MOST_BODIES = 2 };
struct body_loads {
    struct body_load of[MOST_BODIES];
};

/* Summed on the host, term by term. */
struct body_loads run_loads(const struct run *run);
void run_add_loads(const struct run *run, struct body_loads *loads);

/* In every view and in the loads, bit for bit. Frees `run`. */
void assert_same_run(const struct run *reference, struct run run);

#endif
