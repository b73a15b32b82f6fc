#include "devices/device.h"

status device_upload(struct device *device, struct stream *stream, void *to, const void *from,
                     size_t bytes, struct error *error)
{
    TRY(device->ops->copy(device, stream, COPY_TO_DEVICE, to, from, bytes, error));
    return device->ops->wait_stream(device, stream, error);
}

status device_download(struct device *device, struct stream *stream, void *to, const void *from,
                       size_t bytes, struct error *error)
{
    TRY(device->ops->copy(device, stream, COPY_TO_HOST, to, from, bytes, error));
    return device->ops->wait_stream(device, stream, error);
}
