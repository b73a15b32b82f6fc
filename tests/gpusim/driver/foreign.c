#include "tests/gpusim/driver/foreign.h"

#include <dlfcn.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PROGRAMS = 256 };

static const struct program *loaded[MOST_PROGRAMS];

static bool translate(char *fatbin, char *library)
{
    char *command[] = {PYTHON, "-B", TRANSLATOR, fatbin, library, NULL};
    pid_t child;
    int ending = 1;
    return posix_spawn(&child, PYTHON, NULL, NULL, command, environ) == 0 &&
           waitpid(child, &ending, 0) == child && ending == 0;
}

static const struct program *compile(const void *fatbin, size_t bytes)
{
    char input[] = SIMULATOR_FOLDER "/foreign-XXXXXX", library[PATH_MAX];
    const int file = mkstemp(input);
    if (file < 0)
        return NULL;
    snprintf(library, sizeof library, "%s.so", input);
    const bool made = write(file, fatbin, bytes) == (ssize_t)bytes && translate(input, library);
    void *handle = made ? dlopen(library, RTLD_NOW) : NULL;
    const struct program *const *program = handle ? dlsym(handle, "foreign_program") : NULL;
    close(file);
    unlink(input);
    unlink(library);
    return program ? *program : NULL;
}

const struct program *foreign_program_of(const void *fatbin, size_t bytes, uint64_t fingerprint)
{
    int index = 0;
    while (index + 1 < MOST_PROGRAMS && loaded[index] && loaded[index]->fingerprint != fingerprint)
        index++;
    if (!loaded[index] && memmem(fatbin, bytes, ".address_size", strlen(".address_size")))
        loaded[index] = compile(fatbin, bytes);
    return loaded[index] && loaded[index]->fingerprint == fingerprint ? loaded[index] : NULL;
}
