/* A card's modules and launches. */
#include "devices/cuda/state.h"

#include <stdlib.h>

#include "devices/blocks.h"
#include "devices/failures.h"
#include "support/common.h"

enum { MOST_GRID_ROWS = 65535 };

struct loaded_module {
    const void *fatbin;
    CUmodule handle;
    struct loaded_module *next;
};

static CUmodule find_loaded(const struct card *card, const void *fatbin)
{
    const struct loaded_module *module = card->modules;
    while (module && module->fatbin != fatbin)
        module = module->next;
    return module ? module->handle : NULL;
}

static status load(struct device *device, const void *fatbin, CUmodule *handle, orch_error *error)
{
    struct card *card = card_of(device);
    TRY(cuda_drain(device, error)); /* loading may wait for the card's work, without a deadline */
    struct loaded_module *module = malloc(sizeof *module);
    if (!module)
        return OUT_OF_MEMORY(error);
    const CUresult result = card->driver.load_module(handle, fatbin);
    if (result != CUDA_SUCCESS) {
        free(module);
        return cuda_check(device, result, "loading code", error);
    }
    *module = (struct loaded_module){fatbin, *handle, card->modules};
    card->modules = module;
    return STATUS_OK;
}

static status find_kernel(struct device *device, const struct module *module, orch_tier tier,
                          const char *name, const struct kernel **kernel, orch_error *error)
{
    const void *fatbin = module->tiers[tier].fatbin;
    CUmodule handle = find_loaded(card_of(device), fatbin);
    if (fatbin && !handle)
        TRY(load(device, fatbin, &handle, error));

    CUfunction function = NULL;
    const CUresult result =
        fatbin ? driver_of(device)->find_function(&function, handle, name) : CUDA_ERROR_NOT_FOUND;
    if (result == CUDA_ERROR_NOT_FOUND)
        return device_lacks_kernel(device, module, tier, name, error);
    *kernel = (const struct kernel *)function;
    return cuda_check(device, result, "loading a kernel", error);
}

/* A driver may put off loading a kernel's code until it is asked for by name. */
status cuda_find_kernel(struct device *device, const struct module *module, orch_tier tier,
                        const char *name, const struct kernel **kernel, orch_error *error)
{
    TRY(cuda_enter(device, error));
    cuda_take_turn();
    const status result = find_kernel(device, module, tier, name, kernel, error);
    cuda_end_turn();
    return result;
}

static status launch_window(struct device *device, struct stream *stream,
                            const struct launch *launch, struct extent block,
                            struct launch_window window, orch_error *error)
{
    void *parameters[] = {(void *)launch->arguments, &window};
    const CUresult result = driver_of(device)->launch(
        (CUfunction)launch->kernel, (unsigned)blocks_over(window.end.x, block.x),
        (unsigned)blocks_over(window.end.y - window.begin.y, block.y),
        (unsigned)blocks_over(window.end.z - window.begin.z, block.z), (unsigned)block.x,
        (unsigned)block.y, (unsigned)block.z, 0, cuda_stream_handle(stream), parameters, NULL);
    TRY(cuda_check(device, result, "a launch", error));
    return cuda_note_queued(device, stream, error);
}

status cuda_launch(struct device *device, struct stream *stream, const struct launch *launch,
                   orch_error *error)
{
    TRY(cuda_enter(device, error));
    const struct extent extent = launch->extent;
    if (extent.x <= 0 || extent.y <= 0 || extent.z <= 0)
        return STATUS_OK;

    const struct extent block = block_shape(extent);
    for (int z = 0, depth = 0; z < extent.z; z += depth) {
        depth = MIN(extent.z - z, MOST_GRID_ROWS * block.z);
        for (int y = 0, height = 0; y < extent.y; y += height) {
            height = MIN(extent.y - y, MOST_GRID_ROWS * block.y);
            const struct launch_window window = {{0, y, z}, {extent.x, y + height, z + depth}};
            TRY(launch_window(device, stream, launch, block, window, error));
        }
    }
    return STATUS_OK;
}
