/* A solver's kernel for a struct search. Include it after the dialect. */
#ifndef PHYSICS_FLOW_SAMPLE_SEARCH_KERNELS_H
#define PHYSICS_FLOW_SAMPLE_SEARCH_KERNELS_H

#include "physics/flow/sample/arguments.h"

INLINE void keep_worse(real found[FINDINGS], real instability, real row, real turn)
{
    const real zero = literal(0), size = magnitude(instability);
    const mask finite = equal(settle(sub(size, size)), zero);
    const mask worse = mask_and(mask_not(less(found[FOUND_SIZE], zero)),
                                mask_or(mask_not(finite), less(found[FOUND_SIZE], size)));
    found[FOUND_SIZE] = choose(worse, choose(finite, size, literal(-1)), found[FOUND_SIZE]);
    found[FOUND_ROW] = choose(worse, row, found[FOUND_ROW]);
    found[FOUND_TURN] = choose(worse, turn, found[FOUND_TURN]);
}

/* `type` has the members `search` and `view`. `instability(&args->view, place)` gives that field as
 * the solver's views do. Rows and turns are counted in reals, which hold such numbers exactly. */
#define SEARCH_KERNEL(name, type, instability)                                                     \
    PADDED_KERNEL(name, type)                                                                      \
    {                                                                                              \
        const struct search *search = &args->search;                                               \
        if (!search->gate->open)                                                                   \
            return;                                                                                \
        const struct extent size = search->size;                                                   \
        const int64_t first = (int64_t)at.y * search->group_rows;                                  \
        int y = (int)(first % size.y), z = (int)(first / size.y);                                  \
        real found[FINDINGS] = {literal(0), literal(0), literal(0)}, row = literal(0);             \
        for (int done = 0; done < search->group_rows && z < size.z; done++) {                      \
            real turn = literal(0);                                                                \
            for (int x = at.x; x < size.x; x += SEARCH_LANES) {                                    \
                const struct place here = {x, y, z,                                                \
                                           size.x - x < at.count ? size.x - x : at.count};         \
                keep_worse(found, instability(&args->view, here), row, turn);                      \
                turn = settle(add(turn, literal(1)));                                              \
            }                                                                                      \
            row = settle(add(row, literal(1)));                                                    \
            y = y + 1 < size.y ? y + 1 : 0;                                                        \
            z += y == 0;                                                                           \
        }                                                                                          \
        EACH (finding, FINDINGS)                                                                   \
            store(search->findings, (at.y * FINDINGS + finding) * SEARCH_LANES + at.x,             \
                  found[finding], at);                                                             \
    }

#endif
