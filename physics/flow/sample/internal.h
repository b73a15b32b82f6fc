/* The inside of a sampler, for its own files. */
#ifndef PHYSICS_FLOW_SAMPLE_INTERNAL_H
#define PHYSICS_FLOW_SAMPLE_INTERNAL_H

#include "physics/flow/sample/arguments.h"
#include "physics/flow/sample/sampler.h"

enum sample_kernel {
    FOLD_TERMS,
    SUM_MOMENTS,
    FOLD_TOTALS,
    SKETCH_ROWS,
    PICK_POINTS,
    SET_GATE,
    SAMPLE_KERNELS,
};

struct queued_sample {
    unsigned parts;
    struct event *start, *end;
};

struct sampler {
    struct device *device;
    struct stream *stream;
    struct workspace room;
    struct sample_point *points; /* in the order of their rows */
    const struct kernel *kernels[SAMPLE_KERNELS];

    int slot_count, queued;
    struct queued_sample *slots;
    double seconds;

    struct {
        void *block, *points, *gate, *findings;
    } memory; /* on the device */

    /* Pinned. `lines` is a continuing slab's, or NULL: [row][field][enum line_figure]. */
    void *block, *lines;

    struct sample_plan plan; /* without its points */
};

#define SAMPLE_LAUNCH(sampler, kernel, extent, arguments, cost, error)                             \
    DEVICE_LAUNCH((sampler)->device, (sampler)->stream, (sampler)->kernels[kernel], extent,        \
                  arguments, cost, error)

/* pass.c. Adds those parts of a region to a sample on the device. Only the totals can be of less
 * than the box. */
status sample_measure(struct sampler *sampler, struct solver *solver, const orch_region *region,
                      unsigned parts, const struct sample *sample, orch_error *error);

/* search.c. The first follows a sample's loads, on the device. The second waits. */
size_t search_bytes(void);
status search_queue(struct sampler *sampler, struct solver *solver, const struct body_load *loads,
                    orch_error *error);
status search_read(struct sampler *sampler, const struct solver *solver, struct flow_totals *totals,
                   orch_error *error);

#endif
