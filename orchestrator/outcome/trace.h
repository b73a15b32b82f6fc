/* Error against step, in bounded memory: when it is full, neighbours merge and the larger stays. */
#ifndef ORCHESTRATOR_OUTCOME_TRACE_H
#define ORCHESTRATOR_OUTCOME_TRACE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { TRACE_POINTS = 512 };

struct trace_point {
    int64_t step;
    double error;
};

/* All zeros is an empty one. */
struct trace {
    int count;
    int64_t added, merges; /* each point stands for 2^merges of those added */
    struct trace_point points[TRACE_POINTS];
};

void trace_add(struct trace *trace, int64_t step, double error);

/* [[step, error], ...], with null for an infinite error. */
json_t *trace_points_json(const struct trace *trace);

json_t *trace_save(const struct trace *trace);
bool trace_restore(struct trace *trace, const json_t *saved);

#endif
