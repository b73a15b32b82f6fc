/* The bounded record of error against step. */
#include "orchestrator/outcome/trace.h"
#include "tests/testing.h"

static void add_steps(struct trace *trace, int64_t from, int64_t to)
{
    for (int64_t step = from; step < to; step++)
        trace_add(trace, step, step == 777 ? INFINITY : 2 + sin((double)step));
}

static void merging_keeps_the_largest_of_each_stretch(void **state)
{
    (void)state;
    struct trace trace = {0};
    add_steps(&trace, 0, TRACE_POINTS);
    assert_int_equal(trace.count, TRACE_POINTS);
    add_steps(&trace, TRACE_POINTS, 3001);
    assert_int_equal(trace.count, 376);
    for (int index = 0; index < trace.count; index++)
        assert_int_equal(trace.points[index].step / 8, index);
    for (int step = 0; step < 3001; step++)
        assert_true(trace.points[step / 8].error >= 2 + sin(step));
    assert_int_equal(trace.points[777 / 8].step, 777);
}

static void a_restored_trace_goes_on_as_if_uncut(void **state)
{
    (void)state;
    struct trace whole = {0};
    add_steps(&whole, 0, 2500);
    for (int64_t cut = 0; cut < 2500; cut += 512 + cut / 512) {
        struct trace before = {0}, after = {0};
        add_steps(&before, 0, cut);
        json_t *saved = trace_save(&before);
        assert_true(trace_restore(&after, saved));
        json_decref(saved);
        add_steps(&after, cut, 2500);
        assert_int_equal(after.count, whole.count);
        assert_memory_equal(after.points, whole.points, (size_t)whole.count * sizeof *whole.points);
    }
}

static void damage_is_refused(void **state)
{
    (void)state;
    static const char *const damaged[] = {
        "{\"added\": 9999, \"merges\": 0, \"points\": [[1, 0.5]]}",
        "{\"added\": 1, \"merges\": 64, \"points\": [[1, 0.5]]}",
        "{\"added\": -1, \"merges\": 0, \"points\": []}",
    };
    for (size_t index = 0; index < sizeof damaged / sizeof *damaged; index++) {
        json_t *saved = json_loads(damaged[index], 0, NULL);
        assert_false(trace_restore(&(struct trace){0}, saved));
        json_decref(saved);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_keeps_the_largest_of_each_stretch),
        cmocka_unit_test(a_restored_trace_goes_on_as_if_uncut),
        cmocka_unit_test(damage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
