#include "physics/flow/record/field_writer.h"
#include "tests/physics/flow/record/scripted.h"

static void a_flow_that_fails_leaves_no_file_and_does_no_harm(void **state)
{
    (void)state;
    struct scripted *run = scripted_create(512, 512, 1);
    struct field_writer *writer;
    orch_error error;
    assert_ok(field_writer_create(run->scratch, &run->flow_case.problem, run->flow.spool, &writer,
                                  &error));
    run->most_fields_calls = 1;
    assert_int_equal(field_writer_add(writer, 1, &run->flow, &error), STATUS_DEVICE_LOST);
    run->most_fields_calls = INT64_MAX;
    assert_ok(field_writer_add(writer, 2, &run->flow, &error));
    field_writer_destroy(writer);
    assert_false(scripted_has(run, "fields/step-000000001.vtkhdf"));
    assert_false(scripted_has(run, "fields/step-000000001.vtkhdf.part"));
    assert_true(scripted_has(run, "fields/step-000000002.vtkhdf"));
    scripted_free(run);
}

static void memory_is_bounded(void **state)
{
    (void)state;
    assert_true(field_writer_memory_bytes(&(struct grid){.cells = {1024, 1024, 1024}}) < 12 << 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flow_that_fails_leaves_no_file_and_does_no_harm),
        cmocka_unit_test(memory_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
