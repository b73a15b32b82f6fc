/* The core's files in the output folder, kept true to the run that is there. */
#ifndef ORCHESTRATOR_RUN_OWN_FILES_H
#define ORCHESTRATOR_RUN_OWN_FILES_H

#include "orchestrator/plan/plan.h"

/* The resolved case, and the `policy` as recall_text gives it. */
status own_files_write_settings(const char *folder, const struct run_case *run_case,
                                const char *policy, orch_error *error);

/* At the end of a run: writes them again, with a warning, if they are gone. */
status own_files_restore_settings(const char *folder, const struct run_case *run_case,
                                  const char *policy, orch_warnings *warnings, orch_error *error);

/* For --resume without a checkpoint: removes what an earlier run of this case left.
 * STATUS_BAD_INPUT, with nothing changed, if it is not known to be of this case. */
status own_files_clear_for_restart(const char *folder, const struct run_case *run_case,
                                   const orch_model *const *models, orch_error *error);

/* A report must not outlive the files that it describes. Hide it before they change; then drop it,
 * or bring it back if they did not change after all. */
status own_files_hide_report(const char *folder, orch_error *error);
void own_files_settle_report(const char *folder, bool bring_back);

/* For a run that resumes at `step`. Comparisons that `go_on` get their file, or a warning. Any
 * others are set aside under another name. */
status own_files_sort_noise(const char *folder, int64_t step, bool go_on, orch_warnings *warnings,
                            orch_error *error);

#endif
