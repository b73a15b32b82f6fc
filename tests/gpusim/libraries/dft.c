#include "tests/gpusim/libraries/dft.h"

#include <math.h>
#include <stdlib.h>

#include "tests/gpusim/driver/machine.h"

/* One pass of Stockham's algorithm: `count` interleaved transforms of `length` values become
 * radix * count of length / radix. The roots are those of order `length`, `step` apart. */
static void split(double complex *restrict to, const double complex *restrict from, size_t length,
                  size_t count, size_t radix, const double complex *roots, size_t step)
{
    const size_t part = length / radix;
    for (size_t place = 0; place < part; place++)
        for (size_t output = 0; output < radix; output++) {
            double complex *sums = to + (place * radix + output) * count;
            for (size_t input = 0; input < radix; input++) {
                const size_t source = place + input * part;
                const double complex root = roots[source * output % length * step];
                for (size_t line = 0; line < count; line++)
                    sums[line] = (input ? sums[line] : 0) + root * from[source * count + line];
            }
        }
}

/* Transforms `count` interleaved lines, and returns the one of the two buffers that has them. */
static double complex *transform_lines(double complex *values, double complex *spare, size_t length,
                                       size_t count, const double complex *roots)
{
    for (size_t radix = 2, step = 1; length > 1; length /= radix, count *= radix, step *= radix) {
        while (length % radix != 0)
            radix++;
        split(spare, values, length, count, radix, roots, step);
        double complex *const result = spare;
        spare = values;
        values = result;
    }
    return values;
}

static void transform_axis(double complex *values, size_t slabs, size_t length, size_t count,
                           int sign)
{
    double complex *roots = zeroed(length * sizeof *roots);
    double complex *spare = zeroed(length * count * sizeof *spare);
    for (size_t index = 0; index < length; index++) {
        const long double angle = sign * 2 * M_PIl * (long double)index / (long double)length;
        roots[index] = (double)cosl(angle) + (double)sinl(angle) * I;
    }
    for (size_t slab = 0; slab < slabs; slab++, values += length * count) {
        const double complex *result = transform_lines(values, spare, length, count, roots);
        for (size_t index = 0; index < length * count; index++)
            values[index] = result[index];
    }
    free(roots);
    free(spare);
}

void transform_array(double complex *values, const size_t size[4], int sign)
{
    size_t slabs = size[0], count = size[1] * size[2] * size[3];
    for (int axis = 1; axis < 4; slabs *= size[axis++]) {
        count /= size[axis];
        if (size[axis] > 1)
            transform_axis(values, slabs, size[axis], count, sign);
    }
}
