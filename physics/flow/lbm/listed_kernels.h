/* The step of sparse storage, made from that of dense storage. Its extent is a run of fluid slots.
 * A cell's populations lie where `list` says, or without one in its own slot. */
#ifndef PHYSICS_FLOW_LBM_LISTED_KERNELS_H
#define PHYSICS_FLOW_LBM_LISTED_KERNELS_H

#include "physics/flow/lbm/moments.h"

INLINE const uint32_t *list_of(const struct step_arguments *args, int direction)
{
    return args->list && direction > 0 ? args->list + (direction - 1) * args->list_length : NULL;
}

#ifdef __CUDACC__

/* Moves the arrays, so that this item finds its own populations at its index. */
#define LISTED_KERNEL(name)                                                                        \
    GUARDED_KERNEL(name##_listed, struct step_arguments)                                           \
    {                                                                                              \
        struct step_arguments own = *args;                                                         \
        own.cells.flags -= at.x;                                                                   \
        if (args->list)                                                                            \
            EACH (moving, DIRECTIONS - 1)                                                          \
                own.cells.populations[moving + 1] =                                                \
                    (packed *)args->cells.populations[moving + 1] +                                \
                    ((int64_t)list_of(args, moving + 1)[at.x] - at.x);                             \
        name##_body(&own, at, sums);                                                               \
    }

#else

/* A CPU's vectors gather slowly, so a batch of cells is first copied to where it lies in order. */
enum { BATCH_CELLS = 64, LINE_VALUES = 64 / sizeof(packed) };

struct batch {
    _Alignas(64) packed populations[DIRECTIONS][BATCH_CELLS + LINE_VALUES];
};

typedef void step_function(const void *arguments, const struct launch_window *window);

/* A value's bits, which the integer units move faster. */
#if defined(DIALECT_TIER_F16S)
typedef uint16_t __attribute__((may_alias)) moved;
#elif defined(DIALECT_TIER_F32)
typedef uint32_t __attribute__((may_alias)) moved;
#else
typedef uint64_t __attribute__((may_alias)) moved;
#endif

INLINE void gather_line(moved *restrict to, const moved *restrict from, const uint32_t *list,
                        int count)
{
#pragma GCC unroll 16
    for (int cell = 0; cell < count; cell++)
        to[cell] = from[list[cell]];
}

INLINE void scatter_line(moved *restrict to, const moved *restrict from, const uint32_t *list,
                         int count)
{
#pragma GCC unroll 16
    for (int cell = 0; cell < count; cell++)
        to[list[cell]] = from[cell];
}

/* Asks for the next batch's populations, and for the list of the one after. There are more streams
 * than a CPU follows by itself. */
INLINE void ask_ahead(const packed *array, const uint32_t *list)
{
    EACH (part, 2 * BATCH_CELLS / LINE_VALUES)
        __builtin_prefetch(array + list[BATCH_CELLS + part * LINE_VALUES / 2]);
    EACH (line, (int)(BATCH_CELLS * sizeof *list / 64))
        __builtin_prefetch(list + 2 * BATCH_CELLS + line * 64 / sizeof *list);
}

/* The same arguments for the cells from `first` on. */
INLINE void point_at(struct step_arguments *own, const struct step_arguments *args, int first)
{
    EACH (direction, DIRECTIONS)
        own->cells.populations[direction] = (packed *)args->cells.populations[direction] + first;
    EACH (axis, DIMENSIONS)
        if (args->collision.force_field[axis])
            own->collision.force_field[axis] =
                (const stored *)args->collision.force_field[axis] + first;
}

static void step_batch(step_function *step, const struct step_arguments *args,
                       struct step_arguments *own, int first, int count, bool more,
                       struct batch *batch)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const uint32_t *list = list_of(args, direction);
        packed *line = batch->populations[direction];
        if (list)
            gather_line((moved *)line, args->cells.populations[direction], list + first, count);
        else
            memcpy(line, own->cells.populations[direction], count * sizeof *line);
        own->cells.populations[direction] = line;
    }
    step(own, &(struct launch_window){.end = {count, 1, 1}});
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const uint32_t *list = list_of(args, direction);
        packed *array = args->cells.populations[direction];
        if (list && more)
            ask_ahead(array, list + first);
        if (list)
            scatter_line((moved *)array, (const moved *)batch->populations[direction], list + first,
                         count);
        else
            memcpy(array + first, batch->populations[direction], count * sizeof *array);
    }
}

/* Without a list only the last batch is copied, since a step writes whole vectors. */
static void step_listed(step_function *step, const struct step_arguments *args,
                        const struct launch_window *window)
{
    uint8_t flags[BATCH_CELLS] = {FLAG_FLUID};
    uint64_t sums[2] = {0};
    struct batch batch;
    struct step_arguments own = *args;
    own.cells.flags = flags;
    if (args->guard.stored)
        own.guard = (struct guard_slots){&sums[0], &sums[1]};
    for (int first = window->begin.x; first < window->end.x; first += BATCH_CELLS) {
        const int left = window->end.x - first, count = left < BATCH_CELLS ? left : BATCH_CELLS;
        point_at(&own, args, first);
        if (count < BATCH_CELLS) {
            memset(flags + count, FLAG_NOT_FLUID, BATCH_CELLS - count);
            for (int direction = 0; direction < DIRECTIONS; direction++)
                memset(&batch.populations[direction][count], 0,
                       (size_t)(-count & (LANES - 1)) * sizeof(packed));
        }
        if (args->list || count < BATCH_CELLS)
            step_batch(step, args, &own, first, count, left >= 2 * BATCH_CELLS, &batch);
        else
            step(&own, &(struct launch_window){.end = {count, 1, 1}});
    }
    if (args->guard.stored) {
        __atomic_fetch_add(args->guard.stored, sums[0], __ATOMIC_RELAXED);
        __atomic_fetch_add(args->guard.loaded, sums[1], __ATOMIC_RELAXED);
    }
}

#define LISTED_KERNEL(name)                                                                        \
    static void name##_listed(const void *arguments, const struct launch_window *window)           \
    {                                                                                              \
        step_listed(name, arguments, window);                                                      \
    }

#endif
#endif
