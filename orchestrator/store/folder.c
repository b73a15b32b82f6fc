#include "orchestrator/store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/common.h"
#include "support/files.h"
#include "support/text.h"

#define DEFAULT_PARENT "runs"

static bool is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool empty = true;
    for (const struct dirent *entry; empty && (entry = readdir(folder));)
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(folder);
    return empty;
}

static bool is_folder(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

static bool matches(const char *pattern, const char *name, bool unfinished_only)
{
    char unfinished[NAME_MAX + 8];
    snprintf(unfinished, sizeof unfinished, "%s*.part", pattern);
    return fnmatch(unfinished, name, 0) == 0 ||
           (!unfinished_only && fnmatch(pattern, name, 0) == 0);
}

static status remove_matches(const char *path, const char *pattern, bool unfinished_only,
                             orch_error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return FAIL(error, STATUS_SYSTEM_FAILED, "cannot list %s: %s", path, strerror(errno));
    status result = STATUS_OK;
    for (const struct dirent *entry; result == STATUS_OK && (entry = readdir(folder));)
        if (matches(pattern, entry->d_name, unfinished_only) &&
            unlinkat(dirfd(folder), entry->d_name, 0) != 0)
            result = FAIL(error, STATUS_SYSTEM_FAILED, "cannot remove %s/%s: %s", path,
                          entry->d_name, strerror(errno));
    closedir(folder);
    return result;
}

/* A pattern may begin with a folder, which goes too if that leaves it empty. */
static status remove_files(const char *path, const char *const *patterns, bool unfinished_only,
                           orch_error *error)
{
    for (; patterns && *patterns; patterns++) {
        const char *slash = strchr(*patterns, '/');
        char inner[PATH_MAX];
        snprintf(inner, sizeof inner, "%s/%.*s", path, slash ? (int)(slash - *patterns) : 0,
                 *patterns);
        if (!slash) {
            TRY(remove_matches(path, *patterns, unfinished_only, error));
        } else if (!unfinished_only && is_folder(inner)) {
            TRY(remove_matches(inner, slash + 1, false, error));
            rmdir(inner);
        }
    }
    return STATUS_OK;
}

static status check_options(const struct folder_request *request, orch_error *error)
{
    if (request->resume && request->force)
        return FAIL(error, STATUS_BAD_INPUT,
                    "--resume continues a run and --force replaces it; give one of them");
    if (request->resume && !request->path)
        return FAIL(error, STATUS_BAD_INPUT, "--resume needs --out, to name the run's folder");
    if (request->path && !request->path[0])
        return FAIL(error, STATUS_BAD_INPUT, "--out needs the name of a folder");
    return STATUS_OK;
}

/* The lock is on the folder itself, so it leaves no file behind and dies with its process. On a
 * file system without locks the run goes ahead. The caller closes *lock unless it is -1. */
static status lock_and_check(const struct folder_request *request, const char *path, int *lock,
                             orch_error *error)
{
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0)
        return FAIL(error, STATUS_BAD_INPUT, "cannot use %s as the output folder: %s", path,
                    strerror(errno));
    if (flock(*lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL(error, STATUS_BAD_INPUT,
                    "another run is writing to %s; wait for it, or choose another --out", path);
    if (!request->resume && !request->force && !is_empty(path))
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s is not empty; add --resume to continue its run or --force to replace its "
                    "results, or choose another --out",
                    path);
    return STATUS_OK;
}

/* A child that has forked and not yet run its program shares the lock, so closing is not enough. */
static void release(int lock)
{
    if (lock >= 0) {
        flock(lock, LOCK_UN);
        close(lock);
    }
}

status output_folder_check(const struct folder_request *request, orch_error *error)
{
    TRY(check_options(request, error));
    if (!request->path || (access(request->path, F_OK) != 0 && errno == ENOENT))
        return STATUS_OK;
    int lock;
    const status result = lock_and_check(request, request->path, &lock, error);
    release(lock);
    return result;
}

static long highest_number(const char *case_name)
{
    DIR *parent = opendir(DEFAULT_PARENT);
    if (!parent)
        return 0;
    const size_t length = strlen(case_name);
    long highest = 0;
    for (const struct dirent *entry; (entry = readdir(parent));) {
        if (strncmp(entry->d_name, case_name, length) != 0 || entry->d_name[length] != '-')
            continue;
        const char *digits = entry->d_name + length + 1;
        if (strlen(digits) <= 9 && strspn(digits, "0123456789") == strlen(digits))
            highest = MAX(highest, strtol(digits, NULL, 10));
    }
    closedir(parent);
    return highest;
}

/* Of runs that race for a number, mkdir lets one win. */
static status make_numbered(const char *case_name, char **path, orch_error *error)
{
    TRY(folder_make(DEFAULT_PARENT, error));
    for (long number = highest_number(case_name) + 1;; number++) {
        struct text name = {0};
        text_add(&name, DEFAULT_PARENT "/%s-%03ld", case_name, number);
        free(*path);
        *path = name.characters;
        if (!*path)
            return OUT_OF_MEMORY(error);
        if (mkdir(*path, 0777) == 0)
            return STATUS_OK;
        if (errno != EEXIST)
            return FAIL(error, STATUS_SYSTEM_FAILED, "cannot make the folder %s: %s", *path,
                        strerror(errno));
    }
}

static status prepare(const struct folder_request *request, struct output_folder *folder,
                      orch_error *error)
{
    TRY(check_options(request, error));
    if (request->path) {
        if (!(folder->path = strdup(request->path)))
            return OUT_OF_MEMORY(error);
        if (access(folder->path, F_OK) != 0)
            TRY(folder_make(folder->path, error));
    } else {
        TRY(make_numbered(request->case_name, &folder->path, error));
    }
    TRY(lock_and_check(request, folder->path, &folder->lock, error));
    if (faccessat(folder->lock, ".", W_OK | X_OK, AT_EACCESS) != 0)
        return FAIL(error, STATUS_SYSTEM_FAILED, "cannot write to %s: %s", folder->path,
                    strerror(errno));
    static const char *const own[] = {FILE_REPORT,     FILE_PAGE,      FILE_CASE,
                                      FILE_POLICY,     FILE_SERIES,    FILE_NOISE,
                                      FILE_CHECKPOINT, FILE_SNAPSHOTS, NULL};
    TRY(remove_files(folder->path, own, !request->force, error));
    for (const orch_model *const *model = request->models; model && *model; model++)
        TRY(remove_files(folder->path, (*model)->files, !request->force, error));
    return STATUS_OK;
}

status output_folder_open(const struct folder_request *request, struct output_folder *folder,
                          orch_error *error)
{
    *folder = (struct output_folder){.lock = -1};
    const status result = prepare(request, folder, error);
    if (result != STATUS_OK)
        output_folder_close(folder);
    return result;
}

void output_folder_close(struct output_folder *folder)
{
    if (folder->path)
        release(folder->lock);
    free(folder->path);
    *folder = (struct output_folder){0};
}
