#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "orchestrator/store/checkpoint.h"
#include "support/common.h"
#include "support/json.h"
#include "support/output/hdf5_file.h"
#include "tests/physics/flow/record/scripted.h"

enum { NX = 5, NY = 3, NZ = 2, ROWS = NY * NZ, ROW_VALUES = NX * SCRIPTED_COMPONENTS, LANES = 2 };

static uint64_t fingerprint = 0x1234;

/* Valid until the next call. */
static const struct run_case *case_of(const struct scripted *run)
{
    static const orch_model model = {.name = "scripted"};
    static struct run_case run_case;
    run_case = (struct run_case){
        .system = {.description.dt = run->flow_case.problem.discrete.dt,
                   .model = &model,
                   .grid = run->flow_case.problem.grid,
                   .components = {SCRIPTED_COMPONENTS}},
        .fingerprint = fingerprint,
    };
    return &run_case;
}

static const orch_tier tiers[LANES] = {TIER_DF64, TIER_F32};

static void fill(int64_t step, int lane, double state[ROWS * ROW_VALUES])
{
    for (int i = 0; i < ROWS * ROW_VALUES; i++)
        tier_set(tiers[lane], state, (size_t)i, sin((double)step + i + 0.5 * lane));
}

static status write_lanes(struct checkpoint_writer *writer, int64_t step, orch_error *error)
{
    for (int lane = 0; lane < LANES; lane++) {
        const struct bytes recorder = {(unsigned char *)"statistics", lane ? 0 : 10};
        double state[ROWS * ROW_VALUES];
        fill(step, lane, state);
        TRY(checkpoint_add_lane(
            writer, &(struct checkpoint_lane){tiers[lane], step + lane, recorder}, error));
        TRY(checkpoint_write_rows(writer, 1, state, error));
        TRY(checkpoint_write_rows(writer, ROWS - 1,
                                  (char *)state + ROW_VALUES * tier_bytes(tiers[lane]), error));
    }
    return checkpoint_commit(writer, error);
}

static const char *path_of(struct scripted *run)
{
    return scripted_path(run, "checkpoint.h5");
}

static status save(struct scripted *run, int64_t step, orch_error *error)
{
    struct checkpoint_writer *writer;
    json_t *document = json_pack("{sf}", "drift", 1.0 / 3);
    status result = checkpoint_begin(path_of(run), case_of(run), step, document, &writer, error);
    if (result == STATUS_OK)
        result = write_lanes(writer, step, error);
    checkpoint_writer_free(writer);
    json_decref(document);
    return result;
}

static void assert_as_written(struct checkpoint *checkpoint)
{
    orch_error error;
    assert_near(json_figure_at(checkpoint->document, "drift"), 1.0 / 3, 0);
    assert_int_equal(checkpoint->lane_count, LANES);
    assert_int_equal(checkpoint->lanes[0].recorder.size, 10);
    assert_memory_equal(checkpoint->lanes[0].recorder.data, "statistics", 10);
    assert_int_equal(checkpoint->lanes[1].recorder.size, 0);
    for (int lane = 0; lane < LANES; lane++) {
        const size_t row_bytes = ROW_VALUES * tier_bytes(tiers[lane]);
        double expected[ROWS * ROW_VALUES], found[ROWS * ROW_VALUES];
        fill(checkpoint->step, lane, expected);
        assert_int_equal(checkpoint->lanes[lane].tier, tiers[lane]);
        assert_int_equal(checkpoint->lanes[lane].step, checkpoint->step + lane);
        assert_ok(checkpoint_read_rows(checkpoint, lane, 2, ROWS - 2, (char *)found + 2 * row_bytes,
                                       &error));
        assert_ok(checkpoint_read_rows(checkpoint, lane, 0, 2, found, &error));
        assert_memory_equal(found, expected, ROWS * row_bytes);
    }
}

/* The step of a checkpoint that is whole, or -1 for one that is refused. */
static int64_t load(struct scripted *run, orch_error *error)
{
    struct checkpoint checkpoint;
    const status result = checkpoint_open(path_of(run), case_of(run), &checkpoint, error);
    if (result == STATUS_OK)
        assert_as_written(&checkpoint);
    else
        assert_int_equal(result, STATUS_BAD_INPUT);
    const int64_t step = result == STATUS_OK ? checkpoint.step : -1;
    checkpoint_close(&checkpoint);
    return step;
}

static off_t size_of(const char *path)
{
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts.st_size;
}

static int save_step_37(void **state)
{
    orch_error error;
    *state = scripted_create(NX, NY, NZ);
    struct spool **spool = &((struct scripted *)*state)->flow.spool;
    spool_close(*spool); /* these tests fork, so there must be no other thread */
    *spool = NULL;
    return (int)save(*state, 37, &error);
}

static int clean_up(void **state)
{
    scripted_free(*state);
    return 0;
}

static void only_its_own_case_and_format_may_continue(void **state)
{
    struct scripted *run = *state;
    orch_error error;
    assert_int_equal(load(run, &error), 37);
    fingerprint++;
    assert_int_equal(load(run, &error), -1);
    assert_contains(error.message, "another case");

    struct hdf5_file *later;
    assert_ok(hdf5_create(path_of(run), &later, &error));
    hdf5_set_numbers(later, "/", "format", HDF5_INT64, 1, &(int64_t){2});
    assert_ok(hdf5_commit(later, true, &error));
    hdf5_close(later);
    assert_int_equal(load(run, &error), -1);
    assert_contains(error.message, "checkpoint format 2");
    unlink(path_of(run));
    assert_int_equal(load(run, &error), -1);
    assert_contains(error.message, "No such file");
}

/* Runs a function in a process that then exits as the program does, and must have printed
 * nothing. */
static void assert_silent_exit(void (*work)(struct scripted *), struct scripted *run)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        dup2(creat(scripted_path(run, "printed"), 0600), STDERR_FILENO);
        work(run);
        exit(0);
    }
    int ending;
    assert_int_equal(waitpid(child, &ending, 0), child);
    char *printed = scripted_read(run, "printed");
    assert_string_equal(printed, "");
    assert_int_equal(ending, 0);
    free(printed);
}

static void damage_everywhere(struct scripted *run)
{
    orch_error error;
    const int file = open(path_of(run), O_RDWR);
    const off_t size = size_of(path_of(run));
    for (off_t position = 0; position < size; position++) {
        unsigned char byte;
        assert_int_equal(pread(file, &byte, 1, position), 1);
        assert_int_equal(pwrite(file, &(unsigned char){byte ^ 1 << position % 8}, 1, position), 1);
        assert_int_equal(load(run, &error), -1);
        assert_contains(error.message, "is corrupt");
        assert_int_equal(pwrite(file, &byte, 1, position), 1);
    }
    for (off_t length = size - 1; length >= 0; length -= MAX(length / 4, 1)) {
        assert_int_equal(ftruncate(file, length), 0);
        assert_int_equal(load(run, &error), -1);
        assert_contains(error.message, "is corrupt");
    }
    close(file);
}

static void no_flipped_bit_or_lost_tail_gets_through(void **state)
{
    assert_silent_exit(damage_everywhere, *state);
}

static void run_out_of_room_everywhere(struct scripted *run)
{
    orch_error error;
    struct rlimit usual;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    for (off_t room = size_of(path_of(run)) - 1; room >= 0; room -= 61) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)room, usual.rlim_max});
        const status result = save(run, 38, &error);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_int_equal(result, STATUS_SYSTEM_FAILED);
        assert_contains(error.message, "checkpoint.h5: File too large");
        assert_false(scripted_has(run, "checkpoint.h5.part"));
        assert_int_equal(load(run, &error), 37);
    }
    assert_ok(save(run, 39, &error));
    assert_int_equal(load(run, &error), 39);
}

static void a_full_disk_leaves_the_last_one_whole(void **state)
{
    assert_silent_exit(run_out_of_room_everywhere, *state);
}

static void being_killed_leaves_the_last_one_whole(void **state)
{
    orch_error error;
    int caught_writing = 0;
    for (int trial = 0; trial < 20 || (caught_writing == 0 && trial < 500); trial++) {
        const pid_t child = fork();
        if (child == 0) {
            for (int64_t step = 38; save(*state, step, &error) == STATUS_OK;)
                step++;
            _exit(1);
        }
        assert_true(child > 0);
        usleep(300 * (unsigned)trial);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        caught_writing += scripted_has(*state, "checkpoint.h5.part");
        assert_true(load(*state, &error) >= 37);
    }
    assert_true(caught_writing > 0);
}

static void one_that_lacks_rows_is_not_committed(void **state)
{
    struct scripted *run = *state;
    struct checkpoint_writer *writer;
    orch_error error;
    assert_ok(checkpoint_begin(path_of(run), case_of(run), 50, NULL, &writer, &error));
    assert_ok(checkpoint_add_lane(writer, &(struct checkpoint_lane){TIER_F64}, &error));
    assert_int_equal(checkpoint_commit(writer, &error), STATUS_SYSTEM_FAILED);
    checkpoint_writer_free(writer);
    assert_int_equal(load(run, &error), 37);
}

#define WITH_CHECKPOINT(test) cmocka_unit_test_setup_teardown(test, save_step_37, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CHECKPOINT(only_its_own_case_and_format_may_continue),
        WITH_CHECKPOINT(no_flipped_bit_or_lost_tail_gets_through),
        WITH_CHECKPOINT(a_full_disk_leaves_the_last_one_whole),
        WITH_CHECKPOINT(being_killed_leaves_the_last_one_whole),
        WITH_CHECKPOINT(one_that_lacks_rows_is_not_committed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
