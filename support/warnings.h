/* Things the user should know that do not stop the work. */
#ifndef SUPPORT_WARNINGS_H
#define SUPPORT_WARNINGS_H

#include <pthread.h>

#include "support/status.h"

struct warnings {
    pthread_mutex_t lock;
    char **messages;
    int count;
};

#define WARNINGS_INIT                                                                              \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* Adds a warning unless it is there already. Any thread may call this; a NULL list drops it. */
void warn(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2);

/* The warning of that index, valid until the list is freed, or NULL past the end. */
const char *warnings_get(struct warnings *warnings, int index);

void warnings_free(struct warnings *warnings);

#endif
