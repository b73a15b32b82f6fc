/* Graphs made by capturing one stream, and so each a plain list of work. */
#include "tests/gpusim/driver/graphs.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpusim/driver/counts.h"

struct node {
    struct node *next;
    struct work work;
    max_align_t data[];
};

/* A graph and its executable copies share their nodes. */
struct nodes {
    int references;
    struct node *first, *last;
};

struct capture {
    CUstream stream;
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool spoilt;
    struct nodes *nodes;
    struct capture *older;
};

struct CUgraph_st {
    struct handle handle;
    struct nodes *nodes;
};

struct CUgraphExec_st {
    struct handle handle;
    struct nodes *nodes;
    struct mark *end; /* of its latest launch, which the next one follows */
};

static struct capture *captures;

static void drop_nodes(struct nodes *nodes)
{
    if (--nodes->references > 0)
        return;
    while (nodes->first) {
        struct node *node = nodes->first;
        nodes->first = node->next;
        free(node);
    }
    free(nodes);
}

void capture_work(CUstream stream, const struct work *work)
{
    struct nodes *nodes = stream->capture->nodes;
    struct node *node = zeroed(sizeof *node + work->bytes);
    node->work = *work;
    node->work.data = memcpy(node->data, work->data, work->bytes);
    *(nodes->first ? &nodes->last->next : &nodes->first) = node;
    nodes->last = node;
}

CUresult spoil_capture(CUstream stream, CUresult code, const char *deed)
{
    if (stream->capture)
        stream->capture->spoilt = true;
    return MISUSE(code, "a stream capture forbids %s", deed);
}

CUresult forbid_in_capture(CUstream stream, const char *deed)
{
    return stream->capture ? spoil_capture(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, deed)
                           : CUDA_SUCCESS;
}

CUresult forbid_in_any_capture(const struct card *card, const char *deed)
{
    for (const struct capture *capture = captures; capture; capture = capture->older)
        if (capture->stream->handle.card == card)
            return forbid_in_capture(capture->stream, deed);
    return CUDA_SUCCESS;
}

static bool binds_this_thread(const struct capture *capture)
{
    return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
           pthread_equal(capture->thread, pthread_self());
}

CUresult forbid_unsafe_call(const char *deed)
{
    for (const struct capture *capture = captures; capture; capture = capture->older)
        if (capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL || binds_this_thread(capture))
            return forbid_in_capture(capture->stream, deed);
    return CUDA_SUCCESS;
}

CUresult check_capture(CUstream stream)
{
    if (stream->capture && stream->capture->spoilt)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    for (const struct capture *capture = captures; capture; capture = capture->older)
        if (capture->stream->blocking && capture->stream->handle.card->default_stream == stream)
            return spoil_capture(capture->stream, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                                 "using the default stream beside a blocking one");
    return CUDA_SUCCESS;
}

static void end_capture(struct capture **link)
{
    struct capture *capture = *link;
    *link = capture->older;
    capture->stream->capture = NULL;
    drop_nodes(capture->nodes);
    free(capture);
}

void forget_captures(const struct card *card)
{
    for (struct capture **link = &captures; *link;)
        if ((*link)->stream->handle.card == card)
            end_capture(link);
        else
            link = &(*link)->older;
}

static CUresult begin_capture(CUstream stream, CUstreamCaptureMode mode)
{
    IN_CONTEXT;
    if (!stream)
        return MISUSE(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the default stream is captured");
    REQUIRE(find_stream(card, &stream));
    if ((unsigned)mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    if (stream->capture)
        return MISUSE(CUDA_ERROR_ILLEGAL_STATE, "the stream is already being captured");
    if (fault_strikes(card, FAULT_CAPTURE_REFUSED, ""))
        return CUDA_ERROR_NOT_SUPPORTED;
    struct capture *capture = zeroed(sizeof *capture);
    *capture = (struct capture){stream, mode, pthread_self(), .older = captures};
    capture->nodes = zeroed(sizeof *capture->nodes);
    capture->nodes->references = 1;
    captures = stream->capture = capture;
    return CUDA_SUCCESS;
}

static CUresult finish_capture(CUstream stream, CUgraph *graph)
{
    IN_CONTEXT;
    REQUIRE(find_stream(card, &stream));
    *graph = NULL;
    struct capture **link = &captures;
    while (*link && (*link)->stream != stream)
        link = &(*link)->older;
    const struct capture *capture = *link;
    if (!capture)
        return MISUSE(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && !binds_this_thread(capture))
        return spoil_capture(stream, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
                             "another thread to end it");
    if (!capture->spoilt) {
        *graph = create_handle(HANDLE_GRAPH, card, sizeof(struct CUgraph_st));
        (*graph)->nodes = capture->nodes;
        capture->nodes->references++;
    }
    end_capture(link);
    return *graph ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

static CUresult is_capturing(CUstream stream, CUstreamCaptureStatus *status)
{
    IN_CONTEXT;
    REQUIRE(find_stream(card, &stream));
    if (!stream->capture)
        *status = CU_STREAM_CAPTURE_STATUS_NONE;
    else
        *status = stream->capture->spoilt ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                          : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

static CUresult instantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags)
{
    IN_CONTEXT;
    REQUIRE(check_handle(graph, HANDLE_GRAPH, card));
    if (flags != 0)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "a graph's flags are not simulated");
    if (fault_strikes(card, FAULT_INSTANTIATE_REFUSED, ""))
        return CUDA_ERROR_OUT_OF_MEMORY;
    *executable = create_handle(HANDLE_EXECUTABLE, card, sizeof(struct CUgraphExec_st));
    (*executable)->nodes = graph->nodes;
    graph->nodes->references++;
    return CUDA_SUCCESS;
}

static CUresult launch_graph(CUgraphExec executable, CUstream stream)
{
    IN_CONTEXT;
    REQUIRE(open_stream(card, &stream));
    REQUIRE(check_handle(executable, HANDLE_EXECUTABLE, card));
    REQUIRE(forbid_in_capture(stream, "launching a graph"));
    for (const struct node *node = executable->nodes->first; node; node = node->next)
        if (node->work.owner && node->work.owner->kind == HANDLE_DESTROYED)
            return MISUSE(CUDA_ERROR_INVALID_HANDLE, "a graph outlived its module, plan or handle");

    tally(card, COUNT_GRAPH_LAUNCHES, 1);
    if (executable->end && executable->end->stream != stream)
        enqueue_wait(stream, executable->end);
    for (const struct node *node = executable->nodes->first; node; node = node->next) {
        tally(card, COUNT_GRAPH_NODES, node->work.name != NULL);
        submit_work(stream, node->work);
    }
    drop_mark(executable->end);
    executable->end = create_mark();
    enqueue_mark(stream, executable->end);
    return CUDA_SUCCESS;
}

static CUresult destroy_graph(CUgraph graph)
{
    LOCKED;
    REQUIRE(check_handle(graph, HANDLE_GRAPH, NULL));
    graph->handle.kind = HANDLE_DESTROYED;
    drop_nodes(graph->nodes);
    return CUDA_SUCCESS;
}

static CUresult destroy_executable(CUgraphExec executable)
{
    LOCKED;
    REQUIRE(check_handle(executable, HANDLE_EXECUTABLE, NULL));
    executable->handle.kind = HANDLE_DESTROYED;
    drop_nodes(executable->nodes);
    drop_mark(executable->end);
    return CUDA_SUCCESS;
}

#define UNSANITISED __attribute__((no_sanitize("address", "thread", "undefined")))

/* The loader may ask this before a sanitiser has started, and always before cuInit. */
UNSANITISED static bool graphs_are_missing(void)
{
    const char *faults = getenv("GPUSIM_FAULTS");
    return faults && strstr(faults, ":graphs-missing");
}

/* An indirect function, for which dlsym gives whatever its resolver returns. */
#define EXPORT_UNLESS_MISSING(name, function)                                                      \
    typedef __typeof__(&(name)) function##_pointer;                                                \
    UNSANITISED __attribute__((used)) static function##_pointer resolve_##function(void)           \
    {                                                                                              \
        return graphs_are_missing() ? NULL : (function);                                           \
    }                                                                                              \
    extern __typeof__(name)(name) __attribute__((ifunc("resolve_" #function)))

EXPORT_UNLESS_MISSING(cuStreamBeginCapture, begin_capture);
EXPORT_UNLESS_MISSING(cuStreamEndCapture, finish_capture);
EXPORT_UNLESS_MISSING(cuStreamIsCapturing, is_capturing);
EXPORT_UNLESS_MISSING(cuGraphInstantiateWithFlags, instantiate);
EXPORT_UNLESS_MISSING(cuGraphLaunch, launch_graph);
EXPORT_UNLESS_MISSING(cuGraphDestroy, destroy_graph);
EXPORT_UNLESS_MISSING(cuGraphExecDestroy, destroy_executable);
