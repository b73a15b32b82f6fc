#include "physics/particles/diffusion.h"

#include <stdlib.h>
#include <string.h>

#include "physics/geometry/vector.h"

/* Twice the lag gives twice the squared displacement in diffusion, and four times in free flight.
 */
static const double most_growth = 2.3;

/* Particles do not move independently, so runs scatter more than a random walk's theory says. */
static const double collective_scatter = 1.5;

static bool add_level(struct diffusion *diffusion, const double (*origin)[3])
{
    const size_t bytes = (size_t)diffusion->tracked * sizeof *origin;
    double(*copy)[3] = calloc(1, bytes);
    if (!copy)
        return false;
    diffusion->origins[diffusion->levels++] = origin ? memcpy(copy, origin, bytes) : copy;
    return true;
}

static double mean_square(const struct diffusion *diffusion, int level,
                          const double (*positions)[3])
{
    double sum = 0, moved[3];
    for (int particle = 0; particle < diffusion->tracked; particle++) {
        vector_subtract(positions[particle], diffusion->origins[level][particle], moved);
        sum += vector_dot(moved, moved);
    }
    return sum / diffusion->tracked;
}

/* The highest level is still in its first window, and hands its origin on before that ends. */
bool diffusion_add(struct diffusion *diffusion, const double (*positions)[3])
{
    const int64_t number = diffusion->samples++;
    const int top = diffusion->levels - 1;
    if (number == 0)
        return add_level(diffusion, positions);
    if (number == INT64_C(1) << top && top + 1 < MOST_LEVELS &&
        !add_level(diffusion, (const double(*)[3])diffusion->origins[top]))
        return false;
    for (int level = 0; level <= top && number % (INT64_C(1) << level) == 0; level++) {
        diffusion->sums[level] += mean_square(diffusion, level, positions);
        memcpy(diffusion->origins[level], positions,
               (size_t)diffusion->tracked * sizeof *positions);
    }
    return true;
}

void diffusion_clear(struct diffusion *diffusion)
{
    for (int level = 0; level < diffusion->levels; level++)
        free(diffusion->origins[level]);
    *diffusion = (struct diffusion){diffusion->tracked};
}

void diffusion_code(struct diffusion *diffusion, struct coder *coder)
{
    int levels = diffusion->levels;
    if (coder->loaded)
        diffusion_clear(diffusion);
    code_integer(coder, &diffusion->samples);
    code_bounded(coder, &levels, diffusion->samples > 0, MOST_LEVELS);
    code_reals(coder, diffusion->sums, MOST_LEVELS);
    coder->failed |= diffusion->samples < 0 || (diffusion->samples == 0 && levels > 0);
    for (int level = 0; level < levels && !coder->failed; level++) {
        coder->failed = level == diffusion->levels && !add_level(diffusion, NULL);
        code_reals(coder, (double *)diffusion->origins[level], 3 * (size_t)diffusion->tracked);
    }
}

int64_t diffusion_windows(const struct diffusion *diffusion, int level)
{
    return level < diffusion->levels ? (diffusion->samples - 1) >> level : 0;
}

double diffusion_displacement(const struct diffusion *diffusion, int level)
{
    const int64_t windows = diffusion_windows(diffusion, level);
    return windows > 0 ? diffusion->sums[level] / (double)windows : NAN;
}

/* Einstein's relation, between the lag of the level and half of it. The difference leaves out the
 * offset that the first, ballistic stretch adds. */
static struct diffusion_estimate estimate_at(const struct diffusion *diffusion, int level)
{
    const double longer = diffusion_displacement(diffusion, level);
    const double shorter = diffusion_displacement(diffusion, level - 1);
    const double walks = (double)diffusion->tracked * (double)diffusion_windows(diffusion, level);
    const double lag = ldexp(1, level - 1);
    return (struct diffusion_estimate){
        .value = longer <= most_growth * shorter ? (longer - shorter) / (6 * lag) : NAN,
        .standard_error = collective_scatter * sqrt(5 / (3 * walks)) * shorter / (6 * lag)};
}

struct diffusion_estimate diffusion_estimate(const struct diffusion *diffusion)
{
    int level = 0;
    while (diffusion_windows(diffusion, level + 1) >= 2)
        level++;
    if (level < 2)
        return (struct diffusion_estimate){NAN, NAN, NAN};
    struct diffusion_estimate estimate = estimate_at(diffusion, level);
    const double change = fabs(estimate.value - estimate_at(diffusion, level - 1).value);
    estimate.change = isnan(change) ? NAN : fmax(change - 2 * estimate.standard_error, 0);
    return estimate;
}
