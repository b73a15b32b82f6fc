#include "orchestrator/checks/extrapolation.h"

#include <math.h>

/* Whatever is observed, an error is not trusted to fall faster than `trusted_order`. Below
 * `lowest_order` the values are not converging, most often through noise, and order 1 is assumed.
 */
static const double trusted_order = 2, lowest_order = 0.5, highest_order = 16;
static const double safety_of_three = 1.25, safety_of_two = 3; /* Roache's factors */

/* The finest value's error, if errors go as spacing^order, by its difference from another. */
static double error_by(const struct grid_values *grids, int other, double order)
{
    return (grids->value[other] - grids->value[0]) / (pow(grids->spacing[other], order) - 1);
}

/* The one at which both coarse values imply the same error, for values that are monotone. */
static double observed_order(const struct grid_values *grids)
{
    double low = 0, high = highest_order;
    while (high - low > 1e-9) {
        const double order = (low + high) / 2;
        if (fabs(error_by(grids, 2, order)) > fabs(error_by(grids, 1, order)))
            low = order;
        else
            high = order;
    }
    return low;
}

static double spread_of(const struct grid_values *grids)
{
    double least = grids->value[0], most = least;
    for (int index = 1; index < grids->count; index++) {
        least = fmin(least, grids->value[index]);
        most = fmax(most, grids->value[index]);
    }
    return most - least;
}

static void extrapolate_monotone(const struct grid_values *grids, struct uncertainty *uncertainty)
{
    const double observed = observed_order(grids);
    const double order = observed < lowest_order ? 1 : fmin(observed, trusted_order);
    /* Above the trusted order the first difference may be small by chance, so both count. */
    const double error =
        fmax(fabs(error_by(grids, 1, order)), fabs(error_by(grids, 2, trusted_order)));
    const double spread = spread_of(grids);
    uncertainty->grid = fmax(safety_of_three * error, observed < lowest_order ? spread : 0);
    uncertainty->trend = observed < lowest_order ? TREND_DIVERGING : TREND_CONVERGING;
    if (uncertainty->trend == TREND_DIVERGING)
        return;
    uncertainty->order = observed;
    uncertainty->extrapolated = grids->value[0] - error_by(grids, 1, observed);
}

void extrapolate(const struct grid_values *grids, struct uncertainty *uncertainty)
{
    const double *value = grids->value;
    uncertainty->order = uncertainty->extrapolated = NAN;
    uncertainty->grid = spread_of(grids);
    if (uncertainty->grid <= grids->noise) {
        uncertainty->trend = TREND_UNCHANGED;
    } else if (grids->count == 2) {
        uncertainty->trend = TREND_ASSUMED;
        uncertainty->grid = safety_of_two * fabs(error_by(grids, 1, trusted_order));
    } else if (value[1] > value[0] ? value[2] > value[1]
                                   : value[1] < value[0] && value[2] < value[1]) {
        extrapolate_monotone(grids, uncertainty);
    } else {
        uncertainty->trend = TREND_OSCILLATING;
    }
    if (grids->irregular && grids->count > 2)
        uncertainty->grid =
            fmax(safety_of_two / safety_of_three * uncertainty->grid, spread_of(grids));
}
