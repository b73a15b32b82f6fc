/* A folder of a test's own, as cmocka's set-up and tear-down. The test runs inside it. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/files.h"

static inline int scratch_enter(void **state)
{
    const char *parent = getenv("TMPDIR");
    char *folder = path_join(parent ? parent : "/tmp", "orchestrate-test-XXXXXX");
    *state = folder;
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static inline int scratch_remove_entry(const char *path, const struct stat *facts, int kind,
                                       struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static inline int scratch_leave(void **state)
{
    const int result = chdir("/") || nftw(*state, scratch_remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

#endif
