/* Sums and maxima of lines of values, on a device, in the one order that gives the same bits
 * everywhere. A caller that then adds the lines in global order keeps that promise. */
#ifndef ORCHESTRATOR_BOXES_REDUCE_H
#define ORCHESTRATOR_BOXES_REDUCE_H

#include <stdint.h>

#include "devices/device.h"
#include "orchestrator/boxes/reduce_arguments.h"

/* An array in device memory. */
struct values {
    const void *memory;
    orch_tier tier;
};

static inline struct values values_from(struct values values, int64_t index)
{
    values.memory = (const char *)values.memory + (size_t)index * tier_bytes(values.tier);
    return values;
}

struct reducer {
    struct device *device;
    struct stream *stream;
    const struct kernel *summarise, *compare, *combine;
    void *lanes, *lines, *known; /* on the device */
    double *fetched;             /* pinned: the known line's figures, and then the others' */
    double *figures;             /* the latest result, [line][enum line_figure], within that */
    int turn;                    /* where the latest known line began */
};

/* The doubles of `lanes` for each line. Between reductions they are free for other uses. */
enum { REDUCER_SCRATCH = COMPARISON_FIGURES * REDUCTION_LANES };

/* The device memory of a reducer for at most that many lines at a time. */
size_t reducer_bytes(int lines);

/* Close it whether or not this succeeds. */
status reducer_open(struct reducer *reducer, struct device *device, struct stream *stream,
                    int lines, orch_error *error);
void reducer_close(struct reducer *reducer);

/* Neither waits, and both leave their result in `lines`. The second gives each line's sum, from
 * lanes that the caller has put into `lanes` as [line][lane]. */
status reducer_queue_summary(struct reducer *reducer, struct values a, int lines, int length,
                             orch_error *error);
status reducer_queue_sums(struct reducer *reducer, int lines, orch_error *error);

/* Both wait, and leave in `figures` SUMMARY_FIGURES or COMPARISON_FIGURES for each line.
 *
 * Figures of zero would pass any check, so each call proves that it ran: the same launches also
 * reduce a known line, a new one each time. If its figures are wrong, the device has failed, with
 * STATUS_SYSTEM_FAILED. */
status reducer_summarise(struct reducer *reducer, struct values a, int lines, int length,
                         orch_error *error);
status reducer_compare(struct reducer *reducer, struct values a, struct values b, int lines,
                       int length, orch_error *error);

#endif
