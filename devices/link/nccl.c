/* The transport by NCCL's send and receive. One thread drives both ranks, so each pair of calls is
 * a group. The communicators are nonblocking, because only those can be aborted safely. */
#include <stdlib.h>

#include <nccl.h>

#include "devices/cuda/cuda_device.h"
#include "devices/cuda/library.h"
#include "devices/deadline.h"
#include "devices/link/nccl_environment.h"
#include "devices/link/route.h"
#include "support/common.h"
#include "support/text.h"

#define NCCL_CALLS(X)                                                                              \
    X(ncclGetUniqueId)                                                                             \
    X(ncclCommInitRankConfig)                                                                      \
    X(ncclCommGetAsyncError)                                                                       \
    X(ncclCommAbort)                                                                               \
    X(ncclGroupStart)                                                                              \
    X(ncclGroupEnd)                                                                                \
    X(ncclSend)                                                                                    \
    X(ncclRecv)                                                                                    \
    X(ncclGetErrorString)

struct nccl {
#define NCCL_MEMBER(name) __typeof__(name) *(name);
    NCCL_CALLS(NCCL_MEMBER)
    int ranks; /* 1 for a card and itself: NCCL refuses a card twice */
    ncclComm_t communicators[2];
};

static status load(struct nccl *nccl, orch_error *error)
{
#define NCCL_SYMBOL(name) {#name, offsetof(struct nccl, name)},
    static const struct library_symbol symbols[] = {NCCL_CALLS(NCCL_SYMBOL)};
    return cuda_library_load(LIBRARY_NCCL, symbols, COUNT_OF(symbols), nccl, error);
}

static bool nccl_is_installed(orch_error *reason)
{
    return cuda_library_is_installed(LIBRARY_NCCL, reason);
}

static status accept_result(const struct nccl *nccl, ncclResult_t result, const char *what,
                            orch_error *error)
{
    if (result == ncclSuccess || result == ncclInProgress)
        return STATUS_OK;
    return FAIL(error, STATUS_SYSTEM_FAILED,
                "NCCL failed while %s: %s (NCCL_DEBUG=WARN tells more)", what,
                nccl->ncclGetErrorString(result));
}

static status poll_ranks(const struct nccl *nccl, const char *what, bool *busy, orch_error *error)
{
    *busy = false;
    for (int rank = 0; rank < nccl->ranks; rank++) {
        ncclResult_t state = ncclSuccess;
        TRY(accept_result(nccl, nccl->ncclCommGetAsyncError(nccl->communicators[rank], &state),
                          what, error));
        TRY(accept_result(nccl, state, what, error));
        *busy |= state == ncclInProgress;
    }
    return STATUS_OK;
}

/* Ends a group whose calls gave `inside`, and waits until NCCL has done its part on the host. */
static status end_group(const struct link_route *route, status inside, const char *what,
                        orch_error *error)
{
    const struct nccl *nccl = route->state;
    const ncclResult_t ended = nccl->ncclGroupEnd();
    TRY(inside);
    TRY(accept_result(nccl, ended, what, error));

    struct deadline deadline = deadline_start(route->deadline);
    do {
        bool busy = false;
        TRY(poll_ranks(nccl, what, &busy, error));
        if (!busy)
            return STATUS_OK;
    } while (deadline_pause(&deadline));
    return FAIL(error, STATUS_SYSTEM_FAILED, "NCCL was still %s after %s", what,
                format_duration(route->deadline).text);
}

/* A rank belongs to the card whose context is current. */
static status start_ranks(const struct link_route *route, ncclUniqueId id, orch_error *error)
{
    struct nccl *nccl = route->state;
    for (int rank = 0; rank < nccl->ranks; rank++) {
        ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
        config.blocking = 0;
        TRY(cuda_enter(route->ends[rank].device, error));
        const ncclResult_t result = nccl->ncclCommInitRankConfig(&nccl->communicators[rank],
                                                                 nccl->ranks, id, rank, &config);
        TRY(accept_result(nccl, result, "starting", error));
    }
    return STATUS_OK;
}

static status nccl_connect(struct link_route *route, orch_error *error)
{
    struct nccl *nccl = calloc(1, sizeof *nccl);
    if (!nccl)
        return OUT_OF_MEMORY(error);
    route->state = nccl;
    nccl->ranks = cuda_same_card(route->ends[0].device, route->ends[1].device) ? 1 : 2;
    nccl_set_defaults();
    TRY(load(nccl, error));

    ncclUniqueId id;
    TRY(accept_result(nccl, nccl->ncclGetUniqueId(&id), "starting", error));
    TRY(accept_result(nccl, nccl->ncclGroupStart(), "starting", error));
    return end_group(route, start_ranks(route, id, error), "starting", error);
}

static status post_both_sides(const struct link_route *route, const struct parcel *parcel,
                              orch_error *error)
{
    const struct nccl *nccl = route->state;
    const int sender = nccl->ranks == 1 ? 0 : parcel->sender;
    const int receiver = nccl->ranks == 1 ? 0 : !parcel->sender;
    const struct route_end *to = &route->ends[!parcel->sender];
    const struct route_end *from = nccl->ranks == 1 ? to : &route->ends[parcel->sender];

    TRY(cuda_enter(from->device, error));
    ncclResult_t result =
        nccl->ncclSend(parcel->source, parcel->bytes, ncclUint8, receiver,
                       nccl->communicators[sender], cuda_stream_handle(from->stream));
    TRY(accept_result(nccl, result, "sending", error));
    TRY(cuda_enter(to->device, error));
    result = nccl->ncclRecv(parcel->destination, parcel->bytes, ncclUint8, sender,
                            nccl->communicators[receiver], cuda_stream_handle(to->stream));
    return accept_result(nccl, result, "sending", error);
}

static status launch_both_sides(struct link_route *route, const struct parcel *parcel,
                                orch_error *error)
{
    /* A receive is a kernel that spins until its data comes, so it is held back until then. */
    TRY(route_hand_over(route, parcel, error));
    const struct nccl *nccl = route->state;
    TRY(accept_result(nccl, nccl->ncclGroupStart(), "sending", error));
    return end_group(route, post_both_sides(route, parcel, error), "sending", error);
}

/* The turn also gives every card the work of all communicators in one order, without which they can
 * deadlock. */
static status nccl_send(struct link_route *route, const struct parcel *parcel, orch_error *error)
{
    cuda_take_turn();
    const status result = launch_both_sides(route, parcel, error);
    cuda_end_turn();
    return result;
}

static status nccl_check(struct link_route *route, orch_error *error)
{
    bool busy = false;
    return poll_ranks(route->state, "sending", &busy, error);
}

struct doomed_rank {
    __typeof__(ncclCommAbort) *abort;
    ncclComm_t communicator;
};

static void abort_rank(void *data)
{
    const struct doomed_rank *rank = data;
    if (rank->communicator)
        rank->abort(rank->communicator);
}

/* Aborting frees an idle communicator as well as destroying it would. It waits for the rank's card,
 * whose kernel may be waiting for the other rank, so both are aborted at once. */
static void nccl_disconnect(struct link_route *route)
{
    struct nccl *nccl = route->state;
    if (!nccl)
        return;
    struct doomed_rank ranks[] = {{nccl->ncclCommAbort, nccl->communicators[0]},
                                  {nccl->ncclCommAbort, nccl->communicators[1]}};
    call_both_with_deadline(abort_rank, &ranks[0], &ranks[1], sizeof ranks[0], route->deadline);
    free(nccl);
}

const struct transport_ops nccl_transport = {
    .is_installed = nccl_is_installed,
    .connect = nccl_connect,
    .send = nccl_send,
    .check = nccl_check,
    .disconnect = nccl_disconnect,
};
