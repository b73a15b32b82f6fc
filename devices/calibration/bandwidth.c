#include "devices/calibration/bandwidth.h"

#include "devices/calibration/arguments.h"
#include "support/common.h"

extern const struct module probe_sweep_module;

enum { CHECKED_ROWS = 8 };

/* Rows from the first to the last must each have gained 1 in every pass. */
static status check_values(struct device *device, struct stream *stream, const float *values,
                           int64_t rows, int passes, orch_error *error)
{
    for (int i = 0; i < CHECKED_ROWS; i++) {
        float row[PROBE_ROW];
        const int64_t first = (rows - 1) * i / (CHECKED_ROWS - 1) * PROBE_ROW;
        TRY(device_download(device, stream, row, values + first, sizeof row, error));
        for (int x = 0; x < PROBE_ROW; x++)
            if (row[x] != (float)passes)
                return FAIL(error, STATUS_CHECK_FAILED,
                            "memory on %s holds %g where a kernel should have left %d", device->id,
                            (double)row[x], passes);
    }
    return STATUS_OK;
}

static status sweep(struct device *device, struct stream *stream, int rows, int repeats,
                    void **memory, struct bandwidth *bandwidth, orch_error *error)
{
    const struct kernel *kernel = NULL;
    TRY(device->ops->find_kernel(device, &probe_sweep_module, TIER_F32, "probe_sweep", &kernel,
                                 error));
    const struct extent idle_items = idle_extent(device);
    const int64_t stride = (int64_t)rows * PROBE_ROW, count = SWEEP_ARRAYS * stride;
    const size_t bytes = (size_t)(count + idle_items.y * PROBE_ROW) * sizeof(float);
    TRY(device->ops->allocate(device, bytes, memory, error));
    TRY(device->ops->clear(device, stream, *memory, bytes, error));

    const struct sweep_arguments all = {*memory, stride}, spare = {(float *)*memory + count, 0};
    const struct launch work = {kernel, {PROBE_ROW, rows, 1}, &all, sizeof all, TEAM_COST};
    const struct launch idle = {kernel, idle_items, &spare, sizeof spare, TEAM_COST};
    TRY(timing_measure(device, stream, &work, &idle, repeats, &bandwidth->timing, error));
    bandwidth->gbs = 2e-9 * (double)count * sizeof(float) / bandwidth->timing.seconds;
    bandwidth->spread = bandwidth->timing.spread;
    return check_values(device, stream, *memory, (int64_t)SWEEP_ARRAYS * rows, repeats + 1, error);
}

status bandwidth_measure(struct device *device, struct stream *stream, size_t bytes, int repeats,
                         struct bandwidth *bandwidth, orch_error *error)
{
    /* An odd count keeps the arrays out of each other's cache sets. */
    const int rows = (int)(bytes / (sizeof(float) * SWEEP_ARRAYS * PROBE_ROW)) | 1;
    void *memory = NULL;
    const status result =
        sweep(device, stream, rows, MAX(1, MIN(repeats, MAX_REPEATS)), &memory, bandwidth, error);
    device->ops->release(device, memory);
    return result;
}
