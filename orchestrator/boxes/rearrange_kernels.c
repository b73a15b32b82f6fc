/* The rarer conversions, a value at a time. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "numerics/widen.h"
#include "orchestrator/boxes/convert_arguments.h"

KERNEL(narrow, struct convert_arguments)
{
    const double value = load_widened(args->from, args->from_storage, at.x, at);
    const float high = (float)value;
    if (args->to_storage == STORAGE_FLOAT) {
        ((float *)args->to)[at.x] = high;
        return;
    }
    /* Rounding the low word can carry it to half a unit of the high one: normalise. */
    const float low = (float)(value - (double)high), sum = high + low;
    const struct float_pair pair = {sum, low - (sum - high)};
    ((struct float_pair *)args->to)[at.x] = pair;
}

KERNEL(reflect_values, struct reflect_arguments)
{
    const int x = args->axis == 0 ? args->size_x - 1 - at.x : at.x;
    const int y = args->axis == 1 ? args->size_y - 1 - at.y : at.y;
    const int z = args->axis == 2 ? args->size_z - 1 - at.z : at.z;
    const int64_t from = ((int64_t)z * args->size_y + y) * args->components * args->size_x + x;
    const int64_t to =
        ((int64_t)at.z * args->size_y + at.y) * args->components * args->size_x + at.x;
    for (int component = 0; component < args->components; component++) {
        const int64_t line = (int64_t)component * args->size_x;
        const real value = load_widened(args->from, args->from_storage, from + line, at);
        store(args->to, to + line,
              component < 64 && args->odd >> component & 1 ? negate(value) : value, at);
    }
}

KERNEL_TABLE(KERNEL_ENTRY(narrow), KERNEL_ENTRY(reflect_values))
