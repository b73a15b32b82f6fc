/* Finds the helper program, runs it, and listens to it under a deadline. */
#ifndef DEVICES_HELPER_HELPER_H
#define DEVICES_HELPER_HELPER_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "support/status.h"

struct helper {
    char program[PATH_MAX];
    double deadline;      /* seconds for each answer */
    double start_seconds; /* more for the first answer, before which a card has to start */
    bool has_answered;
    pid_t process; /* 0 unless it is running */
    int answers;
};

/* `program` and `deadline` may be NULL and 0, for the defaults. */
status helper_prepare(struct helper *helper, const char *program, double deadline,
                      orch_error *error);

/* `arguments` follow the protocol number, and end with NULL. */
status helper_start(struct helper *helper, const char *const arguments[], orch_error *error);

/* STATUS_DEVICE_LOST if the helper crashed or hung, STATUS_SYSTEM_FAILED if it is not our
 * helper. */
status helper_receive(struct helper *helper, void *answer, size_t bytes, orch_error *error);

/* Gives it a moment to let go of its device, then kills it. Does nothing if it is not running. */
void helper_stop(struct helper *helper);

#endif
