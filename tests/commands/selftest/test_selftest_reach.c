/* The self-test's cases must launch every kernel of the solvers and the reductions, in every
 * tier. */
#include "commands/selftest/selftest.h"
#include "support/common.h"
#include "tests/testing.h"

/* The build defines EACH_MODULE(X) from its list of modules. */
#define DECLARE(name) extern const struct module name##_module;
#define ADDRESS(name) &name##_module,
EACH_MODULE(DECLARE)
static const struct module *const modules[] = {EACH_MODULE(ADDRESS)};

enum { OTHER_CASES = 5 }; /* of coupled flows, and of the other models */

struct spy {
    struct device_ops ops;
    const struct device_ops *real;
    const struct kernel *launched[512];
    int count;
};

static bool has_seen(const struct spy *spy, const struct kernel *kernel)
{
    for (int i = 0; i < spy->count; i++)
        if (spy->launched[i] == kernel)
            return true;
    return false;
}

static status spy_on_launch(struct device *device, struct stream *stream,
                            const struct launch *launch, orch_error *error)
{
    struct spy *spy = (struct spy *)device->ops;
    const struct extent items = launch->extent;
    if (items.x > 0 && items.y > 0 && items.z > 0 && !has_seen(spy, launch->kernel)) {
        assert_true(spy->count < COUNT_OF(spy->launched));
        spy->launched[spy->count++] = launch->kernel;
    }
    return spy->real->launch(device, stream, launch, error);
}

static int count_unreached(const struct spy *spy, struct device *device,
                           const struct module *module, orch_tier tier)
{
    int unreached = 0;
    for (const struct cpu_kernel *entry = module->tiers[tier].cpu[CPU_SCALAR]; entry && entry->name;
         entry++) {
        orch_error error;
        const struct kernel *kernel = NULL;
        assert_ok(device->ops->find_kernel(device, module, tier, entry->name, &kernel, &error));
        if (!has_seen(spy, kernel)) {
            print_error("not reached: %s in %s, %s\n", entry->name, module->name, tier_name(tier));
            unreached++;
        }
    }
    return unreached;
}

static void every_kernel_is_reached(void **state)
{
    (void)state;
    orch_error error;
    struct text text = {0};
    struct checklist checklist = {&text, json_array()};
    struct machine_device figures = {0};
    for (int tier = 0; tier < ARITHMETIC_TIERS; tier++)
        figures.tiers[tier].ok = true;
    struct tested_device cpu = {&checklist, &figures};
    assert_ok(device_open("cpu", &(struct device_options){.threads = 1}, &cpu.device, &error));
    assert_ok(cpu.device->ops->create_stream(cpu.device, &cpu.stream, &error));
    struct spy spy = {*cpu.device->ops, cpu.device->ops};
    spy.ops.launch = spy_on_launch;
    cpu.device->ops = &spy.ops;

    assert_int_equal(selftest_kernels(&cpu), STATUS_OK);
    if (checklist.counts[CHECK_PASSED] != TIER_COUNT + ARITHMETIC_TIERS + OTHER_CASES)
        fail_msg("%s", text_string(&text));
    int unreached = 0;
    for (int i = 0; i < COUNT_OF(modules); i++)
        for (orch_tier tier = TIER_F32; tier < TIER_COUNT; tier++)
            unreached += count_unreached(&spy, cpu.device, modules[i], tier);
    assert_int_equal(unreached, 0);

    cpu.device->ops->destroy_stream(cpu.device, cpu.stream);
    device_close(cpu.device);
    json_decref(checklist.checks);
    text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_is_reached)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
