/* DF64 through the dialect, on the device that the argument names: within the bounds, and with the
 * bits of the standalone header. A second argument asks for the CPU's scalar code. */
#include <mpfr.h>

#include "devices/calibration/probe/probes.h"
#include "tests/numerics/oracle.h"
#include "tests/testing.h"

enum { ROWS = 32, ITEMS = ROWS * PROBE_ROW };

struct table {
    orch_df64 a[ITEMS], b[ITEMS], results[OPERATION_COUNT][ITEMS];
};

static void compute(struct device *device, enum operation operation, struct table *table)
{
    orch_error error;
    const bool function = operation >= OPERATION_EXP;
    const struct kernel *kernel = NULL;
    assert_ok(device->ops->find_kernel(
        device, function ? &probe_functions_module : &probe_arithmetic_module, TIER_DF64,
        function ? "probe_functions" : "probe_arithmetic", &kernel, &error));
    struct stream *stream = NULL;
    void *memory = NULL;
    assert_ok(device->ops->create_stream(device, &stream, &error));
    assert_ok(device->ops->allocate(device, sizeof *table, &memory, &error));
    assert_ok(device_upload(device, stream, memory, table, sizeof *table, &error));
    struct table *copy = memory;
    const struct operation_arguments arguments = {copy->a, copy->b, copy->results, ITEMS};
    const struct extent items = {PROBE_ROW, ROWS, 1};
    assert_ok(DEVICE_LAUNCH(device, stream, kernel, items, &arguments, 2, &error));
    assert_ok(device_download(device, stream, table, memory, sizeof *table, &error));
    device->ops->release(device, memory);
    device->ops->destroy_stream(device, stream);
}

static void every_operation_keeps_its_bound_and_its_bits(void **state)
{
    struct table *table = test_calloc(1, sizeof *table);
    for (enum operation operation = OPERATION_ADD; operation < OPERATION_COUNT; operation++) {
        if (operation == OPERATION_THIRD || operation == OPERATION_SUBNORMAL)
            continue; /* they try a compiler, and calibration judges them */
        for (int i = 0; i < ITEMS; i++)
            oracle_operands(operation, i, &table->a[i], &table->b[i]);
        compute(*state, operation, table);
        for (int i = 0; i < ITEMS; i++) {
            const orch_df64 result = table->results[operation][i];
            const orch_df64 standalone = oracle_standalone(operation, table->a[i], table->b[i]);
            oracle_judge(operation, table->a[i], table->b[i], result);
            assert_memory_equal(&result, &standalone, sizeof result);
        }
    }
    test_free(table);
}

int main(int count, char **arguments)
{
    orch_error error;
    struct device *device = NULL;
    const struct device_options options = {.threads = 1, .scalar = count > 2};
    assert_ok(device_open(count > 1 ? arguments[1] : "cpu", &options, &device, &error));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_operation_keeps_its_bound_and_its_bits, device),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(device);
    mpfr_free_cache();
    return failed;
}
