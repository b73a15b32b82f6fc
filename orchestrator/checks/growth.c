#include "orchestrator/checks/growth.h"

#include <math.h>

#include "support/common.h"

#define POWER 2.0
#define EXPONENTIAL_EXCESS 30.0
#define SATURATED 1e-2 /* beyond it, two lanes no longer part linearly */

static void fit_line(const struct trace_point *points, int count, double roundoff,
                     struct growth *growth)
{
    double mean_step = 0, mean_log = 0, covariance = 0, variance = 0;
    for (int index = 0; index < count; index++) {
        mean_step += (double)points[index].step / count;
        mean_log += log(MAX(points[index].error, roundoff)) / count;
    }
    for (int index = 0; index < count; index++) {
        const double offset = (double)points[index].step - mean_step;
        covariance += offset * (log(MAX(points[index].error, roundoff)) - mean_log);
        variance += offset * offset;
    }
    growth->rate = covariance / variance;
    growth->initial = exp(mean_log - growth->rate * mean_step);
    growth->first_step = points[0].step;
    growth->last_step = points[count - 1].step;
}

struct growth growth_fit(const struct trace *trace, double roundoff)
{
    /* The lowest point under the law is sought on the running maximum, so that a sample at which
     * the lanes happened to agree does not make all later ones look large. */
    double envelope = roundoff, lowest = INFINITY, height = 0;
    int lowest_at = 0, first = 0, last = 0;
    for (int index = 0; index < trace->count && envelope < SATURATED; index++) {
        const struct trace_point point = trace->points[index];
        if (point.step == 0 || !isfinite(point.error))
            continue;
        const double law = pow((double)point.step, POWER);
        envelope = MAX(envelope, point.error);
        if (envelope / law <= lowest) {
            lowest = envelope / law;
            lowest_at = index;
        }
        if (point.error / law / lowest > height) {
            height = point.error / law / lowest;
            first = lowest_at;
            last = index;
        }
    }

    struct growth growth = {.excess = height, .rate = NAN, .initial = NAN};
    if (height > EXPONENTIAL_EXCESS) {
        growth.exponential = true;
        fit_line(trace->points + first, last - first + 1, roundoff, &growth);
    }
    return growth;
}
