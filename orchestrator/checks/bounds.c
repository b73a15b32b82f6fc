#include "orchestrator/checks/bounds.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "orchestrator/checks/growth.h"

static const double margin = 1.3;
static const double parted = 0.03;         /* a relative gap at which a trajectory is lost */
static const double faintest_swing = 1e-3; /* of a result that has not settled */
static const double standard_errors = 4;   /* by which two chaotic averages may differ */
static const double amplified = 1000;      /* rounding units, in a model known to be chaotic */

/* What holds for all the results. */
struct basis {
    const struct marks *marks;
    const struct mark *last;
    int64_t from, length; /* of the shadow */
    double steps;         /* of the run */
    bool exact;           /* one shadow has gone the whole way */
    bool nudged;          /* it is in the run's own tier */
    double roundoff, shadow_roundoff;
    double linear;      /* steps / length: what a steady bias adds up to, if nothing damps it */
    double faster;      /* the same by the fields' growth, if that is faster; otherwise 0 */
    double field_error; /* the first field's relative gap, times `linear` */
    bool lost, chaotic; /* a field has no digits left: at the last mark, and over the whole run */
    bool toppling;      /* a gap grows exponentially, and in the whole run would have grown large */
    bool amplified;     /* see shadow_findings */
    bool unsteady;      /* see shadow_findings */
    double widest_swing; /* of a main result, relative to its size, if unsteady or chaotic */
};

/* The relative gap of a field against the steps since the shadow began. It never falls, and a field
 * that decays keeps its largest size, or the floor under it would look like growth. */
static void trace_field(const struct basis *basis, int field, struct trace *trace)
{
    double size = 0, gap = 0;
    for (const struct mark *mark = basis->marks->entries; mark <= basis->last; mark++) {
        size = fmax(size, mark->field_sizes[field]);
        gap = fmax(gap, size > 0 ? mark->field_gaps[field] / size : 0);
        trace_add(trace, mark->step - basis->from, gap);
    }
}

/* The power of time with which the gap grew between two shares of the shadow's length. */
static double growth_power(const struct trace *trace, double from, double to)
{
    const struct trace_point *last = &trace->points[trace->count - 1], *first = trace->points;
    const double length = (double)last->step;
    while (last > first && (double)last[-1].step >= to * length)
        last--;
    while (first + 1 < last && (double)first[1].step <= from * length)
        first++;
    return first < last && first->error > 0
               ? log(last->error / first->error) / log((double)last->step / (double)first->step)
               : 0;
}

/* A power that itself rises is the start of an exponential. */
static double faster_growth(const struct basis *basis, const struct trace *trace)
{
    const double power = growth_power(trace, 0.5, 1);
    if (basis->exact || power < 1.2)
        return 0;
    const bool rises = power > growth_power(trace, 0.25, 0.5) + 0.2;
    return fmax(pow(basis->linear, power), rises ? exp((power - 0.5) * (basis->linear - 1)) : 0);
}

static void judge_growth(struct basis *basis, const struct system *system)
{
    for (int field = 0; field < system->field_count; field++) {
        if (system->fields[field].about_mean)
            continue;
        struct trace trace = {0};
        trace_field(basis, field, &trace);
        const double gap = trace.points[trace.count - 1].error;
        const double faster = faster_growth(basis, &trace);
        const bool exponential = growth_fit(&trace, basis->roundoff).exponential;
        const bool lost = gap >= parted && exponential;
        basis->toppling |= exponential && gap * faster >= parted;
        basis->field_error = field == 0 ? gap * basis->linear : basis->field_error;
        basis->faster = fmax(basis->faster, faster);
        basis->lost |= lost;
        basis->chaotic |= lost || (gap * faster >= parted && gap * basis->linear < parted);
    }
}

bool bounds_lanes_have_parted(const struct marks *marks, const struct system *system, int64_t from,
                              orch_tier own)
{
    if (marks->count == 0)
        return false;
    struct basis basis = {marks, &marks->entries[marks->count - 1], from, .exact = true,
                          .roundoff = tier_traits(own).roundoff};
    judge_growth(&basis, system);
    return basis.lost;
}

/* One result at the marks. */
struct course {
    double own, shadow;               /* at the last */
    double own_peak, shadow_peak;     /* magnitudes, at all of them */
    double least, most;               /* of the shadow, in the last eighth of the run */
    double own_least, own_most;       /* likewise */
    double gaps[2], sizes_of_gaps[2]; /* means over the shadow's third and fourth quarters */
};

static struct course course_of(const struct basis *basis, int index)
{
    const struct mark *last = basis->last;
    struct course course = {last->own[index], last->shadow[index], .least = NAN,
                            .most = NAN,      .own_least = NAN,    .own_most = NAN};
    int counts[2] = {0};
    for (const struct mark *mark = basis->marks->entries; mark <= last; mark++) {
        const double own = mark->own[index], shadow = mark->shadow[index];
        const int64_t ago = last->step - mark->step;
        course.own_peak = fmax(course.own_peak, fabs(own));
        course.shadow_peak = fmax(course.shadow_peak, fabs(shadow));
        if (8 * (double)ago <= basis->steps) {
            course.least = fmin(course.least, shadow);
            course.most = fmax(course.most, shadow);
            course.own_least = fmin(course.own_least, own);
            course.own_most = fmax(course.own_most, own);
        }
        if (2 * ago < basis->length && isfinite(own - shadow)) {
            const int quarter = 4 * ago < basis->length;
            course.gaps[quarter] += own - shadow;
            course.sizes_of_gaps[quarter] += fabs(own - shadow);
            counts[quarter]++;
        }
    }
    for (int quarter = 0; quarter < 2; quarter++) {
        course.gaps[quarter] /= counts[quarter];
        course.sizes_of_gaps[quarter] /= counts[quarter];
    }
    return course;
}

static bool is_main(const struct result *entry)
{
    return entry->kind == RESULT_NUMBER && entry->traits.show == ORCH_SHOW_MAIN &&
           entry->traits.compared && isfinite(entry->number);
}

/* Lanes that parted and then came to rest are not chaotic: they disagree. */
static bool has_settled(const struct basis *basis)
{
    const orch_results *results = &basis->marks->own;
    for (int index = 0; index < results->count; index++) {
        const struct result *entry = &results->entries[index];
        const struct course course = course_of(basis, index);
        const double size = fmax(fabs(course.shadow), entry->traits.group_scale);
        if (is_main(entry) && course.most - course.least > faintest_swing * size)
            return false;
    }
    return true;
}

static bool goes_to_and_fro(const orch_results *results)
{
    for (const struct result *entry = results->entries; entry < results->entries + results->count;
         entry++)
        if (is_main(entry) &&
            entry->swing > faintest_swing * fmax(fabs(entry->number), entry->traits.group_scale))
            return true;
    return false;
}

static double widest_swing(const orch_results *results)
{
    double widest = 0;
    for (const struct result *entry = results->entries; entry < results->entries + results->count;
         entry++)
        if (is_main(entry))
            widest =
                fmax(widest, entry->range / fmax(fabs(entry->number), entry->traits.group_scale));
    return fmin(widest, 1);
}

/* How far the result can be off if the run is at another point of its swings altogether. */
static double swing_of(const struct basis *basis, const struct course *course, int index)
{
    const double range =
        fmax(course->most, course->own_most) - fmin(course->least, course->own_least);
    return 2 * fmax(range, basis->marks->own.entries[index].swing);
}

static double earlier_bound(const struct basis *basis, int index)
{
    const struct marks *marks = basis->marks;
    return index < marks->earlier_count ? basis->linear * marks->earlier_gaps[index] : 0;
}

/* A damped error levels off, so it stays under the tangent at the shadow's end. */
static double extrapolated_gap(const struct basis *basis, const struct course *course, int index)
{
    const struct marks *marks = basis->marks;
    const double gap = fmax(marks_largest_gap(marks, index, 0), 0);
    if (marks->earlier_count > 0)
        return basis->linear * margin * gap + earlier_bound(basis, index);
    const double rise = fmax(fabs(course->gaps[1] - course->gaps[0]),
                             course->sizes_of_gaps[1] - course->sizes_of_gaps[0]);
    return margin * fmin(basis->linear * gap, 2 * gap + 4 * rise * (basis->linear - 1));
}

/* The part of a bound that was measured. */
static double measured_bound(const struct basis *basis, const struct course *course, int index)
{
    if (!isfinite(course->shadow))
        return fabs(course->own);
    const double swing = swing_of(basis, course, index);
    if (basis->chaotic && basis->lost)
        return fmax(swing, earlier_bound(basis, index));
    /* A nudged shadow, or one in chaos, is only one draw of the error, which may be a small one, or
     * cross 0 at the last mark. */
    const double draws = basis->nudged || basis->amplified ? 4 : 1;
    if (basis->exact && draws > 1)
        return draws * margin * marks_largest_gap(basis->marks, index, basis->last->step / 2);
    if (basis->exact)
        return margin * fabs(course->own - course->shadow);
    const double grown = basis->faster * marks_largest_gap(basis->marks, index, 0);
    /* A result that has hardly moved has no swing to go by, if its state is unstable. */
    const double reach = basis->toppling && !basis->chaotic ? fmax(swing, course->own_peak) : swing;
    return draws * fmax(extrapolated_gap(basis, course, index), fmin(grown, reach));
}

/* The shadow's own rounding, which it cannot see. */
static double floor_of(const struct basis *basis, const struct result *entry)
{
    return DBL_EPSILON / 2 *
           (basis->steps * fabs(entry->number) + sqrt(basis->steps) * entry->traits.group_scale);
}

/* A shadow that began late was given a rounded state, and has no part in a result that the earlier
 * steps decided, such as a peak. If rounding set the swings off, then without it they may not have
 * begun: that takes over twice as long in f64. */
static double whole_bound(const struct basis *basis, const struct course *course, int index,
                          double measured)
{
    const struct result *entry = &basis->marks->own.entries[index];
    const double size = fabs(entry->number), swing = swing_of(basis, course, index);
    if (basis->exact || entry->kind != RESULT_NUMBER)
        return measured + (entry->kind == RESULT_NUMBER ? floor_of(basis, entry) : 0);
    const double inherited =
        basis->roundoff * (4 * size + entry->traits.group_scale) + entry->traits.known_error;
    const double unseen = measured > 0 && (entry->traits.compared || entry->base_offset)
                              ? 0
                              : fmax(basis->field_error, basis->widest_swing) * size;
    return fmax(measured + floor_of(basis, entry) + inherited + unseen,
                basis->unsteady || basis->chaotic ? fmax(swing, margin * entry->range) : 0);
}

/* The largest of the shadow's other components, if the result is one of a vector. */
static double size_of_vector(const struct basis *basis, int index)
{
    const orch_results *results = &basis->marks->own;
    const char *path = results->entries[index].path, *dot = strrchr(path, '.');
    double size = 0;
    if (!dot || dot[1 + strspn(dot + 1, "0123456789")])
        return 0;
    for (int step = -1; step <= 1; step += 2)
        for (int other = index + step;
             other >= 0 && other < results->count &&
             strncmp(results->entries[other].path, path, (size_t)(dot - path) + 1) == 0;
             other += step)
            size = fmax(size, fabs(basis->last->shadow[other]));
    return size;
}

/* The size from which a result's digits count. One that is zero but for rounding has none of its
 * own, and takes its group's; if it has no group either, nothing can be asked of it. */
static double size_of(const struct basis *basis, const struct course *course, int index,
                      double bound)
{
    const orch_result *traits = &basis->marks->own.entries[index].traits;
    const bool swings = course->least < 0 && course->most > 0;
    const double value = swings ? fmax(-course->least, course->most) : fabs(course->shadow);
    const double noise =
        bound * fmin(fmax(100 * basis->shadow_roundoff / basis->roundoff, 1e-3), 10);
    const double group =
        fmax(fmax(traits->scale, traits->group_scale), size_of_vector(basis, index));
    const double stirred = 2 * course->own_peak + 4 * basis->roundoff * group;
    const bool zero =
        value <= fmax(noise, 100 * floor_of(basis, &basis->marks->own.entries[index])) ||
        (!basis->exact && value <= bound && value <= stirred);
    if (!zero || (basis->nudged && basis->lost && group == 0))
        return fmax(value, traits->scale);
    if (group == 0 && (course->shadow_peak <= noise || swings))
        return INFINITY;
    return fmax(group, course->shadow_peak);
}

/* Of a chaotic result's average over time: what sampling cannot explain. */
static double digits_of_average(const struct basis *basis, const struct course *course, int index)
{
    const struct result *entry = &basis->marks->own.entries[index];
    const struct result *other = results_find(&basis->marks->shadow, entry->path, index);
    if (!other || basis->roundoff <= basis->shadow_roundoff)
        return INFINITY;
    const double excess =
        fabs(entry->traits.mean - other->traits.mean) -
        standard_errors * hypot(entry->traits.standard_error, other->traits.standard_error);
    const double size = fmax(course->shadow_peak, entry->traits.group_scale);
    return excess > 0 ? log10(size / excess) : INFINITY;
}

/* A statistic that was shadowed for only some of its samples takes on the bound of the result that
 * it is of, in proportion if that has been larger. */
static double bound_of_statistic(const struct basis *basis, int index, double own)
{
    const struct result *entry = &basis->marks->own.entries[index],
                        *base = entry - entry->base_offset;
    /* The run's samples say nothing of a swing that only the shadow has. */
    const bool sampled = 20 * base->range >= base->uncertainty.rounding;
    if ((basis->chaotic || basis->unsteady) && isfinite(entry->uncertainty.sampling) && sampled)
        return fmax(own, 2 * entry->uncertainty.sampling);
    if (basis->exact && !basis->chaotic)
        return own;
    const double lately = course_of(basis, index - entry->base_offset).own_peak;
    return fmax(own, base->uncertainty.rounding *
                         fmax(lately > 0 ? 2 * fabs(entry->number) / lately : 1, 1));
}

/* A built-in model means its results that have no value, or no size. */
static void leave_unjudged(const struct system *system, const struct result *entry,
                           struct shadow_findings *findings)
{
    if (!system->description.tested && !*findings->unjudged)
        snprintf(findings->unjudged, sizeof findings->unjudged, "%s", entry->path);
}

void bounds_set(struct marks *marks, const struct system *system, int64_t steps, orch_tier own,
                struct shadow_findings *findings)
{
    struct basis basis = {
        .marks = marks,
        .last = &marks->entries[marks->count - 1],
        .from = marks->earlier_count ? marks->entries->step - 1 : findings->from,
        .length = findings->to - findings->from,
        .steps = (double)steps,
        .exact = findings->from == 0 && findings->to == steps && marks->earlier_count == 0,
        .roundoff = tier_traits(own).roundoff,
        .nudged = findings->tier == own,
        .shadow_roundoff = tier_traits(findings->tier).roundoff,
    };
    basis.linear = fmax(basis.steps / (double)basis.length, 1);
    judge_growth(&basis, system);
    basis.chaotic =
        (basis.chaotic || findings->chaotic) && (marks->count == 1 || !has_settled(&basis));
    /* Lanes that part while the run itself never turns back have only left one state at different
     * times. */
    if (basis.lost && !findings->chaotic && !system->description.tested)
        basis.chaotic &= goes_to_and_fro(&marks->own);
    findings->parted = basis.lost && !basis.chaotic;
    basis.lost |= findings->chaotic;

    basis.unsteady = !basis.exact && goes_to_and_fro(&marks->own);
    basis.widest_swing = basis.unsteady || basis.chaotic ? widest_swing(&marks->own) : 0;

    findings->unsteady = basis.unsteady;
    findings->chaotic = basis.chaotic;
    findings->amplified = basis.amplified =
        system->description.chaotic &&
        basis.field_error * fmax(basis.faster, 1) > amplified * basis.roundoff;
    findings->digits = INFINITY;
    for (int index = 0; index < marks->own.count; index++) {
        struct result *entry = &marks->own.entries[index];
        if (entry->kind == RESULT_NUMBER && entry->traits.show == ORCH_SHOW_MAIN &&
            !isfinite(entry->number))
            leave_unjudged(system, entry, findings);
        if (entry->kind > RESULT_INTEGER || !isfinite(entry->number))
            continue;
        const struct course course = course_of(&basis, index);
        const double measured = measured_bound(&basis, &course, index);
        const double bound = whole_bound(&basis, &course, index, measured);
        entry->uncertainty.rounding =
            entry->base_offset ? bound_of_statistic(&basis, index, bound) : bound;
        if (!is_main(entry) || measured == 0)
            continue;
        const double size = size_of(&basis, &course, index, measured);
        const double digits = basis.chaotic || basis.amplified
                                  ? digits_of_average(&basis, &course, index)
                                  : log10(size / measured);
        if (isinf(size) && !basis.chaotic)
            leave_unjudged(system, entry, findings);
        if (!(digits >= findings->digits)) {
            findings->digits = fmin(fmax(digits, 0), -log10(basis.shadow_roundoff));
            findings->on_larger_scale = size > 10 * fabs(entry->number);
            snprintf(findings->weakest, sizeof findings->weakest, "%s", entry->path);
        }
    }
}
