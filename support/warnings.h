/* Things the user should know that do not stop the work. */
#ifndef SUPPORT_WARNINGS_H
#define SUPPORT_WARNINGS_H

#include <pthread.h>
#include <stdbool.h>

#include "support/status.h"

struct doubt {
    const char *kind;
    char *message;
    bool has_cell;
    int cell[3];
};

struct orch_warnings {
    pthread_mutex_t lock;
    char **messages;
    int count;
    const char *folder_path, *folder_name; /* if set, the second is shown in place of the first */

    bool keeps_doubts; /* for a verdict; or else they are warnings like any other */
    struct doubt *doubts;
    int doubt_count;
};

#define WARNINGS_INIT                                                                              \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* The warning of that index, valid until the list is freed, or NULL past the end. */
const char *warnings_get(orch_warnings *warnings, int index);

bool warnings_have_doubt(orch_warnings *warnings, const char *kind);

void warnings_free(orch_warnings *warnings);

#endif
