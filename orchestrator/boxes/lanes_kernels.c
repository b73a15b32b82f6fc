/* The first half of a reduction: each line into its fixed lanes, in double precision. */
#include "numerics/dialect.h"
#include "numerics/widen.h"
#include "orchestrator/boxes/reduce_arguments.h"

/* The lanes of `at` that still have a value when the first one is at x. */
INLINE struct place within(struct place at, int x, int length)
{
    at.count = length - x < at.count ? length - x : at.count;
    return at;
}

INLINE real larger_magnitude(real largest, real value)
{
    const real size = choose(equal(value, value), magnitude(value), literal(INFINITY));
    return choose(less(largest, size), size, largest);
}

INLINE void store_figures(const struct lanes_arguments *args, const real *figures, int count,
                          struct place at)
{
    UNROLL
    for (int figure = 0; figure < count; figure++)
        store(args->lanes, ((int64_t)at.y * count + figure) * REDUCTION_LANES + at.x,
              figures[figure], at);
}

/* With the index of the line's first value. */
INLINE struct line_source source_of(const struct lanes_arguments *args, int64_t *first,
                                    struct place at)
{
    const bool known = at.y < args->known_lines;
    const struct line_source source = known ? args->known : args->given;
    *first = (int64_t)(known ? at.y : at.y - args->known_lines) * source.length;
    return source;
}

KERNEL(summarise_lanes, struct lanes_arguments)
{
    int64_t line;
    const struct line_source from = source_of(args, &line, at);
    real figures[SUMMARY_FIGURES] = {literal(0), literal(0)};
    for (int x = at.x; x < from.length; x += REDUCTION_LANES) {
        const real a = load_widened(from.a, from.a_storage, line + x, within(at, x, from.length));
        figures[LINE_SUM] = add(figures[LINE_SUM], a);
        figures[LINE_LARGEST] = larger_magnitude(figures[LINE_LARGEST], a);
    }
    store_figures(args, figures, SUMMARY_FIGURES, at);
}

KERNEL(compare_lanes, struct lanes_arguments)
{
    int64_t line;
    const struct line_source from = source_of(args, &line, at);
    const real zero = literal(0);
    real figures[COMPARISON_FIGURES] = {zero, zero, zero, zero, zero, zero};
    for (int x = at.x; x < from.length; x += REDUCTION_LANES) {
        const struct place here = within(at, x, from.length);
        const real b = load_widened(from.b, from.b_storage, line + x, here);
        const real gap =
            load_difference(from.a, from.a_storage, from.b, from.b_storage, line + x, here);
        figures[LINE_SUM] = add(figures[LINE_SUM], gap);
        figures[LINE_LARGEST] = larger_magnitude(figures[LINE_LARGEST], gap);
        figures[LINE_SQUARES] = mad(gap, gap, figures[LINE_SQUARES]);
        figures[LINE_REFERENCE_SUM] = add(figures[LINE_REFERENCE_SUM], b);
        figures[LINE_REFERENCE_SQUARES] = mad(b, b, figures[LINE_REFERENCE_SQUARES]);
        figures[LINE_REFERENCE_LARGEST] = larger_magnitude(figures[LINE_REFERENCE_LARGEST], b);
    }
    store_figures(args, figures, COMPARISON_FIGURES, at);
}

KERNEL_TABLE(KERNEL_ENTRY(summarise_lanes), KERNEL_ENTRY(compare_lanes))
