/* The Driver API, as a table of the calls that this program makes. */
#ifndef DEVICES_CUDA_DRIVER_H
#define DEVICES_CUDA_DRIVER_H

#include <stdbool.h>

#include <cuda.h>
#include <cudaTypedefs.h>

#include "support/status.h"

/* Member, exported name, type. Names are spelled out because cuda.h's macros pick entry points that
 * older drivers lack, and the types are NVIDIA's own for exactly these entry points. */
// clang-format off
#define DRIVER_CALLS(X)                                                                            \
    X(init,              "cuInit",                       PFN_cuInit_v2000)                         \
    X(version,           "cuDriverGetVersion",           PFN_cuDriverGetVersion_v2020)             \
    X(error_string,      "cuGetErrorString",             PFN_cuGetErrorString_v6000)               \
    X(card_count,        "cuDeviceGetCount",             PFN_cuDeviceGetCount_v2000)               \
    X(card,              "cuDeviceGet",                  PFN_cuDeviceGet_v2000)                    \
    X(card_name,         "cuDeviceGetName",              PFN_cuDeviceGetName_v2000)                \
    X(card_bus_id,       "cuDeviceGetPCIBusId",          PFN_cuDeviceGetPCIBusId_v4010)            \
    X(card_memory,       "cuDeviceTotalMem_v2",          PFN_cuDeviceTotalMem_v3020)               \
    X(card_attribute,    "cuDeviceGetAttribute",         PFN_cuDeviceGetAttribute_v2000)           \
    X(can_access_peer,   "cuDeviceCanAccessPeer",        PFN_cuDeviceCanAccessPeer_v4000)          \
    X(retain_context,    "cuDevicePrimaryCtxRetain",     PFN_cuDevicePrimaryCtxRetain_v7000)       \
    X(release_context,   "cuDevicePrimaryCtxRelease_v2", PFN_cuDevicePrimaryCtxRelease_v11000)     \
    X(set_context,       "cuCtxSetCurrent",              PFN_cuCtxSetCurrent_v4000)                \
    X(enable_peer,       "cuCtxEnablePeerAccess",        PFN_cuCtxEnablePeerAccess_v4000)          \
    X(priority_range,    "cuCtxGetStreamPriorityRange",  PFN_cuCtxGetStreamPriorityRange_v5050)    \
    X(memory_info,       "cuMemGetInfo_v2",              PFN_cuMemGetInfo_v3020)                   \
    X(allocate,          "cuMemAlloc_v2",                PFN_cuMemAlloc_v3020)                     \
    X(release,           "cuMemFree_v2",                 PFN_cuMemFree_v3020)                      \
    X(allocate_pinned,   "cuMemHostAlloc",               PFN_cuMemHostAlloc_v2020)                 \
    X(release_pinned,    "cuMemFreeHost",                PFN_cuMemFreeHost_v2000)                  \
    X(ask_pointer,       "cuPointerGetAttributes",       PFN_cuPointerGetAttributes_v7000)         \
    X(copy_to_device,    "cuMemcpyHtoDAsync_v2",         PFN_cuMemcpyHtoDAsync_v3020)              \
    X(copy_to_host,      "cuMemcpyDtoHAsync_v2",         PFN_cuMemcpyDtoHAsync_v3020)              \
    X(copy_on_device,    "cuMemcpyDtoDAsync_v2",         PFN_cuMemcpyDtoDAsync_v3020)              \
    X(copy_to_peer,      "cuMemcpyPeerAsync",            PFN_cuMemcpyPeerAsync_v4000)              \
    X(set_bytes,         "cuMemsetD8Async",              PFN_cuMemsetD8Async_v3020)                \
    X(create_stream,     "cuStreamCreateWithPriority",   PFN_cuStreamCreateWithPriority_v5050)     \
    X(destroy_stream,    "cuStreamDestroy_v2",           PFN_cuStreamDestroy_v4000)                \
    X(query_stream,      "cuStreamQuery",                PFN_cuStreamQuery_v2000)                  \
    X(order_after,       "cuStreamWaitEvent",            PFN_cuStreamWaitEvent_v3020)              \
    X(create_event,      "cuEventCreate",                PFN_cuEventCreate_v2000)                  \
    X(destroy_event,     "cuEventDestroy_v2",            PFN_cuEventDestroy_v4000)                 \
    X(record,            "cuEventRecord",                PFN_cuEventRecord_v2000)                  \
    X(query_event,       "cuEventQuery",                 PFN_cuEventQuery_v2000)                   \
    X(elapsed,           "cuEventElapsedTime",           PFN_cuEventElapsedTime_v2000)             \
    X(load_module,       "cuModuleLoadData",             PFN_cuModuleLoadData_v2000)               \
    X(find_function,     "cuModuleGetFunction",          PFN_cuModuleGetFunction_v2000)            \
    X(launch,            "cuLaunchKernel",               PFN_cuLaunchKernel_v4000)

/* A driver may lack these. Their members are then all NULL. */
#define GRAPH_CALLS(X)                                                                             \
    X(begin_capture,     "cuStreamBeginCapture_v2",      PFN_cuStreamBeginCapture_v10010)          \
    X(end_capture,       "cuStreamEndCapture",           PFN_cuStreamEndCapture_v10000)            \
    X(instantiate,       "cuGraphInstantiateWithFlags",  PFN_cuGraphInstantiateWithFlags_v11040)   \
    X(launch_graph,      "cuGraphLaunch",                PFN_cuGraphLaunch_v10000)                 \
    X(destroy_graph,     "cuGraphDestroy",               PFN_cuGraphDestroy_v10000)                \
    X(destroy_instance,  "cuGraphExecDestroy",           PFN_cuGraphExecDestroy_v10000)
// clang-format on

struct driver {
#define DRIVER_MEMBER(member, name, type) type member;
    DRIVER_CALLS(DRIVER_MEMBER)
    GRAPH_CALLS(DRIVER_MEMBER)
#undef DRIVER_MEMBER
};

/* Only fills the table; `init` is the caller's to call. */
status driver_load(struct driver *driver, orch_error *error);

/* Sets the message to "`what` failed: ...", with the remedy where one is known. */
void driver_explain(const struct driver *driver, CUresult result, const char *what,
                    orch_error *error);

/* Whether the process can no longer use the card, and perhaps no other. */
bool driver_error_is_sticky(CUresult result);

#endif
