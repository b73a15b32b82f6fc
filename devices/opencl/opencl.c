/* An OpenCL device: opening, closing and losing it. */
#include <stdlib.h>
#include <string.h>

#include "devices/deadline.h"
#include "devices/fft/fft.h"
#include "devices/gemm/gemm.h"
#include "devices/opencl/state.h"
#include "devices/topology.h"

status opencl_lose(struct device *device, orch_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    orch_error *loss = &opencl_of(device)->loss;
    pthread_mutex_lock(&lock);
    if (!device_is_lost(device)) {
        *loss = *error;
        error_blame_device(loss, device->id, device->name, "is lost");
        atomic_store(&device->lost, true);
    }
    *error = *loss;
    pthread_mutex_unlock(&lock);
    return STATUS_DEVICE_LOST;
}

/* The standard does not say which errors leave a context usable, so none is taken to. */
status opencl_check(struct device *device, cl_int result, const char *what, orch_error *error)
{
    if (result == CL_SUCCESS)
        return STATUS_OK;
    error_set(error, "%s failed (OpenCL error %d)%s", what, result,
              result == CL_MEM_OBJECT_ALLOCATION_FAILURE ? ", for lack of memory" : "");
    return opencl_lose(device, error);
}

status opencl_enter(struct device *device, orch_error *error)
{
    if (device_is_lost(device))
        return opencl_lose(device, error);
    pthread_mutex_lock(&opencl_of(device)->lock);
    return STATUS_OK;
}

void opencl_leave(struct device *device)
{
    pthread_mutex_unlock(&opencl_of(device)->lock);
}

static void opencl_close(struct device *device)
{
    struct opencl_device *own = opencl_of(device);
    opencl_forget_kernels(device);
    if (!device_is_lost(device))
        opencl.clReleaseContext(own->context);
    pthread_mutex_destroy(&own->lock);
    free(own->allocations);
    free(own);
}

/* A driver on the CPU places its own threads. */
static status adopt_thread(struct device *device, orch_error *error)
{
    const char *bus_id = opencl_of(device)->card.description.bus_id;
    if (!*bus_id)
        return STATUS_OK;
    hwloc_topology_t topology = NULL;
    TRY(topology_load(NULL, TOPOLOGY_CARDS, &topology, error));
    hwloc_bitmap_t near_cpus = hwloc_bitmap_alloc();
    if (near_cpus) {
        topology_card_cpus(topology, bus_id, near_cpus);
        hwloc_set_cpubind(topology, near_cpus, HWLOC_CPUBIND_THREAD);
    }
    hwloc_bitmap_free(near_cpus);
    hwloc_topology_destroy(topology);
    return STATUS_OK;
}

static bool has_no_library(struct device *device, enum device_library library)
{
    (void)device, (void)library;
    return false;
}

static status refuse_transform(struct device *device, struct stream *stream,
                               const struct fft_shape *shape, void *workspace, struct fft **fft,
                               orch_error *error)
{
    (void)device, (void)stream, (void)shape, (void)workspace, (void)fft;
    return FAIL(error, STATUS_SYSTEM_FAILED, "an OpenCL device has no library of transforms");
}

static status refuse_products(struct device *device, struct stream *stream, struct gemm **gemm,
                              orch_error *error)
{
    (void)device, (void)stream;
    *gemm = NULL;
    return FAIL(error, STATUS_SYSTEM_FAILED, "an OpenCL device has no library of matrix products");
}

static void close_no_products(struct gemm *gemm)
{
    (void)gemm;
}

static const struct device_ops opencl_ops = {
    .close = opencl_close,
    .adopt_thread = adopt_thread,
    .allocate = opencl_allocate,
    .release = opencl_release,
    .allocate_pinned = opencl_allocate_pinned,
    .release_pinned = opencl_release_pinned,
    .create_stream = opencl_create_stream,
    .destroy_stream = opencl_destroy_stream,
    .copy = opencl_copy,
    .clear = opencl_clear,
    .find_kernel = opencl_find_kernel,
    .launch = opencl_launch,
    .create_event = opencl_create_event,
    .destroy_event = opencl_destroy_event,
    .record = opencl_record,
    .order_after = opencl_order_after,
    .wait_event = opencl_wait_event,
    .wait_stream = opencl_wait_stream,
    .event_has_passed = opencl_event_has_passed,
    .elapsed = opencl_elapsed,
    .has_library = has_no_library,
    .fft = &(const struct fft_ops){.open = refuse_transform},
    .gemm = &(const struct gemm_ops){.open = refuse_products, .close = close_no_products},
};

struct opencl_opening {
    int number;
    struct opencl_card card;
    cl_context context;
    status outcome;
    orch_error error;
};

/* One at a time: some drivers are not safe while they start. */
static void start(void *data)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    struct opencl_opening *opening = data;
    pthread_mutex_lock(&turn);
    opening->outcome =
        opencl_start(opening->number, &opening->card, &opening->context, &opening->error);
    pthread_mutex_unlock(&turn);
}

status opencl_open(int number, const struct device_options *options, struct device **device,
                   orch_error *error)
{
    struct opencl_opening opening = {.number = number};
    if (!call_with_deadline(start, &opening, sizeof opening,
                            deadline_for_starting(options->deadline)))
        return FAIL(error, STATUS_SYSTEM_FAILED, "opencl:%d: its driver hung as it started",
                    number);
    if (opening.outcome != STATUS_OK) {
        *error = opening.error;
        return opening.outcome;
    }
    struct opencl_device *own = malloc(sizeof *own);
    if (!own) {
        opencl.clReleaseContext(opening.context);
        return OUT_OF_MEMORY(error);
    }
    const struct device_description *description = &opening.card.description;
    *own = (struct opencl_device){.base = {.ops = &opencl_ops,
                                           .capabilities = description->capabilities,
                                           .deadline = options->deadline,
                                           .memory_free_bytes = description->memory_bytes},
                                  .card = opening.card,
                                  .number = number,
                                  .context = opening.context,
                                  .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    memcpy(own->base.id, description->id, sizeof own->base.id);
    memcpy(own->base.name, description->name, sizeof own->base.name);
    *device = &own->base;
    return STATUS_OK;
}
