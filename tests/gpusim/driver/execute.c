#include "tests/gpusim/driver/execute.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpusim/driver/counts.h"
#include "tests/gpusim/driver/memory.h"
#include "tests/gpusim/driver/queue.h"

/* How much faster than memory the cache is. */
static const double cache_speed_up = 4;

struct execution {
    struct thread thread; /* first, so that a kernel's pointer leads here */
    const struct card *card;
    const struct launch *launch;
    uint64_t kept_bits; /* of what is stored to device memory */
    bool estimating;    /* its data may be meaningless, so a fault only ends the count */
    uint8_t *local;
    CUresult result;
    jmp_buf escape;
};

static _Noreturn void fail(struct thread *thread, CUresult result, const char *deed)
{
    struct execution *execution = (struct execution *)thread;
    if (execution->estimating)
        longjmp(execution->escape, 1);
    complain("%s/%s %s, in thread (%u, %u, %u) of block (%u, %u, %u)",
             execution->launch->program->name, execution->launch->kernel->name, deed,
             thread->tid[0], thread->tid[1], thread->tid[2], thread->ctaid[0], thread->ctaid[1],
             thread->ctaid[2]);
    execution->result = result;
    longjmp(execution->escape, 1);
}

void trap(struct thread *thread)
{
    fail(thread, CUDA_ERROR_LAUNCH_FAILED, "trapped");
}

void require_alignment(struct thread *thread, uint64_t address, size_t bytes)
{
    if (address % bytes != 0)
        fail(thread, CUDA_ERROR_MISALIGNED_ADDRESS, "made a misaligned access");
}

/* The region of an address that is not device memory; empty if there is none. */
static struct table private_region(const struct execution *execution, uint64_t address)
{
    const struct launch *launch = execution->launch;
    const uint64_t region = address >> OFFSET_BITS;
    if (region == PARAMETER_REGION)
        return (struct table){launch->parameters, launch->kernel->parameter_bytes};
    if (region == LOCAL_REGION)
        return (struct table){execution->local, launch->kernel->local_bytes};
    if (region - FIRST_TABLE_REGION < (uint64_t)launch->program->table_count)
        return launch->program->tables[region - FIRST_TABLE_REGION];
    return (struct table){0};
}

static const uint8_t *locate_private(struct thread *thread, uint64_t address, size_t bytes)
{
    const struct execution *execution = (struct execution *)thread;
    const struct table region = private_region(execution, address);
    if (!region.contents) {
        if (!execution->estimating)
            check_range(execution->card, address, bytes);
        fail(thread, CUDA_ERROR_ILLEGAL_ADDRESS, "made that access");
    }
    if (offset_of(address) + bytes > region.bytes)
        fail(thread, CUDA_ERROR_ILLEGAL_ADDRESS, "overran its arguments, a table or a local array");
    return region.contents + offset_of(address);
}

static inline __attribute__((always_inline)) uint64_t load(struct thread *thread, uint64_t address,
                                                           size_t bytes)
{
    require_alignment(thread, address, bytes);
    const uint8_t *stored = locate(((struct execution *)thread)->card, address, bytes);
    uint64_t value = 0;
    memcpy(&value, stored ? stored : locate_private(thread, address, bytes), bytes);
    return stored ? value ^ machine.blank : value;
}

static inline __attribute__((always_inline)) void store(struct thread *thread, uint64_t address,
                                                        uint64_t value, size_t bytes)
{
    const struct execution *execution = (struct execution *)thread;
    require_alignment(thread, address, bytes);
    uint8_t *place = locate(execution->card, address, bytes);
    if (place) {
        if (execution->estimating)
            return;
        value = (value & execution->kept_bits) ^ machine.blank;
    } else {
        locate_private(thread, address, bytes);
        if (address >> OFFSET_BITS != LOCAL_REGION)
            fail(thread, CUDA_ERROR_ILLEGAL_ADDRESS, "wrote to its arguments or a table");
        place = execution->local + offset_of(address);
    }
    memcpy(place, &value, bytes);
}

#define DEFINE_ACCESSES(bits)                                                                      \
    uint64_t load_##bits(struct thread *thread, uint64_t address)                                  \
    {                                                                                              \
        return load(thread, address, (bits) / 8);                                                  \
    }                                                                                              \
    void store_##bits(struct thread *thread, uint64_t address, uint64_t value)                     \
    {                                                                                              \
        store(thread, address, value, (bits) / 8);                                                 \
    }

DEFINE_ACCESSES(8)
DEFINE_ACCESSES(16)
DEFINE_ACCESSES(32)
DEFINE_ACCESSES(64)

/* Last to first, so that a kernel which relies on the order of its items differs from a CPU's. */
#define EACH_BACKWARDS(index, size)                                                                \
    for ((index)[2] = (size)[2]; (index)[2]-- > 0;)                                                \
        for ((index)[1] = (size)[1]; (index)[1]-- > 0;)                                            \
            for ((index)[0] = (size)[0]; (index)[0]-- > 0;)

static void run_block(struct execution *execution)
{
    const struct kernel *kernel = execution->launch->kernel;
    EACH_BACKWARDS(execution->thread.tid, execution->thread.ntid)
    {
        if (kernel->local_bytes > 0)
            memset(execution->local, 0xff, kernel->local_bytes);
        kernel->run(&execution->thread);
    }
}

static void run_grid(struct execution *execution)
{
    if (setjmp(execution->escape) != 0)
        return;
    if (execution->estimating) {
        for (int axis = 0; axis < 3; axis++)
            execution->thread.ctaid[axis] = (execution->thread.nctaid[axis] - 1) / 2;
        run_block(execution);
        return;
    }
    EACH_BACKWARDS(execution->thread.ctaid, execution->thread.nctaid)
    {
        run_block(execution);
    }
}

double kernel_seconds(const struct profile *profile, struct cost cost)
{
    const double slots = fmax(fmax(cost.fp32, cost.other), cost.fp64 * profile->throttle);
    return LAUNCH_SECONDS +
           fmax(slots / profile->fp32_rate, cost.bytes / profile->memory_bandwidth);
}

static struct cost total_cost(const struct kernel *kernel, const uint64_t *visits, double scale)
{
    struct cost total = {0};
    for (int block = 0; block < kernel->block_count; block++) {
        const struct cost *cost = &kernel->block_costs[block];
        total.fp32 += scale * (double)visits[block] * cost->fp32;
        total.fp64 += scale * (double)visits[block] * cost->fp64;
        total.other += scale * (double)visits[block] * cost->other;
        total.bytes += scale * (double)visits[block] * cost->bytes;
    }
    return total;
}

/* An upper bound: the bytes that it moves, or all the allocations that its arguments point into. */
static double working_set(const struct card *card, const struct launch *launch, double moved)
{
    uint64_t words[PARAMETER_LIMIT / sizeof(uint64_t)];
    memcpy(words, launch->parameters, sizeof words);
    double reached = 0;
    for (size_t index = 0; index < launch->kernel->parameter_bytes / sizeof *words; index++) {
        const uint64_t region = words[index] >> OFFSET_BITS;
        size_t first = 0;
        while (words[first] >> OFFSET_BITS != region)
            first++;
        if (first == index && locate(card, words[index], 1))
            reached += (double)allocations[region - FIRST_ALLOCATION_REGION].bytes;
    }
    return fmin(reached, moved);
}

static CUresult execute(struct execution execution, double *seconds)
{
    const struct card *card = execution.card;
    const struct launch *launch = execution.launch;
    const struct kernel *kernel = launch->kernel;
    execution.thread.parameters = launch->parameters;
    execution.thread.visits = zeroed((size_t)kernel->block_count * sizeof(uint64_t));
    execution.local = zeroed(kernel->local_bytes);
    memcpy(execution.thread.ntid, launch->block, sizeof launch->block);
    memcpy(execution.thread.nctaid, launch->grid, sizeof launch->grid);
    run_grid(&execution);

    const double blocks = (double)launch->grid[0] * launch->grid[1] * launch->grid[2];
    struct cost cost =
        total_cost(kernel, execution.thread.visits, execution.estimating ? blocks : 1);
    const double cache = (double)card->options.cache;
    if (cache > 0 && working_set(card, launch, cost.bytes) <= cache)
        cost.bytes /= cache_speed_up;
    *seconds = kernel_seconds(&card->profile, cost);
    tally_kernel_time(card, kernel->name, *seconds - LAUNCH_SECONDS);
    free(execution.thread.visits);
    free(execution.local);
    return execution.result;
}

CUresult run_launch(struct card *card, const void *data, double *seconds)
{
    return execute((struct execution){.card = card, .launch = data, .kept_bits = UINT64_MAX},
                   seconds);
}

CUresult run_launch_storing_zeros(struct card *card, const void *data, double *seconds)
{
    return execute((struct execution){.card = card, .launch = data}, seconds);
}

CUresult estimate_launch(struct card *card, const void *data, double *seconds)
{
    /* The first block is run, since a reduction has to prove itself there. */
    struct launch first = *(const struct launch *)data;
    first.grid[0] = first.grid[1] = first.grid[2] = 1;
    const CUresult result = run_launch(card, &first, seconds);
    execute((struct execution){.card = card, .launch = data, .estimating = true}, seconds);
    return result;
}
