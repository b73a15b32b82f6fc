/* The simulated machine: its cards, their faults, and the one lock that guards them.
 *
 * Like the driver that it stands in for, this is state of the whole process. Every entry point
 * holds the lock, except while it executes queued work or sleeps.
 *
 * They are stricter than hardware. A misuse gets the driver's error code, and a line on standard
 * error that starts with "gpusim:".
 *
 * - Device memory starts as NaN, and the host cannot touch it. Every access is checked.
 * - A handle from another context, or a destroyed one, is an error.
 * - Queued work runs only when something waits for it. Threads run last to first.
 * - Frees, unloads, pageable copies and a full stream wait for the card, for ever if it hangs.
 * - The rules of launches, graph capture, fat binaries and NCCL's groups are enforced.
 * - cuBLAS uses reduced precision wherever that is allowed. cuFFT overwrites what it may.
 *
 * NaN, exp and log are the host's. A Meson test gets the cards with `env: gpusim_environment,
 * depends: gpusim`. An unknown PTX instruction fails the build; most need one line in
 * ptx/instructions.py. Barriers, shuffles and shared memory are left out, because the kernels use
 * none. A user's kernels are translated as they are loaded. */
#ifndef TESTS_GPUSIM_DRIVER_MACHINE_H
#define TESTS_GPUSIM_DRIVER_MACHINE_H

#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "support/common.h"

enum { CARD_LIMIT = 8, FAULT_LIMIT = 16, NAME_BYTES = 160 };

struct profile {
    const char *key, *name;
    int architecture, multiprocessors, threads_per_multiprocessor;
    int throttle; /* FP32 instructions in the time of one FP64 */
    size_t memory;
    double fp32_rate; /* instructions a second; an FMA is one */
    double memory_bandwidth, link_bandwidth;
    bool reaches_peers; /* of the same model */
};

/* What takes a card's memory, besides allocations. */
enum overhead { OVERHEAD_CONTEXT, OVERHEAD_CUFFT, OVERHEAD_CUBLAS, OVERHEAD_NCCL, OVERHEAD_COUNT };

/* In the units of docs/building.md. */
struct card_options {
    long memory, architecture, held, overheads[OVERHEAD_COUNT];
    long cache, jitter, stall, seed, cold, start;
};

/* A card is also its primary context, the only kind there is here. */
struct card {
    struct profile profile;
    struct card_options options;
    int slot; /* its place in GPUSIM_CARDS, whatever CUDA_VISIBLE_DEVICES says */
    int retained;
    size_t allocated;
    int overheads[OVERHEAD_COUNT]; /* how many of each it bears */
    long frees, pending_transfers; /* the transfers are NCCL's */
    unsigned short random[3];
    bool peer_enabled[CARD_LIMIT]; /* by slot */
    CUresult sticky;
    double clock; /* virtual seconds: the end of the latest work */
    CUstream default_stream;
};

enum fault_kind {
    FAULT_POISON,
    FAULT_POISON_LOAD,
    FAULT_ZEROS,
    FAULT_CRASH,
    FAULT_HANG,
    FAULT_ERROR,
    FAULT_WATCHDOG,
    FAULT_NCCL_INIT_HANG,
    FAULT_NCCL_HANG,
    FAULT_NCCL_ZEROS,
    FAULT_PEER_HANG,
    FAULT_PEER_ZEROS,
    FAULT_NCCL_FREE_HANG,
    FAULT_NCCL_ABORT_TOGETHER,
    FAULT_CUFFT_ERROR,
    FAULT_CUBLAS_ERROR,
    FAULT_GRAPHS_MISSING,
    FAULT_CAPTURE_REFUSED,
    FAULT_INSTANTIATE_REFUSED,
    FAULT_SANITIZER,
    FAULT_SKIP,
    FAULT_KIND_COUNT,
};

struct fault {
    enum fault_kind kind;
    int slot; /* or -1 for every card */
    char pattern[96];
    long over;               /* it spares a launch of so many items or fewer */
    long spared[CARD_LIMIT]; /* matches still to go before it strikes */
};

enum handle_kind {
    HANDLE_DESTROYED,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_MODULE,
    HANDLE_FUNCTION,
    HANDLE_COMMUNICATOR,
    HANDLE_CUBLAS,
    HANDLE_CUFFT,
    HANDLE_GRAPH,
    HANDLE_EXECUTABLE,
};

/* The start of every object that a caller holds. None is ever freed, so a stale one is caught. */
struct handle {
    enum handle_kind kind;
    struct card *card;
    struct handle *older;
};

struct machine {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool initialised, forked;
    struct card cards[CARD_LIMIT];
    int card_count;
    struct card *visible[CARD_LIMIT];
    int visible_count;
    struct fault faults[FAULT_LIMIT];
    int fault_count;
    struct handle *newest;
    uint64_t blank; /* a word of fresh device memory */
};

extern struct machine machine;

/* Holds the lock to the end of the block. */
#define LOCKED                                                                                     \
    __attribute__((cleanup(unlock_machine), unused)) const int locked =                            \
        pthread_mutex_lock(&machine.lock)

static inline void unlock_machine(const int *locked)
{
    (void)locked;
    pthread_mutex_unlock(&machine.lock);
}

#define REQUIRE(call)                                                                              \
    do {                                                                                           \
        const CUresult result_ = (call);                                                           \
        if (result_ != CUDA_SUCCESS)                                                               \
            return result_;                                                                        \
    } while (0)

/* Begins an entry point that works in the current context, which it names `card`. */
#define IN_CONTEXT                                                                                 \
    LOCKED;                                                                                        \
    struct card *card = NULL;                                                                      \
    REQUIRE(current_card(&card))

/* Says on stderr what the caller did wrong, since a code alone would not, and gives `code`. */
#define MISUSE(code, ...) (complain(__VA_ARGS__), (code))
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* calloc that aborts rather than fail. */
void *zeroed(size_t bytes) __attribute__((returns_nonnull));

/* Fails without a live current context, and with the card's sticky error. */
CUresult current_card(struct card **card);
CUresult card_of_context(CUcontext context, struct card **card);
CUresult card_of_device(CUdevice device, struct card **card);

void *create_handle(enum handle_kind kind, struct card *card, size_t bytes);

/* `card` is the one that the object must belong to, or NULL for any. */
CUresult check_handle(const void *object, enum handle_kind kind, const struct card *card);

/* Fills in the cards and faults from the environment, or complains and returns false. */
bool read_settings(void);
int driver_version(void);

/* A toolkit's libraries have no code for a card that its compiler cannot build for. */
bool library_serves(const struct card *card);

/* Counts one occasion for faults of this kind on the card, and says whether one strikes. */
bool fault_strikes(const struct card *card, enum fault_kind kind, const char *subject);
bool fault_strikes_launch(const struct card *card, enum fault_kind kind, const char *name,
                          double items);
bool has_fault(const struct card *card, enum fault_kind kind);

#endif
