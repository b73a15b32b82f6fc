#include "tests/testing.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tests/support/scratch.h"

static void assert_holds(const char *path, const char *expected)
{
    orch_error error;
    char *bytes;
    size_t size;
    assert_ok(file_read(path, 100, &bytes, &size, &error));
    assert_int_equal(size, strlen(expected));
    assert_string_equal(bytes, expected);
    free(bytes);
}

static int count_entries(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count - 2;
}

static void a_file_is_replaced_whole(void **state)
{
    (void)state;
    orch_error error;
    assert_ok(folder_make("a/b \u00E9/c/", &error));
    assert_ok(folder_make("a/b \u00E9/c", &error));
    assert_ok(file_replace("a/b \u00E9/c/file", "the first", 9, &error));
    assert_ok(file_replace("a/b \u00E9/c/file", "next", 4, &error));
    assert_holds("a/b \u00E9/c/file", "next");
    assert_int_equal(count_entries("a/b \u00E9/c"), 1);
}

static void a_failed_write_keeps_the_old_file(void **state)
{
    (void)state;
    orch_error error;
    assert_ok(folder_make("full", &error));
    assert_ok(file_replace("full/file", "old", 3, &error));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    const status result = file_replace("full/file", "too long", 8, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(result, STATUS_SYSTEM_FAILED);
    assert_contains(error.message, "cannot write full/file: File too large");
    assert_holds("full/file", "old");
    assert_int_equal(count_entries("full"), 1);

    assert_int_equal(file_replace("absent/file", "x", 1, &error), STATUS_SYSTEM_FAILED);
    assert_int_equal(file_replace("full", "x", 1, &error), STATUS_SYSTEM_FAILED);
    assert_int_equal(folder_make("full/file/below", &error), STATUS_SYSTEM_FAILED);
    assert_contains(error.message, "Not a directory");
}

static void assert_unreadable(const char *path, const char *cause)
{
    orch_error error;
    char *bytes;
    size_t size;
    assert_int_equal(file_read(path, 5, &bytes, &size, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, cause);
    assert_null(bytes);
}

static void reading_is_bounded(void **state)
{
    (void)state;
    orch_error error;
    assert_ok(file_replace("six", "123456", 6, &error));
    assert_unreadable("six", "larger than the limit of 5 B");
    assert_unreadable("/dev/zero", "larger than the limit");
    assert_unreadable(".", "is a folder");
    assert_unreadable("absent", "No such file");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_holds("pipe", "");
}

static void assert_path(char *path, const char *expected)
{
    assert_string_equal(path, expected);
    free(path);
}

static void paths_are_joined_and_split(void **state)
{
    (void)state;
    assert_path(path_join("a", "b"), "a/b");
    assert_path(path_join("a/", "b"), "a/b");
    assert_path(path_join("a", "/b"), "/b");
    assert_path(path_folder("a/b/c.cfg"), "a/b");
    assert_path(path_folder("/c.cfg"), "/");
    assert_path(path_folder("c.cfg"), ".");
    assert_path(path_stem("a.b/c.d.cfg"), "c.d");
    assert_path(path_stem("a.b/.cfg"), ".cfg");
}

static void a_message_gets_a_name_for_a_path(void **state)
{
    (void)state;
    char message[24] = "/p/3/a and /p/3/b";
    path_substitute(message, sizeof message, "/p/3", "o/");
    assert_string_equal(message, "o/a and o/b");
    path_substitute(message, sizeof message, "o", "a long folder");
    assert_string_equal(message, "a long folder/a and a l");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_gets_a_name_for_a_path),
        cmocka_unit_test(a_file_is_replaced_whole),
        cmocka_unit_test(a_failed_write_keeps_the_old_file),
        cmocka_unit_test(reading_is_bounded),
        cmocka_unit_test(paths_are_joined_and_split),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
