/* How a card's threads are grouped for a launch. */
#ifndef DEVICES_BLOCKS_H
#define DEVICES_BLOCKS_H

#include "numerics/launch.h"
#include "support/common.h"

enum { WARP = 32, MOST_BLOCK_DEPTH = 64 };

static inline int blocks_over(int items, int side)
{
    return (items - 1) / side + 1;
}

/* The shape that leaves the fewest threads idle, and of those the widest. A row that could fill a
 * warp is given one, so that the warp's accesses to memory are contiguous. */
static inline struct extent block_shape(struct extent extent)
{
    struct extent best = {0};
    double fewest = 0;
    for (int x = KERNEL_BLOCK_THREADS; x >= MIN(extent.x, WARP); x /= 2)
        for (int y = KERNEL_BLOCK_THREADS / x;
             y >= 1 && x * y * MOST_BLOCK_DEPTH >= KERNEL_BLOCK_THREADS; y /= 2) {
            const int z = KERNEL_BLOCK_THREADS / (x * y);
            const double blocks = (double)blocks_over(extent.x, x) * blocks_over(extent.y, y) *
                                  blocks_over(extent.z, z);
            if (best.x == 0 || blocks < fewest) {
                best = (struct extent){x, y, z};
                fewest = blocks;
            }
        }
    return best;
}

#endif
