/* The driver's calls for streams and events. */
#include "tests/gpusim/driver/graphs.h"

struct CUevent_st {
    struct handle handle;
    bool timed;
    struct mark *mark;    /* of its latest recording */
    CUstream captured_in; /* if that was in a capture, which makes no mark */
};

static CUresult check_event_for_host(CUevent event)
{
    REQUIRE(check_handle(event, HANDLE_EVENT, NULL));
    if (event->captured_in)
        return spoil_capture(event->captured_in, CUDA_ERROR_CAPTURED_EVENT,
                             "asking about an event that was recorded in it");
    return forbid_unsafe_call("asking about an event");
}

static CUresult check_stream_for_host(CUstream stream)
{
    REQUIRE(forbid_in_capture(stream, "asking about its stream"));
    return forbid_unsafe_call("asking about a stream");
}

static CUresult check_captured_order(CUstream stream, CUevent event)
{
    if (event->captured_in && (event->captured_in != stream || !stream->capture))
        return spoil_capture(event->captured_in, CUDA_ERROR_CAPTURED_EVENT,
                             "waiting elsewhere for its event, since forks are not simulated");
    if (stream->capture && event->mark)
        return spoil_capture(stream, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                             "waiting for an event from outside it");
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    IN_CONTEXT;
    if (leastPriority)
        *leastPriority = 0;
    if (greatestPriority)
        *greatestPriority = -5;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    IN_CONTEXT;
    if (Flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    *phStream = create_stream(card, Flags != CU_STREAM_NON_BLOCKING);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *phStream, unsigned flags, int priority)
{
    (void)priority;
    return cuStreamCreate(phStream, flags);
}

CUresult cuStreamDestroy(CUstream hStream)
{
    IN_CONTEXT;
    REQUIRE(check_handle(hStream, HANDLE_STREAM, card));
    REQUIRE(forbid_in_capture(hStream, "destroying its stream"));
    hStream->handle.kind = HANDLE_DESTROYED;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream)
{
    IN_CONTEXT;
    REQUIRE(find_stream(card, &hStream));
    REQUIRE(check_stream_for_host(hStream));
    return poll_stream(hStream, NULL);
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    IN_CONTEXT;
    REQUIRE(open_stream(card, &hStream));
    REQUIRE(check_stream_for_host(hStream));
    return finish_stream(hStream, NULL);
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    IN_CONTEXT;
    if (Flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    REQUIRE(open_stream(card, &hStream));
    REQUIRE(check_handle(hEvent, HANDLE_EVENT, NULL));
    REQUIRE(check_captured_order(hStream, hEvent));
    if (hEvent->mark)
        enqueue_wait(hStream, hEvent->mark);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    IN_CONTEXT;
    if (Flags & ~(unsigned)(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING))
        return CUDA_ERROR_INVALID_VALUE;
    *phEvent = create_handle(HANDLE_EVENT, card, sizeof(struct CUevent_st));
    (*phEvent)->timed = !(Flags & CU_EVENT_DISABLE_TIMING);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    LOCKED;
    REQUIRE(check_handle(hEvent, HANDLE_EVENT, NULL));
    hEvent->handle.kind = HANDLE_DESTROYED;
    drop_mark(hEvent->mark);
    hEvent->mark = NULL;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    IN_CONTEXT;
    REQUIRE(open_stream(card, &hStream));
    REQUIRE(check_handle(hEvent, HANDLE_EVENT, card));
    drop_mark(hEvent->mark);
    hEvent->captured_in = hStream->capture ? hStream : NULL;
    hEvent->mark = hStream->capture ? NULL : create_mark();
    if (hEvent->mark)
        enqueue_mark(hStream, hEvent->mark);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent)
{
    LOCKED;
    REQUIRE(check_event_for_host(hEvent));
    return hEvent->mark ? poll_stream(hEvent->mark->stream, hEvent->mark) : CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    LOCKED;
    REQUIRE(check_event_for_host(hEvent));
    return hEvent->mark ? finish_stream(hEvent->mark->stream, hEvent->mark) : CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    LOCKED;
    REQUIRE(check_handle(hStart, HANDLE_EVENT, NULL));
    REQUIRE(check_handle(hEnd, HANDLE_EVENT, hStart->handle.card));
    if (!hStart->timed || !hEnd->timed || !hStart->mark || !hEnd->mark)
        return MISUSE(CUDA_ERROR_INVALID_HANDLE, "an event is not timed, or was never recorded");
    if (!hStart->mark->reached || !hEnd->mark->reached)
        return CUDA_ERROR_NOT_READY;
    *pMilliseconds = (float)(1e3 * (hEnd->mark->reached_at - hStart->mark->reached_at));
    return CUDA_SUCCESS;
}

/* CUDA 13's header renames this call. Its first name is the one that every driver has. */
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
__typeof__(cuEventElapsedTime_v2) cuEventElapsedTime
    __attribute__((alias("cuEventElapsedTime_v2")));
#endif
