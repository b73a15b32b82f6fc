/* The arguments of the kernels that build sine and cosine transforms on a complex DFT. */
#ifndef DEVICES_FFT_ARGUMENTS_H
#define DEVICES_FFT_ARGUMENTS_H

#include <stdint.h>

#include "numerics/launch.h"

struct mixing_term {
    int source;
    struct constant real_part, imaginary_part;
};

/* One output as the sum of up to two inputs, each times a complex weight. */
struct mixing {
    int count;
    struct mixing_term terms[2];
};

/* The lines of an array that run along one axis. Line l starts at
 * (l % inner_count) * inner_stride + (l / inner_count) * outer_stride. */
struct line_bundle {
    int count, inner_count;
    int64_t inner_stride, outer_stride, point_stride;
};

/* Lines 2p and 2p + 1 are the parts of complex line p of `staging`. The extent is {outputs, pairs,
 * 1} where `entry_stride` is 1, and otherwise {pairs, outputs, 1}. */
struct mix_arguments {
    void *values, *staging;
    const struct mixing *mixings;
    struct line_bundle lines;
    int64_t pair_stride, entry_stride; /* of `staging`, in complex values */
};

/* The mixing after one axis's DFT and that before the next axis's, with no array of values between
 * them. The extent is that of `next`. A value that is point j of the next axis's line (inner,
 * outer) lies on the last axis's line number (inner, outer, j) . line_weights. */
struct remix_arguments {
    struct mix_arguments last, next;
    int line_weights[3];
    int last_is_inner; /* whether its place on that line is `inner`, or else `outer` */
};

#endif
