/* The steps of a D3Q19 collision that array libraries write as matrix products. */
#include <stdlib.h>

#include "commands/audit/checks.h"
#include "physics/flow/lbm/lattice.h"

enum { DIRECTIONS = D3Q19, CELLS = 1024 };

/* A creeping flow, as in a rock's pores, and the fastest that a lattice should carry. */
#define SLOW_SPEED 3e-5
#define FAST_SPEED 0.1
#define FORCE 1e-6

/* Less the weight, at unit density, from the projection c.u and the square u.u. */
static double shifted_equilibrium(int direction, double projection, double square)
{
    return lattice_weight(D3Q19, direction) *
           (3 * projection + 4.5 * projection * projection - 1.5 * square);
}

/* Guo's source term, but for its factor 1 - 1 / (2 tau). */
static double forcing(int direction, double velocity_projection, double force_projection,
                      double power)
{
    return lattice_weight(D3Q19, direction) *
           (3 * (force_projection - power) + 9 * velocity_projection * force_projection);
}

status check_moment(const struct audit_check *check, struct workbench *bench,
                    enum gemm_precision precision, struct evidence *evidence, orch_error *error)
{
    double(*populations)[CELLS] = malloc(DIRECTIONS * sizeof *populations);
    if (!populations)
        return OUT_OF_MEMORY(error);
    double along_x[DIRECTIONS], momentum[CELLS];
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        along_x[direction] = lattice_velocity(direction, 0);
        for (int cell = 0; cell < CELLS; cell++)
            populations[direction][cell] =
                (check->shifted ? 0 : lattice_weight(D3Q19, direction)) +
                shifted_equilibrium(direction, along_x[direction] * SLOW_SPEED,
                                    SLOW_SPEED * SLOW_SPEED);
    }
    const struct host_product product = {1, CELLS, DIRECTIONS, along_x, *populations, momentum};
    const status result = workbench_multiply(bench, precision, &product, error);
    for (int cell = 0; cell < CELLS && result == STATUS_OK; cell++)
        evidence_add(evidence, momentum[cell], SLOW_SPEED);
    free(populations);
    return result;
}

/* A vector in each cell, and its projections on the directions: exact, and by the device. */
struct projected {
    double vectors[3][CELLS];
    double exact[DIRECTIONS][CELLS], computed[DIRECTIONS][CELLS];
};

/* Each component is a wave of its own length, so the vectors point every way. */
static status project(struct workbench *bench, enum gemm_precision precision, double size,
                      struct projected *field, orch_error *error)
{
    double directions[DIRECTIONS][3];
    for (int axis = 0; axis < 3; axis++)
        for (int cell = 0; cell < CELLS; cell++)
            field->vectors[axis][cell] = size / sqrt(3) * sin(cell * sqrt(2 + axis + size));
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int axis = 0; axis < 3; axis++) {
            directions[direction][axis] = lattice_velocity(direction, axis);
            for (int cell = 0; cell < CELLS; cell++)
                field->exact[direction][cell] +=
                    directions[direction][axis] * field->vectors[axis][cell];
        }
    const struct host_product product = {DIRECTIONS,  CELLS,           3,
                                         *directions, *field->vectors, *field->computed};
    return workbench_multiply(bench, precision, &product, error);
}

static double dot(const struct projected *a, const struct projected *b, int cell)
{
    double sum = 0;
    for (int axis = 0; axis < 3; axis++)
        sum += a->vectors[axis][cell] * b->vectors[axis][cell];
    return sum;
}

status check_equilibrium(const struct audit_check *check, struct workbench *bench,
                         enum gemm_precision precision, struct evidence *evidence,
                         orch_error *error)
{
    (void)check;
    struct projected *u = calloc(1, sizeof *u);
    if (!u)
        return OUT_OF_MEMORY(error);
    const status result = project(bench, precision, FAST_SPEED, u, error);
    for (int i = 0; i < DIRECTIONS; i++)
        for (int cell = 0; cell < CELLS; cell++)
            evidence_add(evidence, shifted_equilibrium(i, u->computed[i][cell], dot(u, u, cell)),
                         shifted_equilibrium(i, u->exact[i][cell], dot(u, u, cell)));
    free(u);
    return result;
}

status check_forcing(const struct audit_check *check, struct workbench *bench,
                     enum gemm_precision precision, struct evidence *evidence, orch_error *error)
{
    (void)check;
    struct projected *u = calloc(2, sizeof *u);
    if (!u)
        return OUT_OF_MEMORY(error);
    struct projected *force = u + 1;
    status result = project(bench, precision, FAST_SPEED, u, error);
    if (result == STATUS_OK)
        result = project(bench, precision, FORCE, force, error);
    for (int i = 0; i < DIRECTIONS; i++)
        for (int cell = 0; cell < CELLS; cell++) {
            const double power = dot(u, force, cell);
            evidence_add(evidence,
                         forcing(i, u->computed[i][cell], force->computed[i][cell], power),
                         forcing(i, u->exact[i][cell], force->exact[i][cell], power));
        }
    free(u);
    return result;
}
