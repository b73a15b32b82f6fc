#include "orchestrator/run/own_files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "orchestrator/store/clearing.h"
#include "orchestrator/store/file_names.h"
#include "support/files.h"

#define FINGERPRINT_LINE "\n# Fingerprint: "
#define HIDDEN(name) name ".part"

enum { MAX_CASE_BYTES = 1 << 28 };

status own_files_write_settings(const char *folder, const struct run_case *run_case,
                                const char *policy, orch_error *error)
{
    char *settings = case_resolved_text(run_case);
    struct text text = {.truncated = !settings};
    if (settings)
        text_add(&text, "%s" FINGERPRINT_LINE "%016" PRIx64 "\n", settings, run_case->fingerprint);
    status result = text.truncated ? OUT_OF_MEMORY(error)
                                   : file_replace(path_in(folder, FILE_CASE).text, text.characters,
                                                  text.length, error);
    if (result == STATUS_OK)
        result = file_replace(path_in(folder, FILE_POLICY).text, policy, strlen(policy), error);
    text_free(&text);
    free(settings);
    return result;
}

status own_files_restore_settings(const char *folder, const struct run_case *run_case,
                                  const char *policy, orch_warnings *warnings, orch_error *error)
{
    if (file_exists(folder, FILE_CASE) && file_exists(folder, FILE_POLICY))
        return STATUS_OK;
    orch_warn(warnings,
              "files were removed from the output folder during the run. The settings and "
              "the series are put back, but nothing else that was written before then");
    return own_files_write_settings(folder, run_case, policy, error);
}

/* Version 0.1.0 wrote no fingerprint, so its case is read. */
static status read_fingerprint(const char *path, const orch_model *const *models,
                               uint64_t *fingerprint, orch_error *error)
{
    char *text;
    size_t size;
    TRY(file_read(path, MAX_CASE_BYTES, &text, &size, error));
    const char *line = strstr(text, FINGERPRINT_LINE);
    struct run_case earlier = {0};
    const status result = line ? STATUS_OK
                               : case_read(&(struct case_source){path, text, .models = models},
                                           &earlier, NULL, error);
    *fingerprint = line ? strtoull(line + strlen(FINGERPRINT_LINE), NULL, 16) : earlier.fingerprint;
    case_free(&earlier);
    free(text);
    return result;
}

static status refuse_names_in_use(const char *folder, const orch_model *model, orch_error *error)
{
    const status found =
        folder_clear(folder, (const orch_model *const[]){model, NULL}, CLEAR_NOTHING, error);
    if (found != STATUS_BAD_INPUT)
        return found;
    return FAIL(error, STATUS_BAD_INPUT,
                "%s holds no run to resume, and a new one could replace its %s. Choose another "
                "--out, or give --force",
                folder, error->message);
}

status own_files_clear_for_restart(const char *folder, const struct run_case *run_case,
                                   const orch_model *const *models, orch_error *error)
{
    if (!folder_holds_a_run(folder))
        return refuse_names_in_use(folder, run_case->system.model, error);
    uint64_t fingerprint = 0;
    const status read =
        read_fingerprint(path_in(folder, FILE_CASE).text, models, &fingerprint, error);
    if (read == STATUS_SYSTEM_FAILED)
        return read;
    if (read != STATUS_OK || fingerprint != run_case->fingerprint)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s has no checkpoint, and its results %s from another case. Choose another "
                    "--out, or replace them with --force",
                    folder, read == STATUS_OK ? "are" : "may be");
    return folder_clear(folder, models, CLEAR_ALL, error);
}

/* Succeeds if there is no such file. */
static status rename_in(const char *folder, const char *from, const char *to, orch_error *error)
{
    if (rename(path_in(folder, from).text, path_in(folder, to).text) == 0 || errno == ENOENT)
        return STATUS_OK;
    return FAIL(error, STATUS_SYSTEM_FAILED, "cannot rename %s/%s: %s", folder, from,
                strerror(errno));
}

status own_files_hide_report(const char *folder, orch_error *error)
{
    TRY(rename_in(folder, FILE_REPORT, HIDDEN(FILE_REPORT), error));
    return rename_in(folder, FILE_PAGE, HIDDEN(FILE_PAGE), error);
}

void own_files_settle_report(const char *folder, bool bring_back)
{
    orch_error ignored;
    if (bring_back) {
        rename_in(folder, HIDDEN(FILE_REPORT), FILE_REPORT, &ignored);
        rename_in(folder, HIDDEN(FILE_PAGE), FILE_PAGE, &ignored);
    }
    remove(path_in(folder, HIDDEN(FILE_REPORT)).text);
    remove(path_in(folder, HIDDEN(FILE_PAGE)).text);
}

/* One that is already set aside for this step belongs to the checkpoint. noise.csv is then from a
 * resumed run that never came to a checkpoint of its own. */
status own_files_sort_noise(const char *folder, int64_t step, bool go_on, orch_warnings *warnings,
                            orch_error *error)
{
    char aside[64];
    snprintf(aside, sizeof aside, FILE_EARLIER_NOISE("%" PRId64), step);
    if (!go_on && !file_exists(folder, aside))
        return rename_in(folder, FILE_NOISE, aside, error);
    if (!go_on) {
        remove(path_in(folder, FILE_NOISE).text);
        return STATUS_OK;
    }
    TRY(rename_in(folder, aside, FILE_NOISE, error));
    if (!file_exists(folder, FILE_NOISE))
        orch_warn(warnings, FILE_NOISE " was missing, so it lacks the rows up to step %" PRId64,
                  step);
    return STATUS_OK;
}
