/* The precisions of a matrix product, and the arguments of the kernel that emulates them. */
#ifndef DEVICES_GEMM_ARGUMENTS_H
#define DEVICES_GEMM_ARGUMENTS_H

#include <stdint.h>

/* The matrices hold doubles for GEMM_FP64 and floats for the rest. The reduced precisions shorten
 * the inputs and accumulate in single precision. Emulated, TF32 truncates to 10 fraction bits, and
 * FP16 and BF16 round to the nearest value of their format. */
enum gemm_precision { GEMM_FP64, GEMM_FP32, GEMM_TF32, GEMM_FP16, GEMM_BF16, GEMM_PRECISION_COUNT };

/* Extent {width, height, batch}. The copy is packed. */
struct shorten_arguments {
    const float *from;
    float *to;
    int64_t row_stride, batch_stride;
    int width, height;
    int precision; /* enum gemm_precision */
};

#endif
