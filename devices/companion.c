#include "devices/companion.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/common.h"

/* From the folder of the program or the library: bin, lib, or lib's multiarch folder. */
static const char *const places[] = {".", "../libexec", "../../libexec"};

static bool find_beside(const char *file, const char *name, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    if (!realpath(file, folder))
        return false;
    *strrchr(folder, '/') = '\0';
    for (int i = 0; i < COUNT_OF(places); i++)
        if (snprintf(path, PATH_MAX, "%s/%s/%s", folder, places[i], name) < PATH_MAX &&
            access(path, R_OK) == 0)
            return true;
    return false;
}

bool companion_find(const char *name, const char *built, char path[PATH_MAX])
{
    /* A library's name is a path. For a program it is argv[0], which could be anything. */
    Dl_info library;
    if (find_beside("/proc/self/exe", name, path) ||
        (dladdr(places, &library) && strstr(library.dli_fname, ".so") &&
         find_beside(library.dli_fname, name, path)))
        return true;
    snprintf(path, PATH_MAX, "%s", built);
    return access(path, R_OK) == 0;
}
