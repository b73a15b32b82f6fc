/* The sampler's kernels that work along rows, in double precision whatever the tier. */
#include "numerics/dialect.h"
#include "numerics/widen.h"
#include "physics/flow/sample/arguments.h"

/* One thread of a GPU makes a whole sum, and would otherwise wait for memory at every term. */
enum { TERMS_AHEAD = 16 };

KERNEL(fold_terms, struct fold_arguments)
{
    int term = 0, end = args->count;
    if (args->starts) {
        const int from = args->starts[at.y] - args->first;
        const int to = args->starts[at.y + 1] - args->first;
        term = from > 0 ? from : 0;
        end = to < end ? to : end;
    }
    const int64_t own = (int64_t)at.y * args->width + at.x;
    const int64_t first = at.y * args->group_stride + at.x;
    real sum = load(args->sums, own, at);
    for (; term + TERMS_AHEAD <= end; term += TERMS_AHEAD) {
        real terms[TERMS_AHEAD];
        EACH (ahead, TERMS_AHEAD)
            terms[ahead] = load(args->terms, first + (term + ahead) * args->stride, at);
        EACH (ahead, TERMS_AHEAD)
            sum = add(sum, terms[ahead]);
    }
    for (; term < end; term++)
        sum = add(sum, load(args->terms, first + term * args->stride, at));
    store(args->sums, own, sum, at);
}

KERNEL(sum_moments, struct moments_arguments)
{
    const struct view_rows *rows = &args->rows;
    real sums[MOMENTS];
    EACH (moment, MOMENTS)
        sums[moment] = literal(0);
    for (int x = at.x; x < rows->length; x += args->lanes) {
        struct place here = at;
        here.count = rows->length - x < at.count ? rows->length - x : at.count;
        real flow[FLOW_FIELD_COUNT];
        EACH (field, FLOW_FIELD_COUNT) {
            const int64_t line = (int64_t)at.y * rows->fields + field;
            flow[field] = load_widened(rows->values, rows->storage, line * rows->length + x, here);
            sums[field] = add(sums[field], flow[field]);
        }
        EACH (stress, STRESSES)
            sums[FLOW_FIELD_COUNT + stress] =
                add(sums[FLOW_FIELD_COUNT + stress],
                    mul(flow[STRESS_FIRST_AXIS(stress)], flow[STRESS_SECOND_AXIS(stress)]));
    }
    EACH (moment, MOMENTS)
        store(args->moments, ((int64_t)at.y * MOMENTS + moment) * args->lanes + at.x, sums[moment],
              at);
}

KERNEL_TABLE(KERNEL_ENTRY(fold_terms), KERNEL_ENTRY(sum_moments))
