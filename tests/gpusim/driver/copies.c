/* The driver's copies and fills. Ranges are checked when one is queued, and again when it runs. */
#include <math.h>
#include <string.h>

#include "tests/gpusim/driver/graphs.h"
#include "tests/gpusim/driver/memory.h"

struct host_copy {
    const void *source; /* on the host; one of these two is NULL */
    void *target;
    uint64_t address;
    size_t bytes;
    bool pinned;
};

struct fill {
    uint64_t address;
    size_t bytes;
    uint8_t value;
};

static CUresult check_argument(const struct card *card, uint64_t address, size_t bytes)
{
    return check_range(card, address, bytes) == CUDA_SUCCESS ? CUDA_SUCCESS
                                                             : CUDA_ERROR_INVALID_VALUE;
}

static CUresult run_host_copy(struct card *card, const void *data, double *seconds)
{
    const struct host_copy *copy = data;
    const double bandwidth = card->profile.link_bandwidth * (copy->pinned ? 1 : 0.5);
    *seconds = LAUNCH_SECONDS + (double)copy->bytes / bandwidth;
    return copy->source ? write_device(card, copy->address, copy->source, copy->bytes)
                        : read_device(card, copy->target, copy->address, copy->bytes);
}

static CUresult queue_host_copy(struct host_copy copy, CUstream stream)
{
    IN_CONTEXT;
    REQUIRE(open_stream(card, &stream));
    if (copy.bytes == 0)
        return CUDA_SUCCESS;
    REQUIRE(check_argument(card, copy.address, copy.bytes));
    const void *host = copy.source ? copy.source : copy.target;
    if (!host || (uintptr_t)host >= PARAMETER_ADDRESS)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "%p is no host address", host);
    copy.pinned = is_pinned(host, copy.bytes);
    if (!copy.pinned && is_pinned(host, 1))
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "a copy overruns its pinned memory");

    /* With pageable memory CUDA may block or may not: this does the worst of both. */
    if (!copy.pinned) {
        REQUIRE(forbid_in_capture(stream, "a copy with pageable memory"));
        tally(card, COUNT_PAGEABLE_COPIES, 1);
        REQUIRE(finish_stream(stream, NULL));
    }
    submit_work(stream, (struct work){run_host_copy, &copy, sizeof copy, host,
                                      copy.source ? COUNT_BYTES_TO_DEVICE : COUNT_BYTES_TO_HOST,
                                      copy.bytes});
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    return queue_host_copy((struct host_copy){srcHost, NULL, dstDevice, ByteCount}, hStream);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    return queue_host_copy((struct host_copy){NULL, dstHost, srcDevice, ByteCount}, hStream);
}

CUresult run_transfer(struct card *card, const void *data, double *seconds)
{
    (void)card;
    const struct transfer *transfer = data;
    *seconds = transfer->seconds;
    if (transfer->zeros)
        return fill_device(transfer->to_card, transfer->to, 0, transfer->bytes);
    uint8_t *to = locate(transfer->to_card, transfer->to, transfer->bytes);
    const uint8_t *from = locate(transfer->from_card, transfer->from, transfer->bytes);
    if (!to || !from)
        return MISUSE(CUDA_ERROR_ILLEGAL_ADDRESS, "memory was freed before its copy ran");
    memmove(to, from, transfer->bytes);
    return CUDA_SUCCESS;
}

double link_seconds(const struct transfer *transfer, double efficiency)
{
    const double bandwidth = fmin(transfer->to_card->profile.link_bandwidth,
                                  transfer->from_card->profile.link_bandwidth);
    return (2 * LAUNCH_SECONDS + (double)transfer->bytes / bandwidth) / efficiency;
}

bool link_fault_strikes(const struct transfer *transfer, enum fault_kind kind)
{
    const bool at_sender = fault_strikes(transfer->from_card, kind, "");
    return fault_strikes(transfer->to_card, kind, "") || at_sender;
}

static CUresult queue_transfer(struct card *card, struct transfer transfer, CUstream stream)
{
    REQUIRE(open_stream(card, &stream));
    if (transfer.bytes == 0)
        return CUDA_SUCCESS;
    REQUIRE(check_argument(transfer.to_card, transfer.to, transfer.bytes));
    REQUIRE(check_argument(transfer.from_card, transfer.from, transfer.bytes));
    if (transfer.to < transfer.from + transfer.bytes &&
        transfer.from < transfer.to + transfer.bytes)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "a copy's two ranges overlap");

    if (transfer.to_card == transfer.from_card) {
        transfer.seconds =
            LAUNCH_SECONDS + 2 * (double)transfer.bytes / card->profile.memory_bandwidth;
    } else {
        REQUIRE(forbid_in_capture(stream, "a copy between cards"));
        tally(card, COUNT_BYTES_BETWEEN_CARDS, transfer.bytes);
        /* Without peer access the driver stages the copy through the host. */
        const bool direct = transfer.from_card->peer_enabled[transfer.to_card->slot] ||
                            transfer.to_card->peer_enabled[transfer.from_card->slot];
        transfer.seconds = link_seconds(&transfer, direct ? 1 : 0.8);
        transfer.zeros = link_fault_strikes(&transfer, FAULT_PEER_ZEROS);
        if (link_fault_strikes(&transfer, FAULT_PEER_HANG))
            enqueue_hang(stream);
    }
    submit_work(stream, (struct work){run_transfer, &transfer, sizeof transfer});
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream)
{
    IN_CONTEXT;
    return queue_transfer(card, (struct transfer){card, card, dstDevice, srcDevice, ByteCount},
                          hStream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                           CUcontext srcContext, size_t ByteCount, CUstream hStream)
{
    IN_CONTEXT;
    struct card *to = NULL, *from = NULL;
    REQUIRE(card_of_context(dstContext, &to));
    REQUIRE(card_of_context(srcContext, &from));
    REQUIRE(to->sticky);
    REQUIRE(from->sticky);
    return queue_transfer(card, (struct transfer){to, from, dstDevice, srcDevice, ByteCount},
                          hStream);
}

static CUresult run_fill(struct card *card, const void *data, double *seconds)
{
    const struct fill *fill = data;
    *seconds = LAUNCH_SECONDS + (double)fill->bytes / card->profile.memory_bandwidth;
    return fill_device(card, fill->address, fill->value, fill->bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    IN_CONTEXT;
    REQUIRE(open_stream(card, &hStream));
    if (N == 0)
        return CUDA_SUCCESS;
    REQUIRE(check_argument(card, dstDevice, N));
    const struct fill fill = {dstDevice, N, uc};
    submit_work(hStream, (struct work){run_fill, &fill, sizeof fill});
    return CUDA_SUCCESS;
}
