/* The output folder of a run. The run holds it open, so it may be renamed or moved meanwhile. */
#ifndef ORCHESTRATOR_STORE_FOLDER_H
#define ORCHESTRATOR_STORE_FOLDER_H

#include <stdbool.h>

#include "include/orchestrate/model.h"
#include "orchestrator/store/file_names.h"
#include "support/status.h"

struct folder_request {
    const char *path; /* NULL: a new runs/CASE-001, -002, ... */
    const char *case_name;
    bool resume, force;
    const orch_model *const *models; /* ending with NULL */
    orch_warnings *warnings;
};

/* All zeros is a closed one. */
struct output_folder {
    char *path; /* for its files: leads to it whatever its name. Not for people */
    char *name; /* for people */
    int descriptor, lock;
    bool made; /* by this run */
};

/* Changes nothing. STATUS_BAD_INPUT for --resume with --force or without a path, for a path that is
 * no folder, for a folder that another run is using, and for one that is not empty without either
 * option. */
status output_folder_check(const struct folder_request *request, orch_error *error);

/* Makes the folder, checks it as above, and locks it against other runs until it is closed or the
 * process ends. Removes unfinished files, and with --force an earlier run's. STATUS_SYSTEM_FAILED
 * if it cannot be made, written to or cleared. */
status output_folder_open(const struct folder_request *request, struct output_folder *folder,
                          orch_error *error);
void output_folder_close(struct output_folder *folder);

/* Closes it, and removes it if the run made it and it is empty. */
void output_folder_discard(struct output_folder *folder);

/* Brings `name` up to date, and says whether it changed. */
bool output_folder_follow(struct output_folder *folder);

/* Puts the name wherever the message has the path. */
void output_folder_name_in(const struct output_folder *folder, orch_error *error);

/* It is gone, or being removed: its lock is, so another run could take it. */
bool output_folder_is_lost(const struct output_folder *folder);

/* Makes a new CASE-rescued-NNN beside it, or else in the working or the temporary folder. `path`
 * then leads there. */
status output_folder_replace(struct output_folder *folder, const char *case_name,
                             orch_error *error);

/* Lets the descriptors outlive an exec, and the lock admit a successor. That takes over by the
 * descriptors if it has inherited them, and otherwise by the name. */
void output_folder_hand_on(const struct output_folder *folder);
status output_folder_take_over(const char *name, int descriptor, int lock,
                               struct output_folder *folder, orch_error *error);

#endif
