#include "tests/devices/rig.h"

#include "support/common.h"
#include "tests/kernels/visit.h"

struct rig rig_open(const char *id, struct device_options options)
{
    orch_error error;
    struct rig rig = {0};
    assert_ok(device_open(id, &options, &rig.device, &error));
    const struct device_ops *ops = rig.device->ops;
    void *counters = NULL;
    assert_ok(ops->create_stream(rig.device, &rig.stream, &error));
    assert_ok(ops->find_kernel(rig.device, &visit_module, TIER_F32, "visit", &rig.kernel, &error));
    assert_ok(ops->allocate(rig.device, RIG_COUNTERS * sizeof(float), &counters, &error));
    assert_ok(ops->clear(rig.device, rig.stream, counters, RIG_COUNTERS * sizeof(float), &error));
    assert_ok(ops->wait_stream(rig.device, rig.stream, &error));
    rig.counters = counters;
    return rig;
}

void rig_close(struct rig *rig)
{
    rig->device->ops->release(rig->device, rig->counters);
    rig->device->ops->destroy_stream(rig->device, rig->stream);
    device_close(rig->device);
}

status rig_visit(const struct rig *rig, struct extent extent, double amount, orch_error *error)
{
    const struct visit_arguments arguments = {rig->counters, extent, constant_of(amount)};
    return DEVICE_LAUNCH(rig->device, rig->stream, rig->kernel, extent, &arguments, 1 << 20, error);
}

void rig_expect(const struct rig *rig, int count, float value)
{
    orch_error error;
    const int read = MIN(count + 4096, RIG_COUNTERS);
    float *found = test_malloc((size_t)read * sizeof *found);
    assert_ok(device_download(rig->device, rig->stream, found, rig->counters,
                              (size_t)read * sizeof *found, &error));
    for (int index = 0; index < read; index++)
        if (found[index] != (index < count ? value : 0))
            fail_msg("counter %d of %d is %g", index, count, found[index]);
    test_free(found);
}
