#include "physics/stokes/resistance.h"

#include "physics/stokes/refinement.h"

/* In the kernels' units. By reciprocity, a row's force or torque is the work of the column's forces
 * on the row's velocities. */
static void find_matrix(const struct refinement *own, int body, double matrix[MOTIONS][MOTIONS])
{
    const size_t length = 3 * (size_t)own->arrays.count, first = (size_t)body * MOTIONS * length;
    for (size_t row = 0; row < MOTIONS; row++)
        for (size_t column = 0; column < MOTIONS; column++) {
            const double *velocity = own->wanted + first + row * length,
                         *force = own->forces + first + column * length;
            matrix[row][column] = 0;
            for (size_t index = 0; index < length; index++)
                matrix[row][column] += velocity[index] * force[index];
        }
}

static double size_of_entry(double matrix[MOTIONS][MOTIONS], int row, int column)
{
    return sqrt(fabs(matrix[row][row] * matrix[column][column]));
}

/* Gauss-Jordan on the first rows and columns, which needs no pivots if the matrix is positive
 * definite. Returns whether those are. */
static bool eliminate(double matrix[MOTIONS][MOTIONS], int rows)
{
    bool definite = true;
    for (int pivot = 0; pivot < rows; pivot++) {
        definite &= matrix[pivot][pivot] > 0;
        for (int row = 0; row < rows; row++) {
            const double factor = matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = 0; column < MOTIONS && row != pivot; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
        }
    }
    return definite;
}

/* For each motion, the largest residual over the largest velocity. */
static double worst_residual(const struct refinement *own)
{
    const size_t length = 3 * (size_t)own->arrays.count;
    double worst = 0;
    for (size_t first = 0; first < (size_t)own->arrays.lines / 3 * length; first += length) {
        double residual = 0, velocity = 0;
        for (size_t index = first; index < first + length; index++) {
            residual = isfinite(own->residual[index]) ? fmax(residual, fabs(own->residual[index]))
                                                      : INFINITY;
            velocity = fmax(velocity, fabs(own->wanted[index]));
        }
        worst = fmax(worst, residual / velocity);
    }
    return worst;
}

status resistance_summarise(orch_instance *self, const orch_region *region, orch_summary *summary,
                            orch_error *error)
{
    (void)region;
    const struct refinement *own = self->content;
    const struct stokes_case *stokes = self->config;
    double *balances = summary->balances, matrix[MOTIONS][MOTIONS];
    TRY(refinement_measure(self, error));
    balances[BALANCE_RESIDUAL] = worst_residual(own);
    summary->unstable = !isfinite(balances[BALANCE_RESIDUAL]);
    for (int body = 0; body < own->arrays.lines / BODY_LINES && self->step > 0; body++) {
        find_matrix(own, body, matrix);
        const double free_drag = 0.75 * stokes->bodies[body].size / stokes->unit;
        if (stokes->tube.radius > 0)
            balances[BALANCE_BLOCKING] =
                fmax(balances[BALANCE_BLOCKING],
                     matrix[stokes->tube.axis][stokes->tube.axis] / free_drag);
        summary->totals[0] += matrix[0][0] + matrix[1][1] + matrix[2][2];
        for (int row = 0; row < MOTIONS; row++)
            for (int column = 0; column < row; column++)
                balances[BALANCE_ASYMMETRY] = fmax(balances[BALANCE_ASYMMETRY],
                                                   fabs(matrix[row][column] - matrix[column][row]) /
                                                       size_of_entry(matrix, row, column));
        balances[BALANCE_INDEFINITE] =
            fmax(balances[BALANCE_INDEFINITE], !eliminate(matrix, MOTIONS));
    }
    return STATUS_OK;
}

/* The matrix is as symmetric as the residual is small, and a step never raises that above rounding.
 */
double resistance_invariants(const void *config, const orch_summary *before,
                             const orch_summary *after, int64_t steps, orch_tier tier,
                             const char **worst)
{
    (void)config, (void)steps;
    const double rounding = 1e4 * tier_traits(tier).roundoff,
                 residual = after->balances[BALANCE_RESIDUAL];
    const double asymmetry = after->balances[BALANCE_ASYMMETRY] / (10 * residual + rounding);
    const double growth = residual / (before->balances[BALANCE_RESIDUAL] + rounding);
    const bool indefinite = after->balances[BALANCE_INDEFINITE] > 0;
    *worst = indefinite           ? "the matrix's definiteness"
             : asymmetry > growth ? "the matrix's symmetry"
                                  : "the residual";
    return indefinite ? INFINITY : fmax(asymmetry, growth);
}

static void add_body(const struct stokes_case *stokes, int body, double matrix[MOTIONS][MOTIONS],
                     orch_results *results)
{
    static const char *const diagonals[] = {"drag", "torque"};
    for (int row = 0; row < MOTIONS; row++)
        for (int column = 0; column < MOTIONS; column++)
            matrix[row][column] *=
                8 * M_PI * stokes->viscosity * pow(stokes->unit, 1 + (row >= 3) + (column >= 3));
    orch_add_text(results, stokes->bodies[body].name, "bodies.%d.name", body);
    for (int motion = 0; motion < MOTIONS; motion++)
        orch_add_number(results, matrix[motion][motion], "bodies.%d.%s.%d", body,
                        diagonals[motion / 3], motion % 3);

    /* Spun about an axis and free of force, a body moves at -A^-1 B times the spin. */
    double solved[MOTIONS][MOTIONS];
    memcpy(solved, matrix, sizeof solved);
    eliminate(solved, 3);
    for (int axis = 0; axis < 3; axis++) {
        const double advance = -2 * M_PI * solved[axis][3 + axis] / solved[axis][axis];
        orch_result *result =
            orch_add_number(results, advance, "bodies.%d.advance_per_turn.%d", body, axis);
        result->group_scale = 2 * M_PI * stokes->bodies[body].size;
        result->scale = 0.01 * result->group_scale;
    }
    for (int row = 0; row < MOTIONS; row++)
        for (int column = 0; column < MOTIONS; column++) {
            orch_result *result = orch_add_number(results, matrix[row][column],
                                                  "bodies.%d.resistance.%d.%d", body, row, column);
            result->show = ORCH_SHOW_DETAIL;
            result->group_scale = size_of_entry(matrix, row, column);
            result->scale = 0.01 * result->group_scale;
        }
}

static void add_check(orch_results *results, double value, const char *path)
{
    orch_result *result = orch_add_number(results, value, "%s", path);
    result->show = ORCH_SHOW_DETAIL;
    result->compared = false;
    result->digits = 2;
    result->scale = 1;
}

status resistance_observe(orch_instance *self, orch_results *results, orch_error *error)
{
    const struct stokes_case *stokes = self->config;
    orch_summary summary = {0};
    TRY(resistance_summarise(self, &self->box.region, &summary, error));
    for (int body = 0; body < stokes->body_count; body++) {
        double matrix[MOTIONS][MOTIONS];
        find_matrix(self->content, body, matrix);
        add_body(stokes, body, matrix, results);
    }
    add_check(results, summary.balances[BALANCE_RESIDUAL], "residual");
    add_check(results, summary.balances[BALANCE_ASYMMETRY], "asymmetry");
    return STATUS_OK;
}
