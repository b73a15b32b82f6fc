/* A layer for the OpenCL loader that makes a real driver a worse one. OPENCL_QUIRKS has any of:
 *
 *     card      it says that it is NVIDIA's card at bus 10
 *     no-fp64   no-svm   small (4 MiB in one allocation)   flush (subnormals)
 *     crash     hang: in compiling a solver's step
 *     cached    it crashes in compiling anything
 *     broken    it crashes as it lists its devices */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SMALL_BYTES = 4 << 20, PCI_BUS_INFO = 0x410F };

static const cl_icd_dispatch *driver;

static bool has(const char *quirk)
{
    const char *quirks = getenv("OPENCL_QUIRKS");
    return quirks && strstr(quirks, quirk);
}

static cl_int device_info(cl_device_id device, cl_device_info question, size_t size, void *answer,
                          size_t *given)
{
    const struct {
        const char *quirk;
        cl_device_info question;
        cl_ulong answer[2];
    } lies[] = {{"card", CL_DEVICE_TYPE, {CL_DEVICE_TYPE_GPU}},
                {"card", CL_DEVICE_VENDOR_ID, {0x10de}},
                {"card", PCI_BUS_INFO, {(cl_ulong)10 << 32}},
                {"no-fp64", CL_DEVICE_DOUBLE_FP_CONFIG},
                {"no-svm", CL_DEVICE_SVM_CAPABILITIES},
                {"small", CL_DEVICE_MAX_MEM_ALLOC_SIZE, {SMALL_BYTES}}};
    if (has("broken"))
        abort();
    for (size_t index = 0; index < sizeof lies / sizeof *lies; index++)
        if (has(lies[index].quirk) && question == lies[index].question &&
            size <= sizeof lies->answer) {
            memcpy(answer, lies[index].answer, size);
            return CL_SUCCESS;
        }
    return driver->clGetDeviceInfo(device, question, size, answer, given);
}

static void *allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    return has("small") && size > SMALL_BYTES ? NULL
                                              : driver->clSVMAlloc(context, flags, size, alignment);
}

static cl_program take_source(cl_context context, cl_uint count, const char **texts,
                              const size_t *lengths, cl_int *result)
{
    const bool is_a_step = strstr(*texts, "__kernel void step_");
    if (has("cached") || (has("crash") && is_a_step))
        abort();
    while (has("hang") && is_a_step)
        pause();
    return driver->clCreateProgramWithSource(context, count, texts, lengths, result);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *context)
{
    char all[256];
    snprintf(all, sizeof all, "%s%s", options, has("flush") ? " -cl-denorms-are-zero" : "");
    return driver->clBuildProgram(program, count, devices, all, notify, context);
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) cl_int clGetLayerInfo(cl_layer_info question, size_t size,
                                                             void *answer, size_t *given)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (question != CL_LAYER_API_VERSION || (answer && size < sizeof version))
        return CL_INVALID_VALUE;
    if (answer)
        memcpy(answer, &version, sizeof version);
    if (given)
        *given = sizeof version;
    return CL_SUCCESS;
}

__attribute__((visibility("default"))) cl_int clInitLayer(cl_uint entries,
                                                          const cl_icd_dispatch *below,
                                                          cl_uint *own_entries,
                                                          const cl_icd_dispatch **own)
{
    static const cl_icd_dispatch quirky = {.clGetDeviceInfo = device_info,
                                           .clSVMAlloc = allocate,
                                           .clCreateProgramWithSource = take_source,
                                           .clBuildProgram = build};
    (void)entries;
    driver = below;
    *own = &quirky;
    *own_entries = sizeof quirky / sizeof(void *);
    return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
