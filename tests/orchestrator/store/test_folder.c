#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "commands/models.h"
#include "orchestrator/store/folder.h"
#include "support/common.h"
#include "support/files.h"
#include "tests/physics/flow/record/scripted.h"

static int enter_scratch(void **state)
{
    struct scripted *run = *state = scripted_create(1, 1, 1);
    return chdir(run->scratch);
}

static int leave_scratch(void **state)
{
    scripted_free(*state);
    return chdir("/");
}

static void touch(const char *path)
{
    orch_error error;
    assert_ok(file_replace(path, "step,time,error", 15, &error));
}

static void assert_refused(struct folder_request request, const char *cause)
{
    struct output_folder folder;
    orch_error error;
    assert_int_equal(output_folder_check(&request, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, cause);
    assert_int_equal(output_folder_open(&request, &folder, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, cause);
}

static void *open_default(void *folder)
{
    orch_error error;
    output_folder_open(&(struct folder_request){.case_name = "lid"}, folder, &error);
    return NULL;
}

static void racing_runs_get_folders_of_their_own(void **state)
{
    enum { RUNS = 8 };
    struct output_folder folders[RUNS];
    pthread_t threads[RUNS];
    orch_error error;
    assert_ok(folder_make("runs/lid-002", &error));
    assert_ok(folder_make("runs/lid-2d-500", &error));
    for (int i = 0; i < RUNS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, open_default, &folders[i]), 0);
    for (int i = 0; i < RUNS; i++) {
        pthread_join(threads[i], NULL);
        assert_non_null(folders[i].path);
        output_folder_close(&folders[i]);
    }
    assert_false(scripted_has(*state, "runs/lid-001"));
    assert_true(scripted_has(*state, "runs/lid-010"));
    assert_false(scripted_has(*state, "runs/lid-011"));
}

static void earlier_results_are_protected(void **state)
{
    orch_error error;
    assert_ok(output_folder_check(&(struct folder_request){.path = "a/b"}, &error));
    assert_false(scripted_has(*state, "a"));
    assert_ok(folder_make("out", &error));
    assert_ok(output_folder_check(&(struct folder_request){.path = "out"}, &error));
    touch("out/report.json");
    assert_refused((struct folder_request){.path = "out"}, "not empty");
    assert_refused((struct folder_request){.path = "out/report.json", .force = true}, "Not a dir");
    assert_refused((struct folder_request){.resume = true}, "needs --out");
    assert_refused((struct folder_request){"out", "lid", true, true}, "one of them");
    assert_true(scripted_has(*state, "out/report.json"));
}

static void force_removes_only_what_the_program_writes(void **state)
{
    static const char *const ours[] = {"series.csv",           "checkpoint.h5",
                                       "noise-until-40.csv",   "fields.hdf.series",
                                       "report.json.1-2.part", "fields/step-000000010.vtkhdf",
                                       "checkpoint.h5.part",   "fields/step-000000020.vtkhdf.part"};
    static const char *const theirs[] = {
        "snapshot-of-mine.h5",   "notes.csv",
        "report.json.bak",       "report.json.bak.part",
        "noise-until-lunch.csv", "fields/step-000000010-copy2.vtkhdf",
        "fields/mine.vtkhdf",    "fields/step-000000010.vtkhdf.png"};
    struct output_folder folder;
    orch_error error;
    assert_ok(folder_make("fields", &error));
    for (int i = 0; i < COUNT_OF(ours); i++) {
        touch(ours[i]);
        touch(theirs[i]);
    }
    assert_ok(output_folder_open(
        &(struct folder_request){".", .resume = true, .models = known_models().models}, &folder,
        &error));
    output_folder_close(&folder);
    assert_true(scripted_has(*state, "checkpoint.h5"));
    assert_false(scripted_has(*state, "report.json.1-2.part"));
    assert_ok(output_folder_open(
        &(struct folder_request){".", .force = true, .models = known_models().models}, &folder,
        &error));
    output_folder_close(&folder);
    for (int i = 0; i < COUNT_OF(ours); i++) {
        assert_false(scripted_has(*state, ours[i]));
        assert_true(scripted_has(*state, theirs[i]));
    }
}

static void force_removes_nothing_where_no_run_has_been(void **state)
{
    struct output_folder folder;
    orch_error error;
    touch("bodies.csv");
    assert_ok(output_folder_open(
        &(struct folder_request){".", .force = true, .models = known_models().models}, &folder,
        &error));
    output_folder_close(&folder);
    assert_true(scripted_has(*state, "bodies.csv"));
}

static void a_folder_that_is_handed_on_admits_only_its_successor(void **state)
{
    const struct folder_request request = {.path = "out", .force = true};
    for (int inherits = 0; inherits < 2; inherits++) {
        struct output_folder first, second = {0};
        orch_error error;
        assert_ok(output_folder_open(&request, &first, &error));
        assert_int_equal(output_folder_take_over("out", -1, -1, &second, &error), STATUS_BAD_INPUT);
        output_folder_hand_on(&first);
        assert_false(fcntl(first.lock, F_GETFD) & FD_CLOEXEC);
        assert_refused(request, "another run");
        assert_ok(output_folder_take_over(inherits ? "its old name" : "out",
                                          inherits ? first.descriptor : -1, first.lock, &second,
                                          &error));
        assert_contains(second.name, "out");
        if (!inherits)
            output_folder_close(&first);
        assert_refused(request, "another run");
        assert_false(output_folder_is_lost(&second));
        output_folder_close(&second);
        output_folder_close(&first);
        assert_false(scripted_has(*state, "out/.orchestrate.lock"));
    }
}

static void one_run_at_a_time(void **state)
{
    (void)state;
    const struct folder_request request = {.path = "out", .force = true};
    struct output_folder folder;
    orch_error error;
    assert_ok(output_folder_open(&request, &folder, &error));
    assert_refused(request, "another run");
    assert_true(fcntl(folder.lock, F_GETFD) & FD_CLOEXEC);
    output_folder_close(&folder);
    assert_ok(output_folder_check(&request, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(racing_runs_get_folders_of_their_own, enter_scratch,
                                        leave_scratch),
        cmocka_unit_test_setup_teardown(earlier_results_are_protected, enter_scratch,
                                        leave_scratch),
        cmocka_unit_test_setup_teardown(force_removes_only_what_the_program_writes, enter_scratch,
                                        leave_scratch),
        cmocka_unit_test_setup_teardown(force_removes_nothing_where_no_run_has_been, enter_scratch,
                                        leave_scratch),
        cmocka_unit_test_setup_teardown(a_folder_that_is_handed_on_admits_only_its_successor,
                                        enter_scratch, leave_scratch),
        cmocka_unit_test_setup_teardown(one_run_at_a_time, enter_scratch, leave_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
