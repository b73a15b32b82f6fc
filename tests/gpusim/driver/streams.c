/* The driver's calls for streams and events. */
#include "tests/gpusim/driver/queue.h"

struct CUevent_st {
    struct handle handle;
    bool timed;
    struct mark *mark; /* of its latest recording */
};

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
    hStream->handle.kind = HANDLE_DESTROYED;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream)
{
    IN_CONTEXT;
    REQUIRE(find_stream(card, &hStream));
    return poll_stream(hStream, NULL);
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    IN_CONTEXT;
    REQUIRE(open_stream(card, &hStream));
    return finish_stream(hStream, NULL);
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    IN_CONTEXT;
    if (Flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    REQUIRE(open_stream(card, &hStream));
    REQUIRE(check_handle(hEvent, HANDLE_EVENT, NULL));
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
    hEvent->mark = create_mark();
    enqueue_mark(hStream, hEvent->mark);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent)
{
    LOCKED;
    REQUIRE(check_handle(hEvent, HANDLE_EVENT, NULL));
    return hEvent->mark ? poll_stream(hEvent->mark->stream, hEvent->mark) : CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    LOCKED;
    REQUIRE(check_handle(hEvent, HANDLE_EVENT, NULL));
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
