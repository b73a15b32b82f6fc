/* The sampler's kernels that pick their way by item, in double precision whatever the tier. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "numerics/widen.h"
#include "orchestrator/boxes/reduce_arguments.h"
#include "physics/flow/sample/sketch.h"

/* One thread of a GPU makes a whole sum, and would otherwise wait for memory at every row. */
enum { ROWS_AHEAD = 16 };

INLINE real value_at(const struct view_rows *rows, int64_t row, int field, int x, struct place at)
{
    return load_widened(rows->values, rows->storage,
                        (row * rows->fields + field) * rows->length + x, at);
}

INLINE real figure_of(const struct totals_arguments *args, int row, int field, int figure)
{
    return args->lines[((int64_t)row * FIELD_COUNT + field) * SUMMARY_FIGURES + figure];
}

/* The first cell that has the largest instability, or one that is not finite. */
INLINE void locate(const struct totals_arguments *args, real largest, struct place at)
{
    int row = 0, x = 0;
    while (row + 1 < args->rows.count &&
           figure_of(args, row, FIELD_INSTABILITY, LINE_LARGEST) < largest)
        row++;
    while (x + 1 < args->rows.length &&
           magnitude(value_at(&args->rows, row, FIELD_INSTABILITY, x, at)) < largest)
        x++;
    args->totals->least_stable_cell[0] = args->lower[0] + x;
    args->totals->least_stable_cell[1] = args->lower[1] + row % args->height;
    args->totals->least_stable_cell[2] = args->lower[2] + row / args->height;
}

KERNEL(fold_totals, struct totals_arguments)
{
    const int field = at.x, count = args->rows.count;
    const real before = args->totals->largest[field];
    real sum = args->totals->sum[field], largest = before;
    for (int row = 0; row < count; row += ROWS_AHEAD) {
        real sums[ROWS_AHEAD], sizes[ROWS_AHEAD];
        EACH (ahead, ROWS_AHEAD) {
            const bool present = row + ahead < count;
            sums[ahead] = present ? figure_of(args, row + ahead, field, LINE_SUM) : 0;
            sizes[ahead] = present ? figure_of(args, row + ahead, field, LINE_LARGEST) : 0;
        }
        EACH (ahead, ROWS_AHEAD) {
            sum = add(sum, sums[ahead]);
            largest = choose(less(largest, sizes[ahead]), sizes[ahead], largest);
        }
    }
    args->totals->sum[field] = sum;
    args->totals->largest[field] = largest;
    if (field == FIELD_INSTABILITY && largest > before && largest > 1 && args->rows.values)
        locate(args, largest, at);
}

KERNEL(sketch_rows, struct sketch_arguments)
{
    const struct view_rows *rows = &args->rows;
    double *sketch = args->sketches + (int64_t)at.x * SKETCH_SIZE;
    for (int sum = 0; sum < SKETCH_SIZE; sum++)
        sketch[sum] = 0;
    for (int x = 0; x < rows->length; x++) {
        const uint64_t bits = sketch_bits((rows->first + at.x) * rows->length + x);
        for (int axis = 0; axis < args->dimensions; axis++)
            sketch_add(sketch, bits, axis, value_at(rows, at.x, FIELD_UX + axis, x, at));
    }
}

KERNEL(pick_points, struct points_arguments)
{
    const struct sample_point point = args->points[at.x];
    EACH (field, FLOW_FIELD_COUNT)
        args->values[point.index * FLOW_FIELD_COUNT + field] =
            value_at(&args->rows, point.row - args->rows.first, field, point.x, at);
}

KERNEL(set_gate, struct gate_arguments)
{
    (void)at;
    real sum = 0;
    for (int body = 0; body < args->bodies; body++)
        EACH (axis, 3)
            sum = add(sum, args->loads[body * LOAD_VALUES + axis]);
    const int lost = !less(magnitude(sum), INFINITY);
    args->gate->open = lost && !args->gate->has_opened;
    args->gate->has_opened |= lost;
}

KERNEL_TABLE(KERNEL_ENTRY(fold_totals), KERNEL_ENTRY(sketch_rows), KERNEL_ENTRY(pick_points),
             KERNEL_ENTRY(set_gate))
