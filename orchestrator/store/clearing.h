/* Removes the program's files from a folder, and no others. Failures are STATUS_SYSTEM_FAILED. */
#ifndef ORCHESTRATOR_STORE_CLEARING_H
#define ORCHESTRATOR_STORE_CLEARING_H

#include "include/orchestrate/model.h"
#include "support/status.h"

enum clearing {
    CLEAR_UNFINISHED,
    CLEAR_ALL,
    CLEAR_NOTHING /* but give STATUS_BAD_INPUT, and the name as the message, if there is any */
};

/* The core's files and those of the `models`, which end with NULL. */
status folder_clear(const char *path, const orch_model *const *models, enum clearing what,
                    orch_error *error);

/* Whether a run has left its settings, its report or its checkpoint there. Where none has, even a
 * file with one of the program's names is somebody else's. */
bool folder_holds_a_run(const char *path);

#endif
