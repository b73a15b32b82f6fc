#include "orchestrator/store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "orchestrator/store/clearing.h"
#include "orchestrator/store/lock.h"
#include "support/common.h"
#include "support/files.h"

#define DEFAULT_PARENT "runs"

enum { OPEN_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

/* But for a lock, which a killed run leaves behind. */
static bool is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool empty = true;
    for (const struct dirent *entry; empty && (entry = readdir(folder));)
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
                strcmp(entry->d_name, FILE_LOCK) == 0;
    closedir(folder);
    return empty;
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

static status refuse_as_unusable(const char *name, orch_error *error)
{
    return FAIL(error, STATUS_BAD_INPUT, "cannot use %s as the output folder: %s", name,
                strerror(errno));
}

static status refuse_as_taken(const char *name, orch_error *error)
{
    return FAIL(error, STATUS_BAD_INPUT,
                "another run is writing to %s; wait for it, or choose another --out", name);
}

static status check_contents(const struct folder_request *request, const char *path,
                             orch_error *error)
{
    if (request->resume || request->force || is_empty(path))
        return STATUS_OK;
    return FAIL(error, STATUS_BAD_INPUT,
                "%s is not empty; add --resume to continue its run or --force to replace its "
                "results, or choose another --out",
                path);
}

status output_folder_check(const struct folder_request *request, orch_error *error)
{
    TRY(check_options(request, error));
    if (!request->path)
        return STATUS_OK;
    const int descriptor = open(request->path, OPEN_FLAGS);
    if (descriptor < 0)
        return errno == ENOENT ? STATUS_OK : refuse_as_unusable(request->path, error);
    const bool taken = lock_is_taken(descriptor);
    close(descriptor);
    return taken ? refuse_as_taken(request->path, error)
                 : check_contents(request, request->path, error);
}

static long highest_number(const char *parent, const char *stem)
{
    DIR *folder = opendir(parent);
    if (!folder)
        return 0;
    const size_t length = strlen(stem);
    long highest = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, stem, length) != 0 || entry->d_name[length] != '-')
            continue;
        const char *digits = entry->d_name + length + 1;
        if (strlen(digits) <= 9 && strspn(digits, "0123456789") == strlen(digits))
            highest = MAX(highest, strtol(digits, NULL, 10));
    }
    closedir(folder);
    return highest;
}

/* Of runs that race for a number, mkdir lets one win. */
static status make_numbered(const char *parent, const char *stem, char name[PATH_MAX],
                            orch_error *error)
{
    for (long number = highest_number(parent, stem) + 1;; number++) {
        snprintf(name, PATH_MAX, "%s/%s-%03ld", parent, stem, number);
        if (mkdir(name, 0777) == 0)
            return STATUS_OK;
        if (errno != EEXIST)
            return FAIL(error, STATUS_SYSTEM_FAILED, "cannot make the folder %s: %s", name,
                        strerror(errno));
    }
}

static bool leads_to(const char *path, int descriptor)
{
    struct stat found;
    return stat(path, &found) == 0 && file_is_open_as(&found, descriptor);
}

/* With the process's number and not "self", it also serves a program that a model starts. Without
 * /proc there is only the name. */
static char *path_through(int descriptor, const char *name)
{
    char process[16] = "", path[48];
    const bool known = readlink("/proc/self", process, sizeof process - 1) > 0;
    snprintf(path, sizeof path, "/proc/%s/fd/%d", process, descriptor);
    return strdup(known && leads_to(path, descriptor) ? path : name);
}

/* Takes over both descriptors. */
static status hold(struct output_folder *folder, const char *name, int descriptor, int lock,
                   orch_error *error)
{
    char *path = path_through(descriptor, name), *copy = strdup(name);
    if (path && copy) {
        *folder = (struct output_folder){path, copy, descriptor, lock};
        return STATUS_OK;
    }
    free(path);
    free(copy);
    lock_release(descriptor, lock);
    close(descriptor);
    return OUT_OF_MEMORY(error);
}

static status open_and_lock(struct output_folder *folder, const char *name, bool successor,
                            orch_warnings *warnings, orch_error *error)
{
    const int descriptor = open(name, OPEN_FLAGS);
    if (descriptor < 0)
        return refuse_as_unusable(name, error);
    bool holds = true;
    const int lock = lock_take(descriptor, successor, &holds), cause = errno;
    if (lock < 0) {
        close(descriptor);
        return cause == EAGAIN ? refuse_as_taken(name, error)
                               : FAIL(error, STATUS_SYSTEM_FAILED, "cannot write to %s: %s", name,
                                      strerror(cause));
    }
    if (!holds)
        orch_warn(warnings, "%s is on a file system without locks, so keep other runs out of it",
                  name);
    return hold(folder, name, descriptor, lock, error);
}

static status prepare(const struct folder_request *request, struct output_folder *folder,
                      orch_error *error)
{
    TRY(output_folder_check(request, error));
    char numbered[PATH_MAX];
    const char *name = request->path ? request->path : numbered;
    const bool made = !request->path || access(name, F_OK) != 0;
    if (made)
        TRY(folder_make(request->path ? name : DEFAULT_PARENT, error));
    if (!request->path)
        TRY(make_numbered(DEFAULT_PARENT, request->case_name, numbered, error));
    TRY(open_and_lock(folder, name, false, request->warnings, error));
    folder->made = made;
    TRY(check_contents(request, folder->path, error));
    const bool all = request->force && folder_holds_a_run(folder->path);
    return folder_clear(folder->path, request->models, all ? CLEAR_ALL : CLEAR_UNFINISHED, error);
}

status output_folder_open(const struct folder_request *request, struct output_folder *folder,
                          orch_error *error)
{
    *folder = (struct output_folder){0};
    const status result = prepare(request, folder, error);
    if (result != STATUS_OK) {
        output_folder_name_in(folder, error);
        output_folder_close(folder);
    }
    return result;
}

void output_folder_close(struct output_folder *folder)
{
    if (folder->path) {
        lock_release(folder->descriptor, folder->lock);
        close(folder->descriptor);
    }
    free(folder->path);
    free(folder->name);
    *folder = (struct output_folder){0};
}

void output_folder_discard(struct output_folder *folder)
{
    const bool own = folder->made && leads_to(folder->name, folder->descriptor);
    char *name = folder->name;
    folder->name = NULL;
    output_folder_close(folder);
    if (own)
        rmdir(name);
    free(name);
}

bool output_folder_follow(struct output_folder *folder)
{
    if (!folder->path || leads_to(folder->name, folder->descriptor))
        return false;
    char *name = realpath(folder->path, NULL);
    if (!name)
        return false;
    free(folder->name);
    folder->name = name;
    return true;
}

void output_folder_name_in(const struct output_folder *folder, orch_error *error)
{
    if (folder->path)
        path_substitute(error->message, sizeof error->message, folder->path, folder->name);
}

bool output_folder_is_lost(const struct output_folder *folder)
{
    return folder->path && !lock_is_in_place(folder->descriptor, folder->lock);
}

static status make_substitute(const struct output_folder *lost, const char *case_name,
                              struct output_folder *substitute, orch_error *error)
{
    char beside[PATH_MAX] = "", stem[NAME_MAX - 16], name[PATH_MAX];
    if (readlink(lost->path, beside, sizeof beside - 1) <= 0 || !strchr(beside, '/'))
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "no other folder can take its place without /proc");
    *strrchr(beside, '/') = '\0';
    snprintf(stem, sizeof stem, "%.200s-rescued", case_name);
    const char *const parents[] = {beside, ".", getenv("TMPDIR"), P_tmpdir};
    for (int index = 0; index < COUNT_OF(parents); index++)
        if (parents[index] && *parents[index] &&
            make_numbered(parents[index], stem, name, error) == STATUS_OK)
            return open_and_lock(substitute, name, false, NULL, error);
    return STATUS_SYSTEM_FAILED;
}

status output_folder_replace(struct output_folder *folder, const char *case_name, orch_error *error)
{
    struct output_folder substitute = {0};
    TRY(make_substitute(folder, case_name, &substitute, error));
    lock_release(folder->descriptor, folder->lock);
    dup3(substitute.descriptor, folder->descriptor, O_CLOEXEC);
    close(substitute.descriptor);
    free(substitute.path);
    free(folder->name);
    folder->name = substitute.name;
    folder->lock = substitute.lock;
    return STATUS_OK;
}

void output_folder_hand_on(const struct output_folder *folder)
{
    lock_hand_on(folder->lock);
    fcntl(folder->descriptor, F_SETFD, 0);
    fcntl(folder->lock, F_SETFD, 0);
}

/* The originals stay open, since they may be those of a report in this very process. */
static int copy_inherited(int descriptor)
{
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

status output_folder_take_over(const char *name, int descriptor, int lock,
                               struct output_folder *folder, orch_error *error)
{
    struct stat named;
    if (fstatat(descriptor, FILE_LOCK, &named, 0) != 0 || !file_is_open_as(&named, lock)) {
        TRY(folder_make(name, error));
        return open_and_lock(folder, name, true, NULL, error);
    }
    const int own = copy_inherited(descriptor), own_lock = own < 0 ? -1 : copy_inherited(lock);
    if (own_lock < 0) {
        const status result = refuse_as_unusable(name, error);
        if (own >= 0)
            close(own);
        return result;
    }
    TRY(hold(folder, name, own, own_lock, error));
    output_folder_follow(folder);
    return STATUS_OK;
}
