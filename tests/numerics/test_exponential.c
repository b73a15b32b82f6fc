/* The dialect's exponential, on the device that the argument names: within its bound, and with the
 * bits of the CPU's scalar code. */
#include "devices/registry/discovery.h"
#include "tests/kernels/exponential.h"
#include "tests/testing.h"

extern const struct module exponential_module;

enum { COUNT = 20001, BEYOND = 3 };

static void exponentiate(const char *name, bool scalar, orch_tier tier, double values[COUNT])
{
    orch_error error;
    struct device *device = NULL;
    struct stream *stream = NULL;
    const struct kernel *kernel = NULL;
    struct exponential_arguments arguments = {0};
    const size_t bytes = COUNT * tier_bytes(tier);
    assert_ok(device_open(name, &(struct device_options){.threads = 1, .scalar = scalar}, &device,
                          &error));
    assert_ok(device->ops->create_stream(device, &stream, &error));
    assert_ok(device->ops->find_kernel(device, &exponential_module, tier, "exponentiate", &kernel,
                                       &error));
    assert_ok(device->ops->allocate(device, bytes, &arguments.values, &error));
    assert_ok(device_upload(device, stream, arguments.values, values, bytes, &error));
    assert_ok(DEVICE_LAUNCH(device, stream, kernel, ((struct extent){COUNT, 1, 1}), &arguments, 1,
                            &error));
    assert_ok(device_download(device, stream, values, arguments.values, bytes, &error));
    device->ops->release(device, arguments.values);
    device->ops->destroy_stream(device, stream);
    device_close(device);
}

static void keeps_its_bound_and_its_bits(void **state)
{
    static double given[COUNT], found[COUNT], expected[COUNT];
    for (orch_tier tier = TIER_F32; tier < (orch_tier)ARITHMETIC_TIERS; tier++) {
        const double top = tier_traits(tier).storage == STORAGE_DOUBLE ? 708 : 87;
        const double bottom = tier == TIER_DF64 ? -69 : -top, beyond[BEYOND] = {-1e30, 1e30, NAN};
        for (int index = 0; index < COUNT; index++) {
            const double share = sin(index), wide = share * (share < 0 ? -bottom : top);
            tier_set(tier, given, index, index < BEYOND ? beyond[index] : index % 2 ? wide : share);
        }
        exponentiate(*state, false, tier, memcpy(found, given, sizeof given));
        exponentiate("cpu", true, tier, memcpy(expected, given, sizeof given));
        assert_true(tier_get(tier, found, 0) == 0 && isinf(tier_get(tier, found, 1)) &&
                    isnan(tier_get(tier, found, 2)));
        for (int index = BEYOND; index < COUNT; index++) {
            const float *pair = (const float *)given + 2 * index;
            const long double argument =
                tier == TIER_DF64 ? (long double)pair[0] + pair[1] : tier_get(tier, given, index);
            assert_near((double)(tier_get(tier, found, index) / expl(argument) - 1), 0,
                        2 * tier_traits(tier).roundoff);
            assert_true(tier_get(tier, found, index) == tier_get(tier, expected, index));
        }
    }
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(keeps_its_bound_and_its_bits, count > 1 ? arguments[1] : "cpu")};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
