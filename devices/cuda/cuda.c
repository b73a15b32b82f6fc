/* A card as a device: opening, closing and losing it. */
#include "devices/cuda/cards.h"

#include <stdlib.h>
#include <string.h>

#include "devices/cuda/state.h"
#include "devices/fft/fft.h"
#include "devices/gemm/gemm.h"

status cuda_lose(struct device *device, struct error *error)
{
    struct cuda_device *cuda = cuda_of(device);
    pthread_mutex_lock(&cuda->lock);
    if (!device_is_lost(device)) {
        error_set(&cuda->loss, "%s (%s) is lost: %s", device->id, device->name, error->message);
        atomic_store(&device->lost, true);
    }
    pthread_mutex_unlock(&cuda->lock);
    *error = cuda->loss;
    return STATUS_DEVICE_LOST;
}

status cuda_check(struct device *device, CUresult result, const char *what, struct error *error)
{
    if (result == CUDA_SUCCESS)
        return STATUS_OK;
    driver_explain(driver_of(device), result, what, error);
    if (driver_error_is_sticky(result))
        return cuda_lose(device, error);
    error_prefix(error, "%s: ", device->id);
    return STATUS_SYSTEM_FAILED;
}

status cuda_enter(struct device *device, struct error *error)
{
    const struct cuda_device *cuda = cuda_of(device);
    if (device_is_lost(device))
        return FAIL(error, STATUS_DEVICE_LOST, "%s", cuda->loss.message);
    return cuda_check(device, cuda->card.driver.set_context(cuda->card.context),
                      "entering its context", error);
}

bool cuda_try_enter(struct device *device)
{
    struct error ignored;
    return cuda_enter(device, &ignored) == STATUS_OK;
}

int cuda_compute_capability(const struct device *device)
{
    return ((const struct cuda_device *)device)->card.description.compute_capability;
}

bool cuda_same_card(struct device *first, struct device *second)
{
    return cuda_of(first)->card.handle == cuda_of(second)->card.handle;
}

/* The context of a lost card stays, because ending it would wait for the card. */
static void cuda_close(struct device *device)
{
    struct cuda_device *cuda = cuda_of(device);
    struct error ignored;
    const bool settled = cuda_settle(device, &ignored) == STATUS_OK;
    cuda_forget_modules(device, settled);
    if (settled) {
        cuda->card.driver.set_context(NULL);
        cuda->card.driver.release_context(cuda->card.handle);
    }
    hwloc_bitmap_free(cuda->near_cpus);
    if (cuda->topology)
        hwloc_topology_destroy(cuda->topology);
    pthread_mutex_destroy(&cuda->lock);
    free(cuda);
}

static status cuda_adopt_thread(struct device *device, struct error *error)
{
    const struct cuda_device *cuda = cuda_of(device);
    hwloc_set_cpubind(cuda->topology, cuda->near_cpus, HWLOC_CPUBIND_THREAD);
    return cuda_enter(device, error);
}

static const struct device_ops cuda_ops = {
    .close = cuda_close,
    .adopt_thread = cuda_adopt_thread,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .allocate_pinned = cuda_allocate_pinned,
    .release_pinned = cuda_release_pinned,
    .create_stream = cuda_create_stream,
    .destroy_stream = cuda_destroy_stream,
    .copy = cuda_copy,
    .clear = cuda_clear,
    .find_kernel = cuda_find_kernel,
    .launch = cuda_launch,
    .create_event = cuda_create_event,
    .destroy_event = cuda_destroy_event,
    .record = cuda_record,
    .order_after = cuda_order_after,
    .wait_event = cuda_wait_event,
    .wait_stream = cuda_wait_stream,
    .elapsed = cuda_elapsed,
    .fft = &cuda_fft_ops,
    .gemm = &cuda_gemm_ops,
};

/* Reading the PCI tree is slow, and with one memory node every core is as near as another. */
static status find_near_cpus(struct cuda_device *cuda, struct error *error)
{
    TRY(topology_load(NULL, TOPOLOGY_CORES, &cuda->topology, error));
    if (hwloc_get_nbobjs_by_type(cuda->topology, HWLOC_OBJ_NUMANODE) > 1) {
        hwloc_topology_destroy(cuda->topology);
        cuda->topology = NULL;
        TRY(topology_load(NULL, TOPOLOGY_CARDS, &cuda->topology, error));
    }
    cuda->near_cpus = hwloc_bitmap_alloc();
    if (!cuda->near_cpus)
        return OUT_OF_MEMORY(error);
    topology_card_cpus(cuda->topology, cuda->card.description.bus_id, cuda->near_cpus);
    return STATUS_OK;
}

status cuda_open(int number, double deadline, struct device **device, struct error *error)
{
    struct cuda_device *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return OUT_OF_MEMORY(error);
    status result = card_retain(number, deadline, &cuda->card, error);
    if (result != STATUS_OK) {
        free(cuda);
        return result;
    }
    pthread_mutex_init(&cuda->lock, NULL);
    cuda->base.ops = &cuda_ops;
    cuda->base.kind = DEVICE_CUDA;
    cuda->base.deadline = deadline;
    memcpy(cuda->base.id, cuda->card.description.id, sizeof cuda->base.id);
    memcpy(cuda->base.name, cuda->card.description.name, sizeof cuda->base.name);

    result = find_near_cpus(cuda, error);
    if (result == STATUS_OK)
        *device = &cuda->base;
    else
        cuda_close(&cuda->base);
    return result;
}
