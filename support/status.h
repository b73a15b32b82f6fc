/* How functions fail: they return a status and explain it in the caller's struct error. */
#ifndef SUPPORT_STATUS_H
#define SUPPORT_STATUS_H

/* The first five are the program's exit statuses. */
typedef enum {
    STATUS_OK = 0,
    STATUS_CHECK_FAILED = 1,
    STATUS_BAD_INPUT = 2, /* a case too large for memory included */
    STATUS_UNSTABLE = 3,
    STATUS_SYSTEM_FAILED = 4, /* a device, link or disk failed; the process is still sound */
    STATUS_DEVICE_LOST = 5,   /* a sticky error or a hang: only a new process can use a GPU again */
} status;

/* Plain data, which may be copied between processes. Code never reads the message: what it needs to
 * know has a member, which is empty unless it applies. */
struct error {
    char message[1024]; /* for the user: what went wrong, where, and what to do about it */
    char key[64];       /* the setting to change */
    char device[16];    /* the id of the device at fault */
    int cause;          /* where the message goes on after naming that device; else 0 */
};

#define PRINTF_LIKE(format_index)                                                                  \
    __attribute__((format(printf, (format_index), (format_index) + 1)))

/* Clears the other members. */
void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Puts context, such as "case.cfg:3: ", in front of the message. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

void error_blame_key(struct error *error, const char *key);

/* Records the device, and puts "cuda:0 (its name) `state`: " in front of the message. */
void error_blame_device(struct error *error, const char *id, const char *name, const char *state);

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
