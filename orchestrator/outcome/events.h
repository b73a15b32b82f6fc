/* What has happened to a run. It stays true when the run goes back, and across checkpoints. */
#ifndef ORCHESTRATOR_OUTCOME_EVENTS_H
#define ORCHESTRATOR_OUTCOME_EVENTS_H

#include <jansson.h>

#include "numerics/tier.h"
#include "support/status.h"

enum event_kind {
    EVENT_TRANSIENT,   /* a failure that did not repeat, and was healed */
    EVENT_ESCALATION,  /* to a finer tier */
    EVENT_DEVICE_LOST, /* the run went on without it */
    EVENT_FAILED,      /* a window or the drift ended the run */
    EVENT_FAULT,       /* two lanes parted, and that ended the run */
    EVENT_KIND_COUNT,
};

struct run_event {
    enum event_kind kind;
    int64_t step;
    bool has_cell;
    int cell[3];
    char device[32];    /* "" where nothing shows which it was */
    char bus_id[32];    /* of one that was lost; its id if it is on no bus */
    double error;       /* of any but a loss */
    orch_tier from, to; /* of an escalation */
    char message[2048]; /* a sentence for people */
};

/* All zeros is an empty one. */
struct event_log {
    struct run_event *events;
    int count;
    int64_t failed_windows, rollbacks, alarms;
    int64_t guarded_at_resume, unguarded_steps; /* the steps before this process, by their kind */
};

static inline bool event_ends_the_run(const struct run_event *event)
{
    return event->kind == EVENT_FAILED || event->kind == EVENT_FAULT;
}

const char *event_kind_name(enum event_kind kind);

/* An event with its message. `cell` and `device` may be NULL. */
struct run_event event_make(enum event_kind kind, int64_t step, const int *cell, const char *device,
                            double figure, const char *format, ...) ORCH_PRINTF(6);

status event_log_add(struct event_log *log, const struct run_event *event, orch_error *error);
void event_log_free(struct event_log *log);

/* The list as reports, checkpoints and continuations hold it. A new reference. */
json_t *events_json(const struct event_log *log);
/* Adds the events of such a list. False if it is not one, or memory runs out. */
bool events_from_json(const json_t *list, struct event_log *log);

#endif
