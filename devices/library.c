#include "devices/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/common.h"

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

static bool try_open(const char *path, void **handle, orch_error *reason)
{
    *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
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
    dlerror();
    void *handle = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        dlclose(handle);
    return !handle && says_missing(dlerror(), file);
}
