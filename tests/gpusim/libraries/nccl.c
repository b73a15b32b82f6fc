/* NCCL's point-to-point calls, between the cards of one process. */
#include <nccl.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpusim/driver/graphs.h"
#include "tests/gpusim/driver/memory.h"

/* The header declares these two without a parameter list. */
ncclResult_t ncclGroupStart(void); // NOLINT(readability-redundant-declaration)
ncclResult_t ncclGroupEnd(void);   // NOLINT(readability-redundant-declaration)

enum { GROUP_LIMIT = 64 };

/* One ncclSend or ncclRecv. */
struct call {
    ncclComm_t comm;
    bool sends;
    int peer;
    uint64_t address;
    size_t count;
    ncclDataType_t type;
    CUstream stream;
    pthread_t thread;
    long group;
};

/* A send and its receive, from when the first is on its stream until the bytes have moved. */
struct message {
    struct message *next;
    struct clique *clique;
    int from, to;
    struct call send, receive; /* with no `comm` until made */
    struct mark *sent, *delivered, *stall;
    bool zeros, cancelled;
};

/* The communicators that share an id. */
struct clique {
    struct clique *older;
    ncclUniqueId id;
    int size, joined;
    bool hung;
    ncclResult_t error;
    ncclComm_t members[CARD_LIMIT];
    struct message *messages;
};

struct ncclComm {
    struct handle handle;
    struct clique *clique;
    int rank;
    bool blocking;
    bool in_progress; /* until a poll finds otherwise */
    bool aborted;
    long frees_seen; /* the card's count at the latest call, or -1 */
    struct call calls[GROUP_LIMIT];
    int call_count;
};

static struct clique *cliques;

static _Thread_local struct {
    int depth, comm_count;
    long serial;
    ncclComm_t comms[GROUP_LIMIT];
} group;

static size_t bytes_of(const struct call *call)
{
    static const size_t sizes[ncclNumTypes] = {
        [ncclInt8] = 1,  [ncclUint8] = 1,  [ncclFloat16] = 2, [ncclInt32] = 4,  [ncclUint32] = 4,
        [ncclInt64] = 8, [ncclUint64] = 8, [ncclFloat32] = 4, [ncclFloat64] = 8};
    return (unsigned)call->type < ncclNumTypes ? call->count * sizes[call->type] : 0;
}

/* Once it has been delivered or cancelled, a call no longer holds its card. */
static void settle_call(const struct call *call)
{
    if (call->comm)
        call->comm->handle.card->pending_transfers--;
}

static void settle(const struct message *message)
{
    if (message->cancelled)
        return;
    settle_call(&message->send);
    settle_call(&message->receive);
}

static void cancel(struct message *message)
{
    settle(message);
    message->cancelled = true;
    force_mark(message->sent);
    force_mark(message->delivered);
    force_mark(message->stall);
}

static struct transfer transfer_of(const struct message *message)
{
    const ncclComm_t *members = message->clique->members;
    struct transfer transfer = {members[message->to]->handle.card,
                                members[message->from]->handle.card,
                                message->receive.address,
                                message->send.address,
                                message->cancelled ? 0 : bytes_of(&message->receive),
                                message->zeros};
    transfer.seconds = link_seconds(&transfer, 0.7);
    return transfer;
}

static struct transfer retire(struct message *message)
{
    LOCKED;
    const struct transfer transfer = transfer_of(message);
    settle(message);
    struct message **link = &message->clique->messages;
    while (*link != message)
        link = &(*link)->next;
    *link = message->next;
    drop_mark(message->sent);
    drop_mark(message->delivered);
    drop_mark(message->stall);
    free(message);
    return transfer;
}

static CUresult deliver(struct card *card, const void *data, double *seconds)
{
    const struct transfer transfer = retire(*(struct message *const *)data);
    return transfer.bytes > 0 ? run_transfer(card, &transfer, seconds) : CUDA_SUCCESS;
}

static ncclResult_t check_match(const struct call *send, const struct call *receive)
{
    if (send->count != receive->count || send->type != receive->type)
        return MISUSE(ncclInvalidUsage,
                      "a send of %zu values meets a receive of %zu, or of another type",
                      send->count, receive->count);
    if (pthread_equal(send->thread, receive->thread) && send->group != receive->group)
        return MISUSE(ncclInvalidUsage, "one thread's send and receive must be in one group");
    return ncclSuccess;
}

/* Adds a call to the oldest message between its two ranks that lacks one, or to a new one. */
static struct message *match(const struct call *call)
{
    struct clique *clique = call->comm->clique;
    const int from = call->sends ? call->comm->rank : call->peer;
    const int to = call->sends ? call->peer : call->comm->rank;
    struct message **link = &clique->messages;
    while (*link && ((*link)->from != from || (*link)->to != to ||
                     (call->sends ? (*link)->send.comm : (*link)->receive.comm)))
        link = &(*link)->next;
    if (!*link) {
        *link = zeroed(sizeof **link);
        **link = (struct message){NULL,
                                  clique,
                                  from,
                                  to,
                                  .sent = create_mark(),
                                  .delivered = create_mark(),
                                  .stall = create_mark()};
    }

    struct message *message = *link;
    *(call->sends ? &message->send : &message->receive) = *call;
    if (message->cancelled)
        settle_call(call);
    if (message->send.comm && message->receive.comm &&
        check_match(&message->send, &message->receive) != ncclSuccess) {
        clique->error = ncclInvalidUsage;
        cancel(message);
    }
    return message;
}

static void post_receive(struct message *message)
{
    CUstream stream = message->receive.stream;
    const struct transfer transfer = transfer_of(message);
    tally(transfer.to_card, COUNT_BYTES_BETWEEN_CARDS, transfer.bytes);
    message->zeros = link_fault_strikes(&transfer, FAULT_NCCL_ZEROS);
    if (link_fault_strikes(&transfer, FAULT_NCCL_HANG))
        enqueue_wait(stream, message->stall);
    enqueue_wait(stream, message->sent);
    enqueue_work(stream, (struct work){deliver, &message, sizeof(struct message *)});
    enqueue_mark(stream, message->delivered);
}

/* A group's calls progress together, so every send is offered before any call waits. */
static void post_calls(ncclComm_t comm)
{
    struct message *messages[GROUP_LIMIT];
    const int count = comm->call_count;
    for (int index = 0; index < count; index++) {
        messages[index] = match(&comm->calls[index]);
        if (comm->calls[index].sends)
            enqueue_mark(comm->calls[index].stream, messages[index]->sent);
    }
    for (int index = 0; index < count; index++)
        if (!comm->calls[index].sends)
            post_receive(messages[index]);
    for (int index = 0; index < count; index++)
        if (comm->calls[index].sends)
            enqueue_wait(comm->calls[index].stream, messages[index]->delivered);
    comm->call_count = 0;
}

static ncclResult_t state_of(const struct clique *clique)
{
    if (clique->error != ncclSuccess)
        return clique->error;
    return clique->hung || clique->joined < clique->size ? ncclInProgress : ncclSuccess;
}

static bool all_are_aborted(const struct clique *clique)
{
    for (int rank = 0; rank < clique->size; rank++)
        if (clique->members[rank] && clique->members[rank]->handle.kind != HANDLE_DESTROYED)
            return false;
    return true;
}

static void finish_abort(ncclComm_t comm)
{
    while (has_fault(comm->handle.card, FAULT_NCCL_ABORT_TOGETHER) &&
           !all_are_aborted(comm->clique))
        pthread_cond_wait(&machine.changed, &machine.lock);
}

/* A nonblocking communicator does nothing until it is polled. */
static ncclResult_t end_group(void)
{
    ncclResult_t result = ncclSuccess;
    for (int index = 0; index < group.comm_count; index++) {
        ncclComm_t comm = group.comms[index];
        if (comm->aborted) {
            finish_abort(comm);
            continue;
        }
        comm->in_progress = !comm->blocking;
        if (comm->in_progress) {
            result = result == ncclSuccess ? ncclInProgress : result;
            continue;
        }
        while (state_of(comm->clique) == ncclInProgress)
            pthread_cond_wait(&machine.changed, &machine.lock);
        post_calls(comm);
        result = comm->clique->error != ncclSuccess ? comm->clique->error : result;
    }
    group.comm_count = 0;
    group.serial++;
    return result;
}

/* A call outside a group is a group of its own. */
static ncclResult_t add_to_group(ncclComm_t comm)
{
    int index = 0;
    while (index < group.comm_count && group.comms[index] != comm)
        index++;
    if (index == GROUP_LIMIT)
        return MISUSE(ncclInternalError, "too many communicators in a group");
    group.comms[index] = comm;
    group.comm_count = MAX(group.comm_count, index + 1);
    return group.depth > 0 ? ncclSuccess : end_group();
}

ncclResult_t ncclGroupStart(void)
{
    group.depth++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void)
{
    if (group.depth == 0)
        return MISUSE(ncclInvalidUsage, "ncclGroupEnd has no ncclGroupStart");
    if (--group.depth > 0)
        return ncclSuccess;
    cuCtxSetCurrent(NULL); /* NCCL switches contexts, and none may be relied on afterwards */
    LOCKED;
    return end_group();
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId)
{
    LOCKED;
    struct clique *clique = zeroed(sizeof *clique);
    memcpy(clique->id.internal, &clique, sizeof(struct clique *));
    clique->older = cliques;
    cliques = clique;
    *uniqueId = clique->id;
    return ncclSuccess;
}

static void join(struct clique *clique, ncclComm_t comm)
{
    for (int rank = 0; rank < clique->size; rank++)
        if (clique->members[rank] && clique->members[rank]->handle.card == comm->handle.card)
            clique->error = MISUSE(ncclInvalidUsage, "two ranks are on one card");
    clique->hung |= fault_strikes(comm->handle.card, FAULT_NCCL_INIT_HANG, "");
    clique->members[comm->rank] = comm;
    clique->joined++;
    comm->clique = clique;
    pthread_cond_broadcast(&machine.changed);
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank,
                                    ncclConfig_t *config)
{
    LOCKED;
    struct card *card = NULL;
    if (current_card(&card) != CUDA_SUCCESS || !library_serves(card))
        return ncclUnhandledCudaError;
    const ncclConfig_t initial = NCCL_CONFIG_INITIALIZER;
    if (config && config->magic != initial.magic)
        return MISUSE(ncclInvalidArgument, "the ncclConfig_t was not initialised");

    struct clique *clique = cliques;
    while (clique && memcmp(clique->id.internal, commId.internal, sizeof commId.internal) != 0)
        clique = clique->older;
    if (!clique)
        return MISUSE(ncclInvalidArgument, "the id is not from this process's ncclGetUniqueId");
    if (rank < 0 || rank >= nranks || nranks > CARD_LIMIT || clique->members[rank] ||
        (clique->joined > 0 && nranks != clique->size))
        return MISUSE(ncclInvalidArgument, "there is no place for rank %d of %d", rank, nranks);

    if (take_overhead(card, OVERHEAD_NCCL) != CUDA_SUCCESS)
        return ncclUnhandledCudaError;
    clique->size = nranks;
    *comm = create_handle(HANDLE_COMMUNICATOR, card, sizeof(struct ncclComm));
    (*comm)->rank = rank;
    (*comm)->frees_seen = -1;
    (*comm)->blocking = !config || config->blocking != 0;
    join(clique, *comm);
    return add_to_group(*comm);
}

static ncclResult_t check_comm(ncclComm_t comm)
{
    const CUresult result = check_handle(comm, HANDLE_COMMUNICATOR, NULL);
    if (result == CUDA_ERROR_INVALID_HANDLE)
        return ncclInvalidArgument;
    return result == CUDA_SUCCESS ? ncclSuccess : ncclUnhandledCudaError;
}

static ncclResult_t check_ready(ncclComm_t comm)
{
    const ncclResult_t result = check_comm(comm);
    if (result != ncclSuccess)
        return result;
    if (comm->in_progress || state_of(comm->clique) == ncclInProgress)
        return MISUSE(ncclInvalidArgument, "poll a communicator until it is ready before using it");
    return comm->clique->error;
}

static ncclResult_t make_call(struct call call)
{
    LOCKED;
    const ncclResult_t readiness = check_ready(call.comm);
    if (readiness != ncclSuccess)
        return readiness;
    struct card *card = call.comm->handle.card;
    if (call.peer < 0 || call.peer >= call.comm->clique->size || bytes_of(&call) == 0 ||
        call.comm->call_count == GROUP_LIMIT)
        return MISUSE(ncclInvalidArgument, "a bad peer, count or type, or too long a group");
    if (open_stream(card, &call.stream) != CUDA_SUCCESS ||
        forbid_in_capture(call.stream, "NCCL's calls, which are not simulated there") !=
            CUDA_SUCCESS ||
        check_range(card, call.address, bytes_of(&call)) != CUDA_SUCCESS)
        return ncclInvalidArgument;
    if (call.comm->frees_seen >= 0)
        tally(card, COUNT_FREES_BETWEEN_TRANSFERS, (size_t)(card->frees - call.comm->frees_seen));
    call.comm->frees_seen = card->frees;
    card->pending_transfers++;
    call.thread = pthread_self();
    call.group = group.serial;
    call.comm->calls[call.comm->call_count++] = call;
    return add_to_group(call.comm);
}

ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    return make_call((struct call){comm, true, peer, (uintptr_t)sendbuff, count, datatype, stream});
}

ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    return make_call(
        (struct call){comm, false, peer, (uintptr_t)recvbuff, count, datatype, stream});
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError)
{
    LOCKED;
    const ncclResult_t result = check_comm(comm);
    if (result != ncclSuccess)
        return result;
    if (comm->in_progress && state_of(comm->clique) != ncclInProgress) {
        post_calls(comm);
        comm->in_progress = false;
    }
    *asyncError = state_of(comm->clique);
    return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    LOCKED;
    const ncclResult_t readiness = check_ready(comm);
    return readiness == ncclSuccess ? add_to_group(comm) : readiness;
}

static bool involves(const struct message *message, const struct ncclComm *comm)
{
    return !message->cancelled && (message->send.comm == comm || message->receive.comm == comm);
}

static void end_communicator(ncclComm_t comm)
{
    comm->handle.kind = HANDLE_DESTROYED;
    comm->handle.card->overheads[OVERHEAD_NCCL]--;
    comm->handle.card->pending_transfers -= comm->call_count;
    pthread_cond_broadcast(&machine.changed);
}

/* Waits for the communicator's messages, for ever if the link has hung. */
ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    LOCKED;
    const ncclResult_t readiness = check_ready(comm);
    if (readiness != ncclSuccess)
        return readiness;
    const struct message *message = comm->clique->messages;
    while (message && !involves(message, comm))
        message = message->next;
    end_communicator(comm);
    return !message || finish_card(comm->handle.card) == CUDA_SUCCESS ? ncclSuccess
                                                                      : ncclUnhandledCudaError;
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    LOCKED;
    if (!comm)
        return ncclSuccess;
    if (check_comm(comm) == ncclInvalidArgument)
        return ncclInvalidArgument;
    for (struct message *message = comm->clique->messages; message; message = message->next)
        if (involves(message, comm))
            cancel(message);
    end_communicator(comm);
    comm->aborted = true;
    return add_to_group(comm);
}

ncclResult_t ncclGetVersion(int *version)
{
    *version = NCCL_VERSION_CODE;
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    static const char *const texts[ncclNumResults] = {
        [ncclSuccess] = "no error",
        [ncclUnhandledCudaError] = "a CUDA call failed",
        [ncclInvalidArgument] = "invalid argument",
        [ncclInvalidUsage] = "invalid usage",
        [ncclInProgress] = "in progress",
    };
    return (unsigned)result < ncclNumResults && texts[result] ? texts[result] : "internal error";
}
