#include "orchestrator/store/clearing.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "orchestrator/store/file_names.h"
#include "orchestrator/store/lock.h"
#include "support/common.h"
#include "support/files.h"

#define NUMBER "+([0-9])"
#define TABLE "\nstep,time,error*"

static bool matches(const char *pattern, const char *name, enum clearing what)
{
    char unfinished[2 * NAME_MAX];
    snprintf(unfinished, sizeof unfinished, "%s?(." NUMBER "-" NUMBER ").part", pattern);
    return (what != CLEAR_NOTHING && fnmatch(unfinished, name, FNM_EXTMATCH) == 0) ||
           (what != CLEAR_UNFINISHED && fnmatch(pattern, name, FNM_EXTMATCH) == 0);
}

static status remove_matches(const char *path, const char *entry_of_list, enum clearing what,
                             orch_error *error)
{
    char pattern[NAME_MAX + 1];
    const char *content = strchr(entry_of_list, '\n');
    snprintf(pattern, sizeof pattern, "%.*s", (int)strcspn(entry_of_list, "\n"), entry_of_list);
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || errno == ENOTDIR
                   ? STATUS_OK
                   : FAIL(error, STATUS_SYSTEM_FAILED, "cannot list %s: %s", path, strerror(errno));
    status result = STATUS_OK;
    for (const struct dirent *entry; result == STATUS_OK && (entry = readdir(folder));) {
        if (!matches(pattern, entry->d_name, what))
            continue;
        const bool is_whole = fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0;
        if (what != CLEAR_NOTHING && content && is_whole &&
            !file_begins_as(path_in(path, entry->d_name).text, content + 1))
            continue;
        if (what == CLEAR_NOTHING)
            result = FAIL(error, STATUS_BAD_INPUT, "%s", entry->d_name);
        else if (unlinkat(dirfd(folder), entry->d_name, 0) != 0 && errno != ENOENT)
            result = FAIL(error, STATUS_SYSTEM_FAILED, "cannot remove %s/%s: %s", path,
                          entry->d_name, strerror(errno));
    }
    closedir(folder);
    return result;
}

/* A pattern may begin with a folder, which goes too if that leaves it empty. */
static status remove_files(const char *path, const char *const *patterns, enum clearing what,
                           orch_error *error)
{
    for (; patterns && *patterns; patterns++) {
        const char *slash = strchr(*patterns, '/');
        if (!slash) {
            TRY(remove_matches(path, *patterns, what, error));
        } else if (what != CLEAR_UNFINISHED) {
            char inner[PATH_MAX];
            snprintf(inner, sizeof inner, "%s/%.*s", path, (int)(slash - *patterns), *patterns);
            TRY(remove_matches(inner, slash + 1, what, error));
            if (what == CLEAR_ALL)
                rmdir(inner);
        }
    }
    return STATUS_OK;
}

/* In this order, a kill leaves no report or checkpoint without its files, and no files without the
 * settings that say whose they are. */
static status clear_one(const char *path, const orch_model *const *models, enum clearing what,
                        orch_error *error)
{
    static const char *const first[] = {
        FILE_REPORT, FILE_PAGE,          FILE_CHECKPOINT,
        FILE_SERIES, (FILE_NOISE TABLE), (FILE_EARLIER_NOISE(NUMBER) TABLE),
        NULL};
    static const char *const last[] = {FILE_SNAPSHOT, FILE_POLICY, FILE_CASE, NULL};
    TRY(remove_files(path, first, what, error));
    for (; models && *models; models++)
        TRY(remove_files(path, (*models)->files, what, error));
    return remove_files(path, last, what, error);
}

static status clear_coarse_runs(const char *path, const orch_model *const *models,
                                orch_error *error)
{
    static const char *const names[] = {FOLDER_COARSE "1", FOLDER_COARSE "2"};
    for (int index = 0; index < COUNT_OF(names); index++) {
        const struct file_path inner = path_in(path, names[index]);
        if (!folder_holds_a_run(inner.text))
            continue;
        TRY(clear_one(inner.text, models, CLEAR_ALL, error));
        unlink(path_in(inner.text, FILE_LOCK).text);
        rmdir(inner.text);
    }
    return STATUS_OK;
}

status folder_clear(const char *path, const orch_model *const *models, enum clearing what,
                    orch_error *error)
{
    if (what == CLEAR_ALL)
        TRY(clear_coarse_runs(path, models, error));
    return clear_one(path, models, what, error);
}

bool folder_holds_a_run(const char *path)
{
    return file_exists(path, FILE_CASE) || file_exists(path, FILE_REPORT) ||
           file_exists(path, FILE_CHECKPOINT);
}
