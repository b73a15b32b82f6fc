#include "orchestrator/checks/noise.h"

#include <math.h>
#include <string.h>

#include "orchestrator/checks/disturbance.h"
#include "orchestrator/checks/growth.h"
#include "orchestrator/lanes/recording.h"

#define E_FOLDS 15.0 /* that a disturbance has time for, at the rate at which the lanes parted */

static bool in_one_tier(const struct monitor *monitor)
{
    return monitor->check.lanes[0].tier == monitor->check.lanes[1].tier;
}

static bool wants_a_finer_lane(const struct monitor *monitor)
{
    return in_one_tier(monitor) && monitor->since == 0 &&
           monitor_roundoff(monitor) > tier_traits(TIER_F64).roundoff &&
           check_system(&monitor->check)->description.tiers >> TIER_F64 & 1;
}

/* The lane that shows the first one's whole error, or NULL. */
static const struct lane *yardstick(struct monitor *monitor, int64_t step)
{
    if (monitor->since > 0)
        return NULL;
    return in_one_tier(monitor) ? finer_lane_at(&monitor->finer, step) : &monitor->check.lanes[1];
}

status noise_follow(struct monitor *monitor, const struct moment *now, orch_error *error)
{
    const struct check *check = &monitor->check;
    const orch_schedule *schedule = &check->plan->run_case.schedule;
    if (wants_a_finer_lane(monitor))
        TRY(finer_lane_follow(&monitor->finer, check, now->step, error));
    const struct lane *other = yardstick(monitor, now->step);
    if (!other || now->step % schedule->every != 0 || now->step >= schedule->steps ||
        !recent_gaps_are_due(&monitor->gaps, now->step))
        return STATUS_OK;
    orch_results first = {0}, second = {0};
    lane_results(check->lanes, &first);
    lane_results(other, &second);
    const struct two_results both = {&first, &second, other->system->grid.mirror_axis};
    const status result = recent_gaps_add(&monitor->gaps, now->step, &both, error);
    results_free(&first);
    results_free(&second);
    return result;
}

static bool never_differed(const struct trace *trace)
{
    for (int index = 0; index < trace->count; index++)
        if (trace->points[index].error != 0)
            return false;
    return true;
}

static double fewest_digits(const struct system *system, const struct noise_findings *noise)
{
    return noise->digits[weakest_field(system, noise->fields)];
}

static void find_horizon(const struct monitor *monitor, struct noise_findings *noise)
{
    const struct system *system = check_system(&monitor->check);
    const double rate = noise->growth.rate / system->description.dt;
    const double digits = noise->fields[weakest_field(system, noise->fields)].digits;
    noise->horizon_reached = !isnan(monitor->horizon);
    noise->horizon = noise->horizon_reached
                         ? monitor->horizon
                         : system_time(system, monitor->step) + log(10) * (digits - 1) / rate;
}

struct noise_findings noise_findings_of(const struct monitor *monitor)
{
    const struct growth growth = growth_fit(&monitor->trace, monitor_roundoff(monitor));
    struct noise_findings noise = {
        .verdict = never_differed(&monitor->trace) ? NOISE_IDENTICAL
                   : growth.exponential            ? NOISE_CHAOTIC
                   : !isnan(monitor->horizon)      ? NOISE_PARTED
                                                   : NOISE_ROUNDING,
        .since_step = monitor->since,
        .error = monitor->latest.worst.error,
        .trace = monitor->trace,
        .growth = growth,
        .mirror_axis = NO_AXIS,
    };
    for (int field = 0; field < check_system(&monitor->check)->field_count; field++) {
        noise.fields[field] = monitor->latest.fields[field];
        noise.digits[field] = monitor->latest.fields[field].digits;
    }
    find_horizon(monitor, &noise);
    return noise;
}

/* The line of the disturbance's rate, from the lanes' first difference until they would part. */
static void draw_growth(struct noise_findings *noise, double rate)
{
    const struct trace_point *first = noise->trace.points, *last = first + noise->trace.count - 1;
    while (first < last && first->error == 0)
        first++;
    const double parted = (double)first->step - log(MIN(first->error, 1)) / rate;
    noise->growth = (struct growth){
        .exponential = true,
        .excess = noise->growth.excess,
        .rate = rate,
        .initial = first->error * exp(-rate * (double)first->step),
        .first_step = first->step,
        .last_step = (int64_t)MIN(parted, (double)last->step),
    };
}

/* Turns the fitted line about its middle. */
static void correct_rate(struct growth *growth, double rate)
{
    const double middle = (double)(growth->first_step + growth->last_step) / 2;
    growth->initial *= exp((growth->rate - rate) * middle);
    growth->rate = rate;
}

static status settle_verdict(struct monitor *monitor, struct noise_findings *noise,
                             orch_error *error)
{
    const struct system *system = check_system(&monitor->check);
    const bool parted = noise->error > FAR_APART && fewest_digits(system, noise) < 1;
    if (!noise->growth.exponential && !(noise->error > FAR_APART))
        return STATUS_OK;
    const double run = (double)(monitor->step - monitor->since);
    struct disturbance found;
    TRY(disturbance_try(monitor, (int64_t)ceil(fmin(run, E_FOLDS / noise->growth.rate)), &found,
                        error));
    if (found.outcome == DISTURBANCE_GREW && !noise->growth.exponential) {
        draw_growth(noise, found.rate);
        find_horizon(monitor, noise);
    } else if (found.followed) {
        correct_rate(&noise->growth, found.rate);
        find_horizon(monitor, noise);
    }
    noise->settled = found.outcome == DISTURBANCE_STAYED_SMALL;
    noise->verdict = noise->growth.exponential && !noise->settled            ? NOISE_CHAOTIC
                     : parted || (noise->horizon_reached && !noise->settled) ? NOISE_PARTED
                                                                             : NOISE_ROUNDING;
    if (noise->verdict != NOISE_CHAOTIC && !noise->horizon_reached)
        noise->horizon = parted ? system_time(system, monitor->step) : NAN;
    return STATUS_OK;
}

static status measure_bias(struct monitor *monitor, struct noise_findings *noise, orch_error *error)
{
    TRY(finer_lane_conclude(&monitor->finer, &monitor->check, monitor->step, error));
    const struct lane *finer = finer_lane_at(&monitor->finer, monitor->step);
    if (!finer)
        return STATUS_OK;
    TRY(monitor_digits_beside(monitor, finer, noise->finer_digits, error));
    for (int field = 0; field < check_system(&monitor->check)->field_count; field++)
        noise->digits[field] = MIN(noise->digits[field], noise->finer_digits[field]);
    noise->has_finer_lane = true;
    return STATUS_OK;
}

static void compare_results(const struct monitor *monitor, const struct lane *other,
                            orch_results *results)
{
    orch_results second = {0};
    lane_results(other, &second);
    const struct two_results both = {results, &second, other->system->grid.mirror_axis};
    agreement_digits(&both, monitor_most_digits(monitor));
    agreement_bounds(&both, &monitor->gaps, monitor_roundoff(monitor));
    results_free(&second);
}

/* Lanes that have parted for good are close only by chance, so each result may be anywhere in its
 * swing. */
static void discount_chance(const struct system *system, orch_results *results,
                            struct noise_findings *noise)
{
    for (struct result *entry = results->entries; entry < results->entries + results->count;
         entry++) {
        double *bound = &entry->uncertainty.rounding;
        if (entry->kind != RESULT_NUMBER || isnan(*bound) || !(entry->range > 0))
            continue;
        *bound = fmax(*bound, entry->range);
        if (!isnan(entry->real_digits))
            entry->real_digits =
                fmin(entry->real_digits, fmax(log10(fabs(entry->number) / entry->range), 0));
    }
    const int weakest = weakest_field(system, noise->fields);
    noise->digits[weakest] = fmin(noise->digits[weakest], 1);
}

status noise_conclude(struct monitor *monitor, orch_results *results, struct noise_findings *noise,
                      orch_error *error)
{
    TRY(settle_verdict(monitor, noise, error));
    if (wants_a_finer_lane(monitor))
        TRY(measure_bias(monitor, noise, error));
    const struct lane *other = yardstick(monitor, monitor->step);
    if (other)
        compare_results(monitor, other, results);
    if (noise->verdict == NOISE_CHAOTIC && noise->horizon_reached)
        discount_chance(check_system(&monitor->check), results, noise);
    return STATUS_OK;
}
