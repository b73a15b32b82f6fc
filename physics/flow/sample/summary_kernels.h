/* For a solver's kernel that sums its diagnostics as it makes them, on a CPU. That saves writing a
 * view and reading it back, and has the bits of physics/reduce. Include it after the dialect. */
#ifndef PHYSICS_FLOW_SAMPLE_SUMMARY_KERNELS_H
#define PHYSICS_FLOW_SAMPLE_SUMMARY_KERNELS_H

#include "orchestrator/boxes/reduce_arguments.h"
#include "physics/flow/solver/fields.h"

enum { STRIP_CELLS = 128 };

/* Part of a row's diagnostics, with zeros up to a whole number of lanes. */
struct strip {
    stored fields[FIELD_COUNT][STRIP_CELLS];
};

/* The sums are in double precision whatever the tier, which the dialect cannot mix. */
enum { GROUP_LANES = 4, LANE_GROUPS = REDUCTION_LANES / GROUP_LANES };
typedef double lane_group __attribute__((vector_size(GROUP_LANES * sizeof(double))));

struct line_lanes {
    lane_group sums[LANE_GROUPS];
    real largest;
};

INLINE double widen(stored value)
{
#ifdef DIALECT_TIER_DF64
    return (double)value.high + (double)value.low;
#else
    return value;
#endif
}

INLINE real larger(real a, real b)
{
    return choose(less(a, b), b, a);
}

INLINE void add_strip(struct line_lanes *line, const stored *values, int cells, bool first)
{
    const struct place whole = {.count = LANES};
    lane_group sums[LANE_GROUPS];
    real largest = first ? literal(0) : line->largest;
    EACH (group, LANE_GROUPS)
        sums[group] = first ? (lane_group){0} : line->sums[group];
    for (int x = 0; x < cells; x += REDUCTION_LANES) {
        EACH (group, LANE_GROUPS) {
            const stored *own = values + x + group * GROUP_LANES;
            sums[group] += (lane_group){widen(own[0]), widen(own[1]), widen(own[2]), widen(own[3])};
        }
        real size = magnitude(load(values, x, whole));
        for (int lane = LANES; lane < REDUCTION_LANES; lane += LANES)
            size = larger(size, magnitude(load(values, x + lane, whole)));
        largest = larger(largest, size);
    }
    EACH (group, LANE_GROUPS)
        line->sums[group] = sums[group];
    line->largest = largest;
}

/* A value that is not a number has left no trace but in its lane's sum. */
INLINE void store_line(const struct line_lanes *line, double figures[SUMMARY_FIGURES])
{
    stored sizes[LANES];
    store(sizes, 0, line->largest, (struct place){.count = LANES});
    double sum = 0, largest = 0;
    EACH (lane, REDUCTION_LANES)
        sum += line->sums[lane / GROUP_LANES][lane % GROUP_LANES];
    EACH (lane, LANES)
        largest = widen(sizes[lane]) > largest ? widen(sizes[lane]) : largest;
    for (int lane = 0; isnan(sum) && lane < REDUCTION_LANES; lane++)
        largest = isnan(line->sums[lane / GROUP_LANES][lane % GROUP_LANES]) ? INFINITY : largest;
    figures[LINE_SUM] = sum;
    figures[LINE_LARGEST] = largest;
}

#endif
