/* A card as a device: opening, closing and losing it. */
#include "devices/cuda/cards.h"

#include <stdlib.h>
#include <string.h>

#include "devices/cuda/library.h"
#include "devices/cuda/state.h"
#include "devices/fft/fft.h"
#include "devices/gemm/gemm.h"
#include "devices/kept_cores.h"
#include "meson/cuda/toolkit.h"

static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void cuda_take_turn(void)
{
    pthread_mutex_lock(&turn);
}

void cuda_end_turn(void)
{
    pthread_mutex_unlock(&turn);
}

status cuda_lose(struct device *device, orch_error *error)
{
    struct card *card = card_of(device);
    pthread_mutex_lock(&card->lock);
    if (!atomic_load(&card->lost)) {
        card->loss = *error;
        error_blame_device(&card->loss, device->id, device->name, "is lost");
        atomic_store(&card->lost, true);
    }
    pthread_mutex_unlock(&card->lock);
    atomic_store(&device->lost, true);
    *error = card->loss;
    return STATUS_DEVICE_LOST;
}

status cuda_check(struct device *device, CUresult result, const char *what, orch_error *error)
{
    if (result == CUDA_SUCCESS)
        return STATUS_OK;
    driver_explain(driver_of(device), result, what, error);
    if (driver_error_is_sticky(result))
        return cuda_lose(device, error);
    error_prefix(error, "%s: ", device->id);
    return STATUS_SYSTEM_FAILED;
}

status cuda_enter(struct device *device, orch_error *error)
{
    struct card *card = card_of(device);
    if (atomic_load(&card->lost))
        return cuda_lose(device, error);
    return cuda_check(device, card->driver.set_context(card->context), "entering its context",
                      error);
}

bool cuda_try_enter(struct device *device)
{
    orch_error ignored;
    return cuda_enter(device, &ignored) == STATUS_OK;
}

int cuda_compute_capability(const struct device *device)
{
    return ((const struct cuda_device *)device)->card->description.compute_capability;
}

bool cuda_same_card(struct device *first, struct device *second)
{
    return card_of(first) == card_of(second);
}

static void cuda_close(struct device *device)
{
    struct cuda_device *cuda = cuda_of(device);
    cuda_end_reserve(device);
    pthread_mutex_destroy(&cuda->reserve.lock);
    core_give_back(cuda->kept_core);
    hwloc_bitmap_free(cuda->near_cpus);
    if (cuda->topology)
        hwloc_topology_destroy(cuda->topology);
    free(cuda);
}

static status cuda_adopt_thread(struct device *device, orch_error *error)
{
    struct cuda_device *cuda = cuda_of(device);
    if (!cuda->kept_core)
        cuda->kept_core = core_keep(cuda->topology, cuda->near_cpus);
    hwloc_set_cpubind(cuda->topology, cuda->near_cpus, HWLOC_CPUBIND_THREAD);
    return cuda_enter(device, error);
}

static bool cuda_has_library(struct device *device, enum device_library library)
{
    (void)device;
    orch_error ignored;
    if (library == DEVICE_FFT)
        return TOOLKIT_HAS_CUFFT && cuda_library_is_installed(LIBRARY_CUFFT, &ignored);
    return TOOLKIT_HAS_CUBLAS && cuda_library_is_installed(LIBRARY_CUBLAS, &ignored);
}

static const struct device_ops cuda_ops = {
    .close = cuda_close,
    .adopt_thread = cuda_adopt_thread,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .reserve = cuda_reserve,
    .allocate_pinned = cuda_allocate_pinned,
    .release_pinned = cuda_release_pinned,
    .create_stream = cuda_create_stream,
    .destroy_stream = cuda_destroy_stream,
    .create_urgent_stream = cuda_create_urgent_stream,
    .abandon_stream = cuda_abandon_stream,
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
    .event_has_passed = cuda_event_has_passed,
    .elapsed = cuda_elapsed,
    .record_graph = cuda_record_graph,
    .replay_graph = cuda_replay_graph,
    .destroy_graph = cuda_destroy_graph,
    .has_library = cuda_has_library,
    .fft = &cuda_fft_ops,
    .gemm = &cuda_gemm_ops,
};

/* Reading the PCI tree is slow, and with one memory node every core is as near as another. */
static status find_near_cpus(struct cuda_device *cuda, orch_error *error)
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
    topology_card_cpus(cuda->topology, cuda->card->description.bus_id, cuda->near_cpus);
    return STATUS_OK;
}

static status ask_free_memory(struct device *device, orch_error *error)
{
    size_t total = 0;
    TRY(cuda_enter(device, error));
    return cuda_check(device, driver_of(device)->memory_info(&device->memory_free_bytes, &total),
                      "asking for its free memory", error);
}

static status cuda_open(int number, const struct device_options *options, struct device **device,
                        orch_error *error)
{
    struct cuda_device *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return OUT_OF_MEMORY(error);
    status result = card_find(number, options->deadline, &cuda->card, error);
    if (result != STATUS_OK) {
        free(cuda);
        return result;
    }
    pthread_mutex_init(&cuda->reserve.lock, NULL);
    cuda->base.ops = &cuda_ops;
    cuda->base.deadline = options->deadline;
    cuda->base.capabilities = cuda->card->description.capabilities;
    memcpy(cuda->base.id, cuda->card->description.id, sizeof cuda->base.id);
    memcpy(cuda->base.name, cuda->card->description.name, sizeof cuda->base.name);

    result = find_near_cpus(cuda, error);
    if (result == STATUS_OK)
        result = ask_free_memory(&cuda->base, error);
    if (result == STATUS_OK)
        *device = &cuda->base;
    else
        cuda_close(&cuda->base);
    return result;
}

const struct backend cuda_backend = {
    .name = "cuda", .typical = CUDA_TYPICAL, .list = cuda_list_cards, .open = cuda_open};
