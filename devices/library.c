#include "devices/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/common.h"
#include "support/float_mode.h"

#define BY_PIP "/lib*/python3*/*-packages/nvidia/*/lib"

/* A variable that names a folder, if any, and a pattern below that. */
static const struct {
    const char *variable, *pattern;
} places[] = {
    {"VIRTUAL_ENV", BY_PIP},  {"CONDA_PREFIX", "/lib"},   {"CONDA_PREFIX", "/targets/*/lib"},
    {"CONDA_PREFIX", BY_PIP}, {"HOME", "/.local" BY_PIP}, {NULL, "/usr/local" BY_PIP},
};

/* The loader names the file that it failed on, which may be one that the library needs. */
static bool blames(const char *message, const char *file, const char *cause)
{
    char words[NAME_MAX + 64];
    snprintf(words, sizeof words, "%s: %s", file, cause);
    return message && strstr(message, words);
}

static bool says_absent(const char *message, const char *file)
{
    return blames(message, file, "cannot open shared object file: No such file");
}

/* Containers leave empty files in the place of libraries that they were not given. */
static bool says_missing(const char *message, const char *file)
{
    return says_absent(message, file) || blames(message, file, "file too short");
}

static bool find_match(const char *root, const char *pattern, const char *file, char path[PATH_MAX])
{
    glob_t found = {0};
    const bool exists = snprintf(path, PATH_MAX, "%s%s/%s", root, pattern, file) < PATH_MAX &&
                        glob(path, 0, NULL, &found) == 0;
    if (exists)
        snprintf(path, PATH_MAX, "%s", found.gl_pathv[0]);
    globfree(&found);
    return exists;
}

static bool find_elsewhere(const char *file, const char *folder, char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, file) < PATH_MAX && access(path, F_OK) == 0)
        return true;
    for (int index = 0; index < COUNT_OF(places); index++) {
        const char *root = places[index].variable ? secure_getenv(places[index].variable) : "";
        if (root && (*root || !places[index].variable) &&
            find_match(root, places[index].pattern, file, path))
            return true;
    }
    return false;
}

/* A linker puts the table of sections last. An empty file is no library at all. */
static bool is_cut_short(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    ElfW(Ehdr) header = {0};
    struct stat about = {0};
    const size_t got = fread(&header, 1, sizeof header, file);
    fstat(fileno(file), &about);
    fclose(file);
    if (got < sizeof header)
        return got > 0;
    return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
           (uint64_t)about.st_size < header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
}

/* In the folders that the loader searches. Its cache, which it does not show, is left out. */
static bool find_for_loader(const char *file, char path[PATH_MAX])
{
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size, *folders = NULL;
    if (dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0 && (folders = malloc(size.dls_size)))
        *folders = size;
    bool found = false;
    if (folders && dlinfo(program, RTLD_DI_SERINFO, folders) == 0)
        for (const Dl_serpath *folder = folders->dls_serpath;
             !found && folder < folders->dls_serpath + size.dls_cnt; folder++)
            found = snprintf(path, PATH_MAX, "%s/%s", folder->dls_name, file) < PATH_MAX &&
                    access(path, F_OK) == 0;
    free(folders);
    dlclose(program);
    return found;
}

/* The loader would take a file that is cut short for an empty one, or die of SIGBUS in it. */
static bool is_damaged(const char *file, orch_error *reason)
{
    char found[PATH_MAX];
    const char *path = strchr(file, '/') || !find_for_loader(file, found) ? file : found;
    if (!strchr(path, '/') || !is_cut_short(path))
        return false;
    error_set(reason, "%s is cut short", path);
    return true;
}

static bool try_open(const char *path, void **handle, orch_error *reason)
{
    *handle = NULL;
    if (is_damaged(path, reason))
        return false;
    const femode_t mode = float_mode_reset();
    *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    float_mode_restore(mode);
    if (!*handle)
        error_set(reason, "%s", dlerror());
    return *handle != NULL;
}

enum library_state library_open(const char *file, const char *folder, void **handle,
                                orch_error *reason)
{
    char path[PATH_MAX];
    if (try_open(file, handle, reason) ||
        (says_absent(reason->message, file) && find_elsewhere(file, folder, path) &&
         try_open(path, handle, reason)))
        return LIBRARY_LOADED;
    return says_missing(reason->message, file) ? LIBRARY_MISSING : LIBRARY_BROKEN;
}

bool library_is_missing(const char *file)
{
    orch_error ignored;
    if (is_damaged(file, &ignored))
        return false;
    dlerror();
    void *handle = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        dlclose(handle);
    return !handle && says_missing(dlerror(), file);
}
