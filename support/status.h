/* How functions fail: they return a status and explain it in the caller's orch_error. */
#ifndef SUPPORT_STATUS_H
#define SUPPORT_STATUS_H

#include "include/orchestrate/types.h"

/* The public statuses, which are the program's exit statuses, and one more. */
typedef orch_status status;
#define STATUS_OK ORCH_OK
#define STATUS_CHECK_FAILED ORCH_CHECK_FAILED
#define STATUS_BAD_INPUT ORCH_BAD_INPUT
#define STATUS_UNSTABLE ORCH_UNSTABLE
#define STATUS_SYSTEM_FAILED ORCH_SYSTEM_FAILED /* the process is still sound */
/* A sticky error or a hang: only a new process can use a GPU again. */
#define STATUS_DEVICE_LOST ((status)(ORCH_SYSTEM_FAILED + 1))

/* Plain data, which may be copied between processes. Code never reads the message: what it needs to
 * know has a member, which is empty unless it applies. */
struct orch_error {
    char message[1024];    /* for the user: what went wrong, where, and what to do about it */
    char key[64];          /* the setting to change */
    char device[16];       /* the id of the device at fault */
    int cause;             /* where the message goes on after naming that device; else 0 */
    char wrong_answer[48]; /* what that device got wrong, where the right answer was known */
};

/* Clears the other members. */
void error_set(orch_error *error, const char *format, ...) ORCH_PRINTF(2);

/* Puts context, such as "case.cfg:3: ", in front of the message. */
void error_prefix(orch_error *error, const char *format, ...) ORCH_PRINTF(2);

void error_blame_key(orch_error *error, const char *key);

/* Records the device, and puts "cuda:0 (its name) `state`: " in front of the message. */
void error_blame_device(orch_error *error, const char *id, const char *name, const char *state);

/* `return FAIL(error, STATUS_BAD_INPUT, "...", ...);` A macro, so that analysers see the status. */
#define FAIL(error, failure, ...) (error_set((error), __VA_ARGS__), (failure))
#define OUT_OF_MEMORY(error) FAIL((error), STATUS_SYSTEM_FAILED, "out of host memory")

/* Returns the status of a call that fails. Only for functions that own nothing at that point: one
 * that does acquires, calls a worker that uses TRY, and releases. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const status tried_ = (call);                                                              \
        if (tried_ != STATUS_OK)                                                                   \
            return tried_;                                                                         \
    } while (0)

#endif
