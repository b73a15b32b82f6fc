/* The OpenCL loader, which is opened at run time and leads to every installed driver. */
#ifndef DEVICES_OPENCL_LOADER_H
#define DEVICES_OPENCL_LOADER_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "support/status.h"

#define OPENCL_LOADER_FILE "libOpenCL.so.1"

// clang-format off
#define OPENCL_CALLS(X)                                                                            \
    X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo)                  \
    X(clCreateContext) X(clReleaseContext) X(clSVMAlloc) X(clSVMFree)                              \
    X(clCreateCommandQueueWithProperties) X(clReleaseCommandQueue) X(clFlush)                      \
    X(clEnqueueSVMMemcpy) X(clEnqueueSVMMemFill) X(clEnqueueSVMMap) X(clEnqueueSVMUnmap)           \
    X(clEnqueueMarkerWithWaitList) X(clEnqueueNDRangeKernel) X(clSetEventCallback)                 \
    X(clGetEventInfo) X(clGetEventProfilingInfo) X(clReleaseEvent)                                 \
    X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clBuildProgram)                    \
    X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clReleaseProgram)                               \
    X(clCreateKernel) X(clGetKernelWorkGroupInfo) X(clSetKernelArg) X(clSetKernelExecInfo)         \
    X(clReleaseKernel)
#define OPENCL_MEMBER(name) __typeof__(name) *(name);
// clang-format on

struct opencl_calls {
    OPENCL_CALLS(OPENCL_MEMBER)
};

/* Filled, for good, by the first opencl_load that succeeds. */
extern struct opencl_calls opencl;
status opencl_load(orch_error *error);

#endif
