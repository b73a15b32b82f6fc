/* An OpenCL device's memory, which is coarse-grained shared virtual memory, and its copies. */
#include <stdlib.h>

#include "devices/failures.h"
#include "devices/opencl/state.h"

/* Drivers refuse to align to more than 128 bytes. */
enum { ALIGNMENT = 256 };

static char *aligned(char *base)
{
    return base + (-(uintptr_t)base & (ALIGNMENT - 1));
}

/* Some drivers give more at once than they promise, so the limit is tried, not believed. */
static status allocate(struct opencl_device *own, size_t bytes, void **memory, orch_error *error)
{
    const size_t left = own->base.memory_free_bytes - own->allocated_bytes;
    if (left < ALIGNMENT || bytes > left - ALIGNMENT)
        return device_lacks_memory(&own->base, bytes, left, error);
    struct opencl_allocation *grown =
        reallocarray(own->allocations, (size_t)own->allocation_count + 1, sizeof *grown);
    if (!grown)
        return OUT_OF_MEMORY(error);
    own->allocations = grown;

    char *base = opencl.clSVMAlloc(own->context, CL_MEM_READ_WRITE, bytes + ALIGNMENT, 0);
    if (!base && bytes + ALIGNMENT > own->card.largest_allocation)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s allows %s in one allocation, and an array of this case needs %s. Use a "
                    "smaller grid, a narrower tier, or --policy share",
                    own->base.id, format_bytes((double)own->card.largest_allocation).text,
                    format_bytes((double)bytes).text);
    if (!base)
        return FAIL(error, STATUS_BAD_INPUT, "%s has too little memory: its driver refuses %s more",
                    own->base.id, format_bytes((double)bytes).text);
    grown[own->allocation_count++] = (struct opencl_allocation){base, bytes + ALIGNMENT};
    own->allocated_bytes += bytes + ALIGNMENT;
    own->generation++;
    *memory = aligned(base);
    return STATUS_OK;
}

status opencl_allocate(struct device *device, size_t bytes, void **memory, orch_error *error)
{
    *memory = NULL;
    TRY(opencl_enter(device, error));
    const status result = allocate(opencl_of(device), bytes, memory, error);
    opencl_leave(device);
    return result;
}

/* The driver would free it under work that is still queued. */
void opencl_release(struct device *device, void *memory)
{
    struct opencl_device *own = opencl_of(device);
    orch_error ignored;
    if (!memory || opencl_enter(device, &ignored) != STATUS_OK)
        return;
    int index = 0;
    while (index < own->allocation_count && aligned(own->allocations[index].base) != memory)
        index++;
    if (index < own->allocation_count && opencl_drain(device, &ignored) == STATUS_OK) {
        opencl.clSVMFree(own->context, own->allocations[index].base);
        own->allocated_bytes -= own->allocations[index].bytes;
        own->allocations[index] = own->allocations[--own->allocation_count];
        own->generation++;
    }
    opencl_leave(device);
}

/* A driver copies with any host memory in the background. */
status opencl_allocate_pinned(struct device *device, size_t bytes, void **memory, orch_error *error)
{
    *memory = NULL;
    if (device_is_lost(device))
        return opencl_lose(device, error);
    return posix_memalign(memory, ALIGNMENT, bytes ? bytes : 1) ? OUT_OF_MEMORY(error) : STATUS_OK;
}

/* A lost device may still write to it. */
void opencl_release_pinned(struct device *device, void *memory)
{
    orch_error ignored;
    if (memory && opencl_drain(device, &ignored) == STATUS_OK)
        free(memory);
}

status opencl_copy(struct device *device, struct stream *stream, enum copy_direction direction,
                   void *to, const void *from, size_t bytes, orch_error *error)
{
    (void)direction;
    TRY(opencl_enter(device, error));
    const cl_int result = bytes ? opencl.clEnqueueSVMMemcpy(opencl_queue(stream), CL_FALSE, to,
                                                            from, bytes, 0, NULL, NULL)
                                : CL_SUCCESS;
    return opencl_leave_queued(device, stream, result, "a copy", error);
}

status opencl_clear(struct device *device, struct stream *stream, void *memory, size_t bytes,
                    orch_error *error)
{
    static const uint64_t zero = 0;
    const size_t width = ((uintptr_t)memory | bytes) % sizeof zero ? 1 : sizeof zero;
    TRY(opencl_enter(device, error));
    const cl_int result = bytes ? opencl.clEnqueueSVMMemFill(opencl_queue(stream), memory, &zero,
                                                             width, bytes, 0, NULL, NULL)
                                : CL_SUCCESS;
    return opencl_leave_queued(device, stream, result, "clearing memory", error);
}
