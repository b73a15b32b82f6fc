#include "physics/flow/record/steady.h"

#include <math.h>

#include "support/common.h"

enum { WINDOW = 4 }; /* in spacings; the decay is judged over the latest three windows */

/* In units of the tier's roundoff: the least change that a velocity can show, and the most that
 * rounding alone keeps stirring. */
static const double finest_change = 4, loudest_noise = 256;

void steady_init(struct steady_watch *watch, const struct flow_case *flow_case,
                 int64_t least_spacing)
{
    *watch = (struct steady_watch){.flow_case = flow_case,
                                   .least_spacing = least_spacing,
                                   .spacing = least_spacing,
                                   .remaining = INFINITY};
}

/* While an inlet ramps up the flow changes as it is told to, which says nothing of its decay. */
static int64_t ramps_end(const struct problem *problem)
{
    double end = 0;
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            if (problem->boundaries[axis][side].type == BOUNDARY_INLET)
                end = fmax(end, problem->boundaries[axis][side].ramp);
    return (int64_t)fmin(ceil(end / problem->discrete.dt), 0x1p60);
}

static int64_t next_in_sequence(const struct steady_watch *watch)
{
    return watch->first_step + watch->count * watch->spacing;
}

int64_t steady_next_step(const struct steady_watch *watch, int64_t step)
{
    if (watch->flow_case->steady <= 0)
        return INT64_MAX;
    if (watch->count > 0 && next_in_sequence(watch) > step)
        return next_in_sequence(watch);
    const int64_t earliest = MAX(step + 1, ramps_end(&watch->flow_case->problem));
    return (earliest + watch->least_spacing - 1) / watch->least_spacing * watch->least_spacing;
}

static double distance(const double *first, const double *second)
{
    double sum = 0;
    for (int i = 0; i < SKETCH_SIZE; i++)
        sum += (first[i] - second[i]) * (first[i] - second[i]);
    return sqrt(sum);
}

/* The length of the flow's path over some spacings, ending `ago` spacings before the latest sketch.
 * Unlike the net change, it does not vanish when the flow swings back to where it was. */
static double path_length(const struct steady_watch *watch, int ago, int spacings)
{
    double length = 0;
    for (int i = watch->count - 1 - ago; spacings > 0; i--, spacings--)
        length += distance(watch->sketches[i], watch->sketches[i - 1]);
    return length;
}

/* The rest of a geometric series, at the slowest rate of decay in sight: between the windows, or
 * between the halves of the latest, where a slow mode first shows from under a fast one. */
static double extrapolated_change(const struct steady_watch *watch)
{
    const double latest = path_length(watch, 0, WINDOW);
    const double middle = path_length(watch, WINDOW, WINDOW);
    const double oldest = path_length(watch, 2 * WINDOW, WINDOW);
    const double late_half = path_length(watch, 0, WINDOW / 2);
    const double ratio =
        fmax(fmax(middle / oldest, latest / middle), pow(late_half / (latest - late_half), 2));
    return ratio < 1 ? latest * ratio / (1 - ratio) : INFINITY;
}

/* How far rounding tosses the flow about, if it does nothing else; otherwise infinity. */
static double stirring(const struct steady_watch *watch, double loudest)
{
    const double path = path_length(watch, 0, WINDOW);
    const double net =
        distance(watch->sketches[watch->count - 1], watch->sketches[watch->count - 1 - WINDOW]);
    return path <= WINDOW * loudest && net <= 0.5 * path ? path / WINDOW : INFINITY;
}

static void judge(struct steady_watch *watch, int64_t step, orch_tier tier, double norm,
                  orch_warnings *warnings)
{
    const struct problem *problem = &watch->flow_case->problem;
    const double tolerance = watch->flow_case->steady, roundoff = tier_traits(tier).roundoff;
    const double force_norm =
        problem->discrete.force_step * sqrt((double)grid_cells(&problem->grid));
    const double scale = fmax(norm, force_norm);
    if (norm == 0 && path_length(watch, 0, WINDOW) == 0) {
        watch->remaining = 0;
        return;
    }
    const double noise = stirring(watch, loudest_noise * roundoff * scale) / scale;
    /* A flow that comes to rest has a relative change of 1 to the end. */
    const double left_of_peak = norm / watch->largest_norm;
    const double seen = fmin(fmin(extrapolated_change(watch) / scale, noise), left_of_peak);
    watch->remaining = fmax(seen, finest_change * roundoff);

    /* A change of less than the roundoff in each step is lost, so the flow can stall that far from
     * its goal for each step of its decay time, of which a converged run has taken a dozen or
     * so. */
    const double may_hide = roundoff * (double)(step - watch->first_step) / 16;
    /* Noise that is barely over the tolerance soon dips under it. */
    const bool drowned = isfinite(noise) && noise > 2 * tolerance;
    if (steady_reached(watch) && may_hide > tolerance)
        orch_warn(
            warnings,
            "the flow has stopped changing in %s, but rounding in that tier can hide a remaining "
            "change of about %.0e, more than time.steady = %g; for certainty use a finer tier",
            tier_name(tier), may_hide, tolerance);
    else if (!steady_reached(watch) && (drowned || tolerance < finest_change * roundoff))
        orch_warn(
            warnings,
            "rounding in %s hides a change as small as time.steady = %g, so the run cannot be seen "
            "to converge; raise time.steady or use a finer tier",
            tier_name(tier), tolerance);
}

static void make_room(struct steady_watch *watch, int64_t step)
{
    if (watch->count == 0 || step != next_in_sequence(watch)) {
        watch->first_step = step;
        watch->spacing = watch->least_spacing;
        watch->count = 0;
        watch->remaining = INFINITY;
    } else if (watch->count == MAX_SKETCHES) {
        watch->spacing *= 2;
        watch->count /= 2;
        for (int i = 1; i < watch->count; i++)
            memcpy(watch->sketches[i], watch->sketches[2 * i], sizeof watch->sketches[i]);
    }
}

void steady_look(struct steady_watch *watch, int64_t step, const double *sketch, orch_tier tier,
                 orch_warnings *warnings)
{
    static const double rest[SKETCH_SIZE];
    make_room(watch, step);
    memcpy(watch->sketches[watch->count++], sketch, sizeof rest);
    const double norm = distance(sketch, rest);
    watch->largest_norm = fmax(watch->largest_norm, norm);
    if (watch->count > 3 * WINDOW)
        judge(watch, step, tier, norm, warnings);
}

bool steady_reached(const struct steady_watch *watch)
{
    return watch->remaining < watch->flow_case->steady && !watch->is_held;
}

void steady_code(struct steady_watch *watch, struct coder *coder)
{
    code_integer(coder, &watch->spacing);
    code_integer(coder, &watch->first_step);
    code_bounded(coder, &watch->count, 0, MAX_SKETCHES);
    code_reals(coder, (double *)watch->sketches, (size_t)watch->count * SKETCH_SIZE);
    code_reals(coder, &watch->largest_norm, 1);
    code_reals(coder, &watch->remaining, 1);
    if (coder->loaded && watch->flow_case->steady <= 0) /* or it would go stale unwatched */
        steady_init(watch, watch->flow_case, watch->least_spacing);
}
