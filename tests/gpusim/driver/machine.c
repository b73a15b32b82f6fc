/* Start-up, contexts and handles. */
#include "tests/gpusim/driver/machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/gpusim/driver/counts.h"
#include "tests/gpusim/driver/graphs.h"
#include "tests/gpusim/driver/memory.h"
#include "tests/gpusim/driver/queue.h"

struct machine machine = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
static _Thread_local CUcontext current;

void complain(const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "gpusim: %s\n", message);
}

void *zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory) {
        complain("the host is out of memory");
        abort();
    }
    return memory;
}

/* A real driver is of no use to a child that was forked after cuInit. */
static void note_fork(void)
{
    machine = (struct machine){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .forked = true};
}

CUresult cuInit(unsigned flags)
{
    LOCKED;
    if (machine.forked)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (machine.initialised)
        return CUDA_SUCCESS;
    if (flags != 0 || !read_settings() || !start_counting())
        return CUDA_ERROR_INVALID_VALUE;
    if (machine.visible_count == 0)
        return CUDA_ERROR_NO_DEVICE;
    pthread_atfork(NULL, NULL, note_fork);
    machine.initialised = true;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = driver_version();
    return CUDA_SUCCESS;
}

CUresult card_of_device(CUdevice device, struct card **card)
{
    if (!machine.initialised)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (device < 0 || device >= machine.visible_count)
        return CUDA_ERROR_INVALID_DEVICE;
    *card = machine.visible[device];
    return CUDA_SUCCESS;
}

CUresult card_of_context(CUcontext context, struct card **card)
{
    if (!machine.initialised)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (!context)
        return MISUSE(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    *card = (struct card *)context;
    if ((*card)->retained == 0)
        return MISUSE(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context has been released");
    return CUDA_SUCCESS;
}

CUresult current_card(struct card **card)
{
    REQUIRE(card_of_context(current, card));
    return (*card)->sticky;
}

void *create_handle(enum handle_kind kind, struct card *card, size_t bytes)
{
    struct handle *handle = zeroed(bytes);
    *handle = (struct handle){kind, card, machine.newest};
    machine.newest = handle;
    return handle;
}

CUresult check_handle(const void *object, enum handle_kind kind, const struct card *card)
{
    static const char *const names[] = {
        [HANDLE_STREAM] = "stream",
        [HANDLE_EVENT] = "event",
        [HANDLE_MODULE] = "module",
        [HANDLE_FUNCTION] = "function",
        [HANDLE_COMMUNICATOR] = "communicator",
        [HANDLE_CUBLAS] = "cuBLAS handle",
        [HANDLE_CUFFT] = "cuFFT plan",
        [HANDLE_GRAPH] = "graph",
        [HANDLE_EXECUTABLE] = "executable graph",
    };
    const struct handle *handle = object;
    if (!handle || handle->kind != kind)
        return MISUSE(CUDA_ERROR_INVALID_HANDLE, "that is no live %s", names[kind]);
    if (card && handle->card != card)
        return MISUSE(CUDA_ERROR_INVALID_HANDLE, "card %d's %s is used in card %d's context",
                      handle->card->slot, names[kind], card->slot);
    return handle->card->sticky;
}

static void start_slowly(const struct card *card)
{
    const long milliseconds = card->options.start;
    pthread_mutex_unlock(&machine.lock);
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
    pthread_mutex_lock(&machine.lock);
}

static CUresult create_context(struct card *card)
{
    REQUIRE(take_overhead(card, OVERHEAD_CONTEXT));
    card->default_stream = create_stream(card, true);
    tally(card, COUNT_CONTEXTS_CREATED, 1);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    LOCKED;
    struct card *card = NULL;
    REQUIRE(card_of_device(dev, &card));
    REQUIRE(card->sticky);
    if (card->retained == 0 && card->options.start > 0)
        start_slowly(card);
    if (card->retained == 0)
        REQUIRE(create_context(card));
    card->retained++;
    *pctx = (CUcontext)card;
    return CUDA_SUCCESS;
}

/* The last release takes everything with it but a sticky error, which only a new process clears. */
CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    LOCKED;
    struct card *card = NULL;
    REQUIRE(card_of_device(dev, &card));
    if (card->retained == 0)
        return MISUSE(CUDA_ERROR_INVALID_CONTEXT, "a context is released once too often");
    if (card->retained == 1)
        finish_card(card);
    if (--card->retained > 0)
        return CUDA_SUCCESS;

    tally(card, COUNT_CONTEXTS_DESTROYED, 1);
    forget_captures(card);
    release_memory_of(card);
    for (struct handle *handle = machine.newest; handle; handle = handle->older)
        if (handle->card == card)
            handle->kind = HANDLE_DESTROYED;
    for (int slot = 0; slot < machine.card_count; slot++)
        card->peer_enabled[slot] = machine.cards[slot].peer_enabled[card->slot] = false;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    LOCKED;
    struct card *card = NULL;
    if (ctx)
        REQUIRE(card_of_context(ctx, &card));
    current = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    *pctx = current;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    IN_CONTEXT;
    REQUIRE(forbid_in_any_capture(card, "waiting for its context"));
    REQUIRE(forbid_unsafe_call("waiting for a context"));
    return finish_card(card);
}
