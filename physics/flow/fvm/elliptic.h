/* Direct solves, by transforms, of Poisson's and Helmholtz's equations on a box of points:
 *
 *     shift * x - sum over the axes of weight * (x[j-1] - 2 x[j] + x[j+1]) = b
 *
 * with the ends that each line names. Where a constant solves the homogeneous equation, the mean of
 * b is ignored and x has mean zero (in df64, to single precision). */
#ifndef PHYSICS_FLOW_FVM_ELLIPTIC_H
#define PHYSICS_FLOW_FVM_ELLIPTIC_H

#include "devices/fft/fft.h"
#include "physics/flow/solver/problem.h"
#include "support/warnings.h"

struct elliptic_setup {
    struct device *device;
    struct stream *stream;
    orch_tier tier;
    enum fvm_transform transform;
    bool tf32; /* for the dense transform's products of floats, so in f32 and df64 */

    struct line lines[3]; /* an unused axis has one periodic point */
    double weights[3];    /* 1 / spacing^2 */

    /* Point (x, y, z) is value x + y * row_stride + z * plane_stride. In df64 the array has a spare
     * layer on each side of every used axis, which a solve overwrites. */
    int64_t row_stride, plane_stride;

    void *workspace;          /* of elliptic_workspace_bytes, or NULL for one of its own */
    struct guard_sums *guard; /* NULL, or what watches its constants */
    orch_warnings *warnings;  /* hears of a fall-back to the portable transform; may be NULL */
};

struct elliptic;

/* Device memory that a solve needs only while it runs, so that solvers on one stream can share it,
 * and the rest of the device memory that one takes. Neither looks at the device or the stream. */
size_t elliptic_workspace_bytes(const struct elliptic_setup *setup,
                                const struct capabilities *capabilities);
size_t elliptic_private_bytes(const struct elliptic_setup *setup);

status elliptic_create(const struct elliptic_setup *setup, struct elliptic **elliptic,
                       orch_error *error);
void elliptic_destroy(struct elliptic *elliptic);

/* The transform in use: FVM_PORTABLE if the vendor library of the one asked for is missing. */
enum fvm_transform elliptic_transform(const struct elliptic *elliptic);

/* Replaces b by x in device memory, which is aligned as devices/fft/fft.h asks. Queued on the
 * stream. */
status elliptic_solve(struct elliptic *elliptic, double shift, void *values, orch_error *error);

#endif
