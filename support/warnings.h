/* Things the user should know that do not stop the work. */
#ifndef SUPPORT_WARNINGS_H
#define SUPPORT_WARNINGS_H

#include <pthread.h>

#include "support/status.h"

struct orch_warnings {
    pthread_mutex_t lock;
    char **messages;
    int count;
    const char *folder_path, *folder_name; /* if set, the second is shown in place of the first */
};

#define WARNINGS_INIT                                                                              \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* The warning of that index, valid until the list is freed, or NULL past the end. */
const char *warnings_get(orch_warnings *warnings, int index);

void warnings_free(orch_warnings *warnings);

#endif
