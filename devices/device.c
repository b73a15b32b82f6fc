#include "devices/device.h"

status device_upload(struct device *device, struct stream *stream, void *to, const void *from,
                     size_t bytes, orch_error *error)
{
    TRY(device->ops->copy(device, stream, COPY_TO_DEVICE, to, from, bytes, error));
    return device->ops->wait_stream(device, stream, error);
}

status device_download(struct device *device, struct stream *stream, void *to, const void *from,
                       size_t bytes, orch_error *error)
{
    TRY(device->ops->copy(device, stream, COPY_TO_HOST, to, from, bytes, error));
    return device->ops->wait_stream(device, stream, error);
}

status device_record_graph(struct device *device, struct stream *stream, graph_function *queue,
                           void *context, struct graph **graph, orch_error *error)
{
    *graph = NULL;
    if (!device->capabilities.graphs)
        return STATUS_OK;
    return device->ops->record_graph(device, stream, queue, context, graph, error);
}

status device_replay_graph(struct device *device, struct stream *stream, struct graph *graph,
                           orch_error *error)
{
    return device->ops->replay_graph(device, stream, graph, error);
}

void device_destroy_graph(struct device *device, struct graph *graph)
{
    if (graph)
        device->ops->destroy_graph(device, graph);
}
