/* A card's memory, and copies. */
#include "devices/cuda/state.h"

#include "devices/failures.h"
#include "support/common.h"
#include "support/text.h"

static CUdeviceptr address_of(const void *memory)
{
    return (CUdeviceptr)(uintptr_t)memory;
}

static status allocate_from_driver(struct device *device, size_t bytes, void **memory,
                                   orch_error *error)
{
    TRY(cuda_enter(device, error));
    CUdeviceptr address = 0;
    cuda_take_turn();
    const CUresult result = driver_of(device)->allocate(&address, MAX(bytes, 1));
    cuda_end_turn();
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        size_t free_bytes = 0, total = 0;
        driver_of(device)->memory_info(&free_bytes, &total);
        return device_lacks_memory(device, bytes, free_bytes, error);
    }
    TRY(cuda_check(device, result, "allocating memory", error));
    *memory = (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): the driver's type
    return STATUS_OK;
}

static void release_to_driver(struct device *device, void *memory)
{
    orch_error ignored;
    if (!memory)
        return;
    cuda_take_turn();
    if (cuda_settle(device, &ignored) == STATUS_OK)
        driver_of(device)->release(address_of(memory));
    cuda_end_turn();
}

status cuda_allocate(struct device *device, size_t bytes, void **memory, orch_error *error)
{
    *memory = NULL;
    TRY(cuda_enter(device, error));
    *memory = reserve_take(&cuda_of(device)->reserve, MAX(bytes, 1));
    return *memory ? STATUS_OK : allocate_from_driver(device, bytes, memory, error);
}

/* A piece is dealt out again only once no queued work can touch it. */
void cuda_release(struct device *device, void *memory)
{
    struct reserve *reserve = &cuda_of(device)->reserve;
    orch_error ignored;
    if (!reserve_holds(reserve, memory))
        release_to_driver(device, memory);
    else if (cuda_drain_own(device, &ignored) == STATUS_OK && !atomic_load(&card_of(device)->stuck))
        reserve_give_back(reserve, memory);
}

status cuda_reserve(struct device *device, size_t bytes, orch_error *error)
{
    void *memory = NULL;
    TRY(allocate_from_driver(device, bytes, &memory, error));
    if (reserve_fill(&cuda_of(device)->reserve, memory, bytes))
        return STATUS_OK;
    release_to_driver(device, memory);
    return FAIL(error, STATUS_SYSTEM_FAILED, "%s has set memory aside already", device->id);
}

void cuda_end_reserve(struct device *device)
{
    release_to_driver(device, reserve_empty(&cuda_of(device)->reserve));
}

/* The driver touches the pages at once, so they land on the node where this thread is running. */
static CUresult pin_nearby(const struct cuda_device *cuda, size_t bytes, void **memory)
{
    hwloc_cpuset_t before = hwloc_bitmap_alloc();
    const bool moved =
        before && hwloc_get_cpubind(cuda->topology, before, HWLOC_CPUBIND_THREAD) == 0 &&
        hwloc_set_cpubind(cuda->topology, cuda->near_cpus, HWLOC_CPUBIND_THREAD) == 0;
    const CUresult result =
        cuda->card->driver.allocate_pinned(memory, bytes, CU_MEMHOSTALLOC_PORTABLE);
    if (moved)
        hwloc_set_cpubind(cuda->topology, before, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(before);
    return result;
}

status cuda_allocate_pinned(struct device *device, size_t bytes, void **memory, orch_error *error)
{
    *memory = NULL;
    TRY(cuda_enter(device, error));
    cuda_take_turn();
    const CUresult result = pin_nearby(cuda_of(device), MAX(bytes, 1), memory);
    cuda_end_turn();
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return FAIL(error, STATUS_BAD_INPUT, "the host has too little memory to pin %s for %s",
                    format_bytes((double)bytes).text, device->id);
    return cuda_check(device, result, "pinning host memory", error);
}

void cuda_release_pinned(struct device *device, void *memory)
{
    orch_error ignored;
    if (!memory)
        return;
    cuda_take_turn();
    if (cuda_settle(device, &ignored) == STATUS_OK)
        driver_of(device)->release_pinned(memory);
    cuda_end_turn();
}

/* The call for one attribute fails on ordinary memory, which compute-sanitizer counts as an error.
 */
static bool is_pinned(const struct driver *driver, const void *memory)
{
    unsigned type = 0;
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    return driver->ask_pointer(1, &attribute, (void *[]){&type}, address_of(memory)) ==
               CUDA_SUCCESS &&
           type == CU_MEMORYTYPE_HOST;
}

status cuda_copy(struct device *device, struct stream *stream, enum copy_direction direction,
                 void *to, const void *from, size_t bytes, orch_error *error)
{
    TRY(cuda_enter(device, error));
    if (bytes == 0)
        return STATUS_OK;
    const struct driver *driver = driver_of(device);

    /* For pageable memory the driver would wait for the stream itself, without a deadline. */
    if (direction != COPY_ON_DEVICE && !is_pinned(driver, direction == COPY_TO_HOST ? to : from))
        TRY(cuda_wait_stream(device, stream, error));

    CUstream handle = cuda_stream_handle(stream);
    CUresult result = CUDA_SUCCESS;
    if (direction == COPY_TO_DEVICE)
        result = driver->copy_to_device(address_of(to), from, bytes, handle);
    else if (direction == COPY_TO_HOST)
        result = driver->copy_to_host(to, address_of(from), bytes, handle);
    else
        result = driver->copy_on_device(address_of(to), address_of(from), bytes, handle);
    TRY(cuda_check(device, result, "a copy", error));
    return cuda_note_queued(device, stream, error);
}

status cuda_clear(struct device *device, struct stream *stream, void *memory, size_t bytes,
                  orch_error *error)
{
    TRY(cuda_enter(device, error));
    if (bytes == 0)
        return STATUS_OK;
    const CUresult result =
        driver_of(device)->set_bytes(address_of(memory), 0, bytes, cuda_stream_handle(stream));
    TRY(cuda_check(device, result, "clearing memory", error));
    return cuda_note_queued(device, stream, error);
}

status cuda_enable_peer(struct device *device, struct device *peer, orch_error *error)
{
    TRY(cuda_enter(device, error));
    const struct card *own = card_of(device), *other = card_of(peer);
    int possible = 0;
    if (!cuda_same_card(device, peer))
        TRY(cuda_check(device, own->driver.can_access_peer(&possible, own->handle, other->handle),
                       "asking for peer access", error));
    const CUresult result = possible ? own->driver.enable_peer(other->context, 0) : CUDA_SUCCESS;
    if (result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
        return STATUS_OK;
    return cuda_check(device, result, "enabling peer access", error);
}

status cuda_copy_to_peer(struct device *device, struct stream *stream, struct device *peer,
                         void *to, const void *from, size_t bytes, orch_error *error)
{
    TRY(cuda_enter(device, error));
    const CUresult result = driver_of(device)->copy_to_peer(
        address_of(to), card_of(peer)->context, address_of(from), card_of(device)->context, bytes,
        cuda_stream_handle(stream));
    TRY(cuda_check(device, result, "a peer copy", error));
    return cuda_note_queued(device, stream, error);
}
