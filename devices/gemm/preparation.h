/* What happens to a call before either vendor's library sees it: checks, and emulation. */
#ifndef DEVICES_GEMM_PREPARATION_H
#define DEVICES_GEMM_PREPARATION_H

#include "devices/gemm/gemm.h"

/* Each library's own struct begins with this; the members after `stream` start as zeros. */
struct gemm {
    struct device *device;
    struct stream *stream;
    struct shortened_copy {
        void *values;
        size_t bytes;
    } copies[2];
};

/* Checks a call and gives the one to make in its place. Its row strides fit an int. Where the
 * precision is emulated, that is a GEMM_FP32 product of shortened copies, which it has queued. */
status gemm_prepare(struct gemm *gemm, const struct gemm_call *call, struct gemm_call *prepared,
                    orch_error *error);

void gemm_release_copies(struct gemm *gemm);

#endif
