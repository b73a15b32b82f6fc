/* Where libraries are sought, and telling a missing one from a broken one. */
#include <dlfcn.h>
#include <sys/stat.h>

#include "devices/library.h"
#include "support/common.h"
#include "tests/support/scratch.h"
#include "tests/testing.h"

static void make_folders_above(const char *file)
{
    char path[256];
    for (const char *slash = file; (slash = strchr(slash + 1, '/'));) {
        snprintf(path, sizeof path, "%.*s", (int)(slash - file), file);
        mkdir(path, 0700);
    }
}

static enum library_state open_named(const char *path)
{
    orch_error reason;
    void *handle = NULL;
    return library_open(strrchr(path, '/') + 1, "toolkit", &handle, &reason);
}

static void libraries_of_pip_and_conda_are_found(void **state)
{
    static const char *const places[][2] = {
        {"VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cublas/lib/libplanted.so.1"},
        {"CONDA_PREFIX", "lib/python3.11/site-packages/nvidia/cu13/lib/libplanted.so.2"},
        {"CONDA_PREFIX", "lib/libplanted.so.3"},
        {"CONDA_PREFIX", "targets/x86_64-linux/lib/libplanted.so.4"},
        {"HOME", ".local/lib/python3.10/site-packages/nvidia/nccl/lib/libplanted.so.5"},
    };
    Dl_info sound;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "_cmocka_run_group_tests"), &sound));
    for (int index = 0; index < COUNT_OF(places); index++) {
        const char *variable = places[index][0], *path = places[index][1];
        make_folders_above(path);
        assert_int_equal(symlink(sound.dli_fname, path), 0);
        assert_int_equal(open_named(path), LIBRARY_MISSING);
        setenv(variable, *state, 1);
        assert_int_equal(open_named(path), LIBRARY_LOADED);
        unsetenv(variable);
    }
}

static void a_damaged_library_is_not_a_missing_one(void **state)
{
    (void)state;
    orch_error error;
    static const char path[] = "toolkit/libdamaged.so.1", garbage[4096] = "no library";
    make_folders_above(path);
    assert_ok(file_replace(path, garbage, sizeof garbage, &error));
    assert_int_equal(open_named(path), LIBRARY_BROKEN);
    assert_ok(file_replace(path, garbage, 10, &error));
    assert_int_equal(open_named(path), LIBRARY_BROKEN);
    assert_ok(file_replace(path, "", 0, &error));
    assert_int_equal(open_named(path), LIBRARY_MISSING);

    assert_true(library_is_missing("libdamaged.so.1"));
    assert_false(library_is_missing("libc.so.6"));
    assert_false(library_is_missing("libresolv.so.2")); /* there, but not loaded */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(libraries_of_pip_and_conda_are_found, scratch_enter,
                                        scratch_leave),
        cmocka_unit_test_setup_teardown(a_damaged_library_is_not_a_missing_one, scratch_enter,
                                        scratch_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
