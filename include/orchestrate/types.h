/* The small types that a model and the library hand each other. */
#ifndef ORCHESTRATE_TYPES_H
#define ORCHESTRATE_TYPES_H

#include <stddef.h>
#include <stdint.h>

#include "../orchestrate.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ORCH_PRINTF(format_index)                                                                  \
    __attribute__((format(printf, (format_index), (format_index) + 1)))

/* Where a function that fails explains why, and where one puts what the user should know. */
typedef struct orch_error orch_error;
typedef struct orch_warnings orch_warnings;

/* Explains a failure, as in `return orch_fail(error, ORCH_UNSTABLE, "...");`.
 *   error    as it was handed to the function that fails
 *   failure  what to return; not ORCH_OK
 *   format   as for printf: what went wrong, and what to do about it */
ORCH_API orch_status orch_fail(orch_error *error, orch_status failure, const char *format, ...)
    ORCH_PRINTF(3);

/* Adds a warning to the run's report, unless it is there already. Any thread may call this.
 *   warnings  as it was handed to the model; NULL drops the warning
 *   format    as for printf */
ORCH_API void orch_warn(orch_warnings *warnings, const char *format, ...) ORCH_PRINTF(2);

/* Adds a reason to distrust the resolution. It makes a run's verdict doubtful, and is a warning in
 * a plan. Otherwise as orch_warn.
 *   kind    a short name for programs, such as "boundary-layer"; a string that is never freed
 *   cell    the indices along x, y and z of where it shows most, or NULL
 *   format  as for printf: what is wrong, and the remedy */
ORCH_API void orch_doubt(orch_warnings *warnings, const char *kind, const int *cell,
                         const char *format, ...) ORCH_PRINTF(4);

/* A precision, and the type in which values of that tier pass between a model and the library. */
typedef enum {
    ORCH_F32,         /* float */
    ORCH_DF64,        /* two floats, the high one first, whose sum is the value */
    ORCH_F64,         /* double */
    ORCH_F64_PRECISE, /* double, computed with no fused multiply-add */
    ORCH_F16S         /* float; the model itself stores halves */
} orch_tier;

/* The bytes of one value of the `tier`. */
ORCH_API size_t orch_tier_bytes(orch_tier tier);

/* Read and write one value of an array in host memory. Writing rounds to nearest.
 *   tier    of the array
 *   values  the array
 *   index   counts values, not bytes
 *   value   what to store */
ORCH_API double orch_get(orch_tier tier, const void *values, size_t index);
ORCH_API void orch_set(orch_tier tier, void *values, size_t index, double value);

/* Cells by their indices in the whole domain, along x, y and z. On a periodic axis they may lie
 * outside the domain, and wrap. */
typedef struct {
    int lower[3], size[3];
} orch_region;

typedef enum {
    ORCH_FACE_PHYSICAL,  /* the domain's own; periodic only if the box spans the axis */
    ORCH_FACE_NEIGHBOUR, /* another box supplies a halo at every step */
    ORCH_FACE_STALE      /* nothing does: any finite values will do, and are not compared */
} orch_face;

/* The part of the domain that one instance of a model computes. */
typedef struct {
    orch_region region;
    orch_face faces[3][2]; /* [axis][0 at the lower end, 1 at the upper] */
} orch_box;

#ifdef __cplusplus
}
#endif

#endif
