#include "tests/gpusim/driver/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/gpusim/driver/graphs.h"

struct allocation allocations[ALLOCATION_LIMIT];

static struct pinned {
    const struct card *card;
    uint8_t *memory;
    size_t bytes;
    struct pinned *older;
} * pinned_list;

CUresult check_range(const struct card *card, uint64_t address, size_t bytes)
{
    if (locate(card, address, bytes))
        return CUDA_SUCCESS;
    const uint64_t index = (address >> OFFSET_BITS) - FIRST_ALLOCATION_REGION;
    const struct allocation *allocation = index < ALLOCATION_LIMIT ? &allocations[index] : NULL;
    if (!allocation || !allocation->card)
        complain("0x%" PRIx64 " is in no live device allocation", address);
    else if (allocation->card != card)
        complain("card %d's memory is used in card %d's context", allocation->card->slot,
                 card->slot);
    else
        complain("%zu bytes at offset %" PRIu64 " overrun an allocation of %zu bytes", bytes,
                 offset_of(address), allocation->bytes);
    return CUDA_ERROR_ILLEGAL_ADDRESS;
}

static void copy_masked(uint8_t *restrict to, const uint8_t *restrict from, size_t bytes)
{
    const uint64_t blank = machine.blank;
    size_t done = 0;
    for (uint64_t word = 0; done + sizeof word <= bytes; done += sizeof word) {
        memcpy(&word, from + done, sizeof word);
        word ^= blank;
        memcpy(to + done, &word, sizeof word);
    }
    for (; done < bytes; done++)
        to[done] = from[done] ^ (uint8_t)blank;
}

CUresult read_device(const struct card *card, void *to, uint64_t from, size_t bytes)
{
    const uint8_t *stored = locate(card, from, bytes);
    if (stored)
        copy_masked(to, stored, bytes);
    return check_range(card, from, bytes);
}

CUresult write_device(const struct card *card, uint64_t to, const void *from, size_t bytes)
{
    uint8_t *stored = locate(card, to, bytes);
    if (stored)
        copy_masked(stored, from, bytes);
    return check_range(card, to, bytes);
}

CUresult fill_device(const struct card *card, uint64_t to, uint8_t value, size_t bytes)
{
    uint8_t *stored = locate(card, to, bytes);
    if (stored)
        memset(stored, value ^ (uint8_t)machine.blank, bytes);
    return check_range(card, to, bytes);
}

static size_t charged(size_t bytes)
{
    enum { GRANULE = 512 };
    return (bytes + GRANULE - 1) / GRANULE * GRANULE;
}

size_t available_memory(const struct card *card)
{
    size_t taken = card->allocated + (size_t)card->options.held;
    for (int overhead = 0; overhead < OVERHEAD_COUNT; overhead++)
        taken += (size_t)(card->overheads[overhead] * card->options.overheads[overhead]);
    return card->profile.memory - taken;
}

CUresult take_overhead(struct card *card, enum overhead overhead)
{
    if ((size_t)card->options.overheads[overhead] > available_memory(card))
        return CUDA_ERROR_OUT_OF_MEMORY;
    card->overheads[overhead]++;
    return CUDA_SUCCESS;
}

/* A free waits for the whole card, and meanwhile NCCL cannot launch the half of a transfer that
 * the card's half waits for. */
static CUresult begin_free(struct card *card)
{
    REQUIRE(forbid_unsafe_call("freeing memory"));
    tally(card, COUNT_FREES, 1);
    card->frees++;
    if (card->pending_transfers > 0) {
        tally(card, COUNT_FREES_DURING_TRANSFERS, 1);
        if (fault_strikes(card, FAULT_NCCL_FREE_HANG, "")) {
            complain("card %d deadlocks: memory is freed during an NCCL transfer", card->slot);
            enqueue_hang(card->default_stream);
        }
    }
    return finish_card(card);
}

/* Takes the entries in turn, so that a freed address stays invalid for as long as can be. */
static struct allocation *unused_allocation(void)
{
    static unsigned turn;
    for (int tried = 0; tried < ALLOCATION_LIMIT; tried++) {
        struct allocation *allocation = &allocations[turn++ % ALLOCATION_LIMIT];
        if (!allocation->card)
            return allocation;
    }
    return NULL;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    IN_CONTEXT;
    if (bytesize == 0)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "cuMemAlloc refuses 0 bytes");
    REQUIRE(forbid_unsafe_call("allocating memory"));
    const size_t available = available_memory(card);
    struct allocation *allocation = unused_allocation();
    if (bytesize > available || charged(bytesize) > available || !allocation)
        return CUDA_ERROR_OUT_OF_MEMORY;
    void *stored = mmap(NULL, bytesize, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stored == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *allocation = (struct allocation){card, stored, bytesize};
    card->allocated += charged(bytesize);
    tally(card, COUNT_ALLOCATIONS, 1);
    *dptr = REGION_ADDRESS(FIRST_ALLOCATION_REGION + (allocation - allocations));
    return CUDA_SUCCESS;
}

static void release(struct card *card, struct allocation *allocation)
{
    munmap(allocation->stored, allocation->bytes);
    card->allocated -= charged(allocation->bytes);
    *allocation = (struct allocation){0};
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    IN_CONTEXT;
    if (!dptr)
        return CUDA_SUCCESS;
    REQUIRE(begin_free(card));
    if (check_range(card, dptr, 1) != CUDA_SUCCESS || offset_of(dptr) != 0)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "cuMemFree needs the start of an allocation");
    release(card, &allocations[(dptr >> OFFSET_BITS) - FIRST_ALLOCATION_REGION]);
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    IN_CONTEXT;
    *total = card->profile.memory;
    *free = available_memory(card);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    IN_CONTEXT;
    if (bytesize == 0 || Flags != CU_MEMHOSTALLOC_PORTABLE)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "pinned memory must be portable and not empty");
    REQUIRE(forbid_unsafe_call("pinning memory"));
    if (posix_memalign(pp, 4096, bytesize) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct pinned *pinned = zeroed(sizeof *pinned);
    *pinned = (struct pinned){card, memset(*pp, 0xff, bytesize), bytesize, pinned_list};
    pinned_list = pinned;
    tally(card, COUNT_ALLOCATIONS, 1);
    return CUDA_SUCCESS;
}

/* The link that leads to the block around that address, or the NULL at the list's end. */
static struct pinned **find_pinned(const void *memory)
{
    struct pinned **link = &pinned_list;
    while (*link && (uintptr_t)memory - (uintptr_t)(*link)->memory >= (*link)->bytes)
        link = &(*link)->older;
    return link;
}

bool is_pinned(const void *memory, size_t bytes)
{
    const struct pinned *pinned = *find_pinned(memory);
    return pinned && bytes <= (size_t)(pinned->memory + pinned->bytes - (const uint8_t *)memory);
}

static void release_pinned(struct pinned **link)
{
    struct pinned *pinned = *link;
    *link = pinned->older;
    finish_work_on(pinned->memory, pinned->bytes);
    free(pinned->memory);
    free(pinned);
}

CUresult cuMemFreeHost(void *p)
{
    IN_CONTEXT;
    if (!p)
        return CUDA_SUCCESS;
    REQUIRE(begin_free(card));
    struct pinned **link = find_pinned(p);
    if (!*link || (*link)->memory != p)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "cuMemFreeHost needs the start of pinned memory");
    release_pinned(link);
    return CUDA_SUCCESS;
}

void release_memory_of(struct card *card)
{
    memset(card->overheads, 0, sizeof card->overheads);
    for (int index = 0; index < ALLOCATION_LIMIT && card->allocated > 0; index++)
        if (allocations[index].card == card)
            release(card, &allocations[index]);

    for (struct pinned **link = &pinned_list; *link;) {
        if ((*link)->card != card) {
            link = &(*link)->older;
            continue;
        }
        release_pinned(link);
        link = &pinned_list; /* the lock may have been let go meanwhile */
    }
}

/* Ordinary memory has the type 0. */
static CUresult read_attribute(const struct card *card, CUpointer_attribute attribute,
                               CUdeviceptr address, unsigned *type)
{
    if (attribute != CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "pointer attribute %d is not simulated", attribute);
    *type = 0;
    if (locate(card, address, 1))
        *type = CU_MEMORYTYPE_DEVICE;
    else if (is_pinned((const void *)address, 1)) // NOLINT(performance-no-int-to-ptr)
        *type = CU_MEMORYTYPE_HOST;
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr)
{
    IN_CONTEXT;
    REQUIRE(read_attribute(card, attribute, ptr, data));
    if (*(unsigned *)data != 0)
        return CUDA_SUCCESS;
    tally(card, COUNT_FAILED_POINTER_QUERIES, 1);
    if (has_fault(card, FAULT_SANITIZER))
        complain("cuPointerGetAttribute failed, which compute-sanitizer reports as an error");
    return CUDA_ERROR_INVALID_VALUE;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the driver's signature
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    IN_CONTEXT;
    for (unsigned index = 0; index < numAttributes; index++)
        REQUIRE(read_attribute(card, attributes[index], ptr, data[index]));
    return CUDA_SUCCESS;
}
