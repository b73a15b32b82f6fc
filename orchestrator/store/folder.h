/* The output folder of a run, and the names of what the program keeps there. */
#ifndef ORCHESTRATOR_STORE_FOLDER_H
#define ORCHESTRATOR_STORE_FOLDER_H

#include <stdbool.h>

#include "include/orchestrate/model.h"
#include "support/status.h"

/* --force removes these, every model's own files, and unfinished copies of them all, and nothing
 * else. */
#define FILE_REPORT "report.json"
#define FILE_PAGE "report.html"
#define FILE_CASE "case.resolved.cfg"
#define FILE_POLICY "policy.resolved.cfg"
#define FILE_SERIES "series.csv"
#define FILE_NOISE "noise.csv"
#define FILE_CHECKPOINT "checkpoint.h5"
#define FILE_SNAPSHOTS "snapshot*.h5" /* a pattern */

#define FOLDER_COARSE "coarse-" /* and a number: a grid study's run, until the study is over */

struct folder_request {
    const char *path; /* NULL: a new runs/CASE-001, -002, ... */
    const char *case_name;
    bool resume, force;
    const orch_model *const *models; /* ending with NULL */
};

/* All zeros is a closed one. */
struct output_folder {
    char *path;
    int lock;
};

/* Changes nothing. STATUS_BAD_INPUT for --resume with --force or without a path, for a path that is
 * no folder, for a folder that another run is using, and for one that is not empty without either
 * option. */
status output_folder_check(const struct folder_request *request, orch_error *error);

/* Makes the folder, checks it as above, and locks it against other runs until it is closed or the
 * process ends or execs. STATUS_SYSTEM_FAILED if it cannot be made, written to or cleared. */
status output_folder_open(const struct folder_request *request, struct output_folder *folder,
                          orch_error *error);
void output_folder_close(struct output_folder *folder);

#endif
