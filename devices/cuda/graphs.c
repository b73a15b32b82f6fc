/* A card's graphs, made by capturing a stream. */
#include "devices/cuda/state.h"

#include <stdlib.h>

struct cuda_graph {
    CUgraphExec handle;
    int operations;
};

/* A refusal costs only the graph. A sticky error costs the card. */
static status tolerate(struct device *device, CUresult result, orch_error *error)
{
    return driver_error_is_sticky(result) ? cuda_check(device, result, "recording a graph", error)
                                          : STATUS_OK;
}

/* In the thread-local mode, what other threads ask of the driver meanwhile does not spoil it. */
static status capture(struct device *device, CUstream stream, graph_function *queue, void *context,
                      CUgraphExec *instance, orch_error *error)
{
    const struct driver *driver = driver_of(device);
    CUresult result = driver->begin_capture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    if (result != CUDA_SUCCESS)
        return tolerate(device, result, error);
    const status queued = queue(context, error);
    TRY(cuda_enter(device, error));

    CUgraph graph = NULL;
    result = driver->end_capture(stream, &graph);
    if (result != CUDA_SUCCESS || !graph)
        return tolerate(device, result, error);
    if (queued == STATUS_OK) {
        cuda_take_turn();
        result = driver->instantiate(instance, graph, 0);
        cuda_end_turn();
    }
    if (result != CUDA_SUCCESS)
        *instance = NULL;
    driver->destroy_graph(graph);
    return tolerate(device, result, error);
}

status cuda_record_graph(struct device *device, struct stream *stream, graph_function *queue,
                         void *context, struct graph **graph, orch_error *error)
{
    TRY(cuda_withdraw_stream(device, stream, error));
    CUgraphExec instance = NULL;
    const status result =
        capture(device, cuda_stream_handle(stream), queue, context, &instance, error);
    const int operations = cuda_restore_stream(device, stream);
    if (!instance)
        return result;

    struct cuda_graph *own = malloc(sizeof *own);
    if (!own) {
        driver_of(device)->destroy_instance(instance);
        return OUT_OF_MEMORY(error);
    }
    *own = (struct cuda_graph){instance, operations};
    *graph = (struct graph *)own;
    return STATUS_OK;
}

status cuda_replay_graph(struct device *device, struct stream *stream, struct graph *graph,
                         orch_error *error)
{
    const struct cuda_graph *own = (const struct cuda_graph *)graph;
    TRY(cuda_enter(device, error));
    const CUresult result =
        driver_of(device)->launch_graph(own->handle, cuda_stream_handle(stream));
    TRY(cuda_check(device, result, "replaying a graph", error));
    return cuda_note_operations(device, stream, own->operations, error);
}

void cuda_destroy_graph(struct device *device, struct graph *graph)
{
    cuda_take_turn();
    if (cuda_try_enter(device))
        driver_of(device)->destroy_instance(((struct cuda_graph *)graph)->handle);
    cuda_end_turn();
    free(graph);
}
