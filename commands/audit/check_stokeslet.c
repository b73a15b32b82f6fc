/* The control: a unit sphere's resistance to creeping flow, from regularised Stokeslets.
 *
 * Forces live on a coarse set of points, and each point of a finer quadrature takes the force of
 * its nearest neighbour among them. Gathering the quadrature is the matrix product. Its terms are
 * mostly of one sign and the answer is a sum, so nothing magnifies their errors. */
#include <stdlib.h>
#include <string.h>

#include "commands/audit/checks.h"

/* Points are a cube's faces, divided and blown up onto the sphere. */
enum {
    COARSE_SIDE = 4,
    FINE_SIDE = 16,
    COARSE = 6 * COARSE_SIDE * COARSE_SIDE,
    FINE = 6 * FINE_SIDE * FINE_SIDE,
    UNKNOWNS = 3 * COARSE,
};

#define REGULARISATION 0.01

struct sphere {
    double coarse[COARSE][3], fine[FINE][3];
    int nearest[FINE];
    double neighbours[FINE][COARSE];       /* 1 for the nearest */
    double kernel[UNKNOWNS][3][FINE];      /* [point and velocity component][force component] */
    double gathered[UNKNOWNS][3][COARSE];  /* kernel times neighbours */
    double system[UNKNOWNS][UNKNOWNS + 1]; /* with its right-hand side */
};

static void spread_points(int side, double (*points)[3])
{
    for (int index = 0; index < 6 * side * side; index++) {
        const int face = index / (side * side), row = index / side % side, column = index % side;
        const double on_cube[3] = {face % 2 ? 1 : -1, (2.0 * row + 1) / side - 1,
                                   (2.0 * column + 1) / side - 1};
        const double length = sqrt(1 + on_cube[1] * on_cube[1] + on_cube[2] * on_cube[2]);
        for (int axis = 0; axis < 3; axis++)
            points[index][(face / 2 + axis) % 3] = on_cube[axis] / length;
    }
}

/* Cortez's Stokeslet, at unit viscosity, from one fine point to every coarse one. */
static void add_fine_point(struct sphere *sphere, int fine)
{
    const double blur = REGULARISATION * REGULARISATION;
    double least = INFINITY;
    for (int coarse = 0; coarse < COARSE; coarse++) {
        double r[3], square = 0;
        for (int axis = 0; axis < 3; axis++) {
            r[axis] = sphere->coarse[coarse][axis] - sphere->fine[fine][axis];
            square += r[axis] * r[axis];
        }
        const double scale = 1 / (8 * M_PI * (square + blur) * sqrt(square + blur));
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                sphere->kernel[3 * coarse + i][j][fine] =
                    scale * ((i == j) * (square + 2 * blur) + r[i] * r[j]);
        if (square < least) {
            least = square;
            sphere->nearest[fine] = coarse;
        }
    }
    sphere->neighbours[fine][sphere->nearest[fine]] = 1;
}

/* Gauss-Jordan elimination. Each point's own forces dominate its rows, so it needs no pivoting. */
static void eliminate(double system[UNKNOWNS][UNKNOWNS + 1])
{
    for (int pivot = 0; pivot < UNKNOWNS; pivot++)
        for (int row = 0; row < UNKNOWNS; row++) {
            const double factor = system[row][pivot] / system[pivot][pivot];
            for (int column = pivot; column <= UNKNOWNS && row != pivot; column++)
                system[row][column] -= factor * system[pivot][column];
        }
}

/* The force that moves the sphere along x at unit speed, over Stokes's 6 pi. */
static double resistance(struct sphere *sphere)
{
    for (int row = 0; row < UNKNOWNS; row++) {
        for (int column = 0; column < UNKNOWNS; column++)
            sphere->system[row][column] = sphere->gathered[row][column % 3][column / 3];
        sphere->system[row][UNKNOWNS] = row % 3 == 0;
    }
    eliminate(sphere->system);
    double force = 0;
    for (int fine = 0; fine < FINE; fine++) {
        const int unknown = 3 * sphere->nearest[fine];
        force += sphere->system[unknown][UNKNOWNS] / sphere->system[unknown][unknown];
    }
    return force / (6 * M_PI);
}

static void gather_on_host(struct sphere *sphere)
{
    memset(sphere->gathered, 0, sizeof sphere->gathered);
    for (int row = 0; row < UNKNOWNS; row++)
        for (int j = 0; j < 3; j++)
            for (int fine = 0; fine < FINE; fine++)
                sphere->gathered[row][j][sphere->nearest[fine]] += sphere->kernel[row][j][fine];
}

status check_stokeslet(const struct audit_check *check, struct workbench *bench,
                       enum gemm_precision precision, struct evidence *evidence, orch_error *error)
{
    (void)check;
    struct sphere *sphere = calloc(1, sizeof *sphere);
    if (!sphere)
        return OUT_OF_MEMORY(error);
    spread_points(COARSE_SIDE, sphere->coarse);
    spread_points(FINE_SIDE, sphere->fine);
    for (int fine = 0; fine < FINE; fine++)
        add_fine_point(sphere, fine);

    const struct host_product product = {.rows = 3 * UNKNOWNS,
                                         .columns = COARSE,
                                         .depth = FINE,
                                         .a = **sphere->kernel,
                                         .b = *sphere->neighbours,
                                         .c = **sphere->gathered};
    const status result = workbench_multiply(bench, precision, &product, error);
    if (result == STATUS_OK) {
        const double computed = resistance(sphere);
        gather_on_host(sphere);
        evidence_add(evidence, computed, resistance(sphere));
    }
    free(sphere);
    return result;
}
