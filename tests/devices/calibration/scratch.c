#include "tests/devices/calibration/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "support/files.h"

int scratch_set_up(void **state)
{
    struct scratch *scratch = test_malloc(sizeof *scratch);
    *scratch =
        (struct scratch){.folder = P_tmpdir "/orchestrate-test-XXXXXX", .warnings = WARNINGS_INIT};
    *state = scratch;
    return mkdtemp(scratch->folder) ? setenv("XDG_CACHE_HOME", scratch->folder, 1) : -1;
}

static int remove_entry(const char *path, const struct stat *kind, int type, struct FTW *place)
{
    (void)kind, (void)type, (void)place;
    return remove(path);
}

int scratch_tear_down(void **state)
{
    struct scratch *scratch = *state;
    const int removed = nftw(scratch->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    machine_free(&scratch->machine);
    warnings_free(&scratch->warnings);
    test_free(scratch);
    return removed;
}

const char *scratch_write(struct scratch *scratch, const char *name, const char *text)
{
    orch_error error;
    snprintf(scratch->path, sizeof scratch->path, "%s/%s", scratch->folder, name);
    assert_ok(file_replace(scratch->path, text, strlen(text), &error));
    assert_int_equal(chmod(scratch->path, 0700), 0);
    return scratch->path;
}

status scratch_measure(struct scratch *scratch, struct machine_request request)
{
    machine_free(&scratch->machine);
    warnings_free(&scratch->warnings);
    scratch->warnings = (orch_warnings)WARNINGS_INIT;
    request.threads = 1;
    return machine_measure(&request, &scratch->machine, &scratch->warnings, &scratch->error);
}
