/* An OpenCL device's kernels and launches. A kernel is compiled when it is first launched: a solver
 * asks for many that a case never uses. */
#include <stdlib.h>
#include <string.h>

#include "devices/blocks.h"
#include "devices/failures.h"
#include "devices/opencl/compiler.h"
#include "devices/opencl/state.h"

enum { MOST_WORDS = 512 };

struct opencl_kernel {
    const char *text;
    char entry[128];
    const struct cpu_kernel *on_host; /* stands in for it on a device without FP64 */
    cl_program program;
    cl_kernel handle; /* NULL until it is compiled */
    size_t most_threads;
    uint64_t generation; /* of the allocations that it has been told of */
    struct opencl_kernel *next;
};

/* Sums and conversions are in f64 whatever a run's tier, and have no other form. */
static const struct cpu_kernel *host_form(const struct module *module, const char *name)
{
    if (module->tiers[TIER_F64_PRECISE].opencl || module->tiers[TIER_F32].opencl)
        return NULL;
    const struct cpu_kernel *kernel = module->tiers[TIER_F64].cpu[CPU_SCALAR];
    while (kernel->name && strcmp(kernel->name, name) != 0)
        kernel++;
    return kernel->name ? kernel : NULL;
}

static status find(struct opencl_device *own, const struct module *module, orch_tier tier,
                   const char *name, const struct kernel **kernel, orch_error *error)
{
    struct opencl_kernel wanted = {.text = module->tiers[tier].opencl, .next = own->kernels};
    char heading[sizeof wanted.entry + 32];
    snprintf(wanted.entry, sizeof wanted.entry, "%s_entry", name);
    for (const struct opencl_kernel *known = own->kernels; known; known = known->next)
        if (known->text == wanted.text && strcmp(known->entry, wanted.entry) == 0) {
            *kernel = (const struct kernel *)known;
            return STATUS_OK;
        }
    snprintf(heading, sizeof heading, "UNCHOSEN void %s(", wanted.entry);
    if (!wanted.text || !strstr(wanted.text, heading))
        return device_lacks_kernel(&own->base, module, tier, name, error);
    if (!own->card.has_doubles && tier_traits(tier).storage == STORAGE_DOUBLE &&
        !(wanted.on_host = host_form(module, name)))
        return FAIL(error, STATUS_SYSTEM_FAILED, "it has no FP64 arithmetic; df64 needs none");
    struct opencl_kernel *kept = malloc(sizeof *kept);
    if (!kept)
        return OUT_OF_MEMORY(error);
    *kept = wanted;
    own->kernels = kept;
    *kernel = (const struct kernel *)kept;
    return STATUS_OK;
}

status opencl_find_kernel(struct device *device, const struct module *module, orch_tier tier,
                          const char *name, const struct kernel **kernel, orch_error *error)
{
    TRY(opencl_enter(device, error));
    const status result = find(opencl_of(device), module, tier, name, kernel, error);
    opencl_leave(device);
    return result;
}

void opencl_forget_kernels(struct device *device)
{
    for (struct opencl_kernel *kernel = opencl_of(device)->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        if (kernel->handle && !device_is_lost(device)) {
            opencl.clReleaseKernel(kernel->handle);
            opencl.clReleaseProgram(kernel->program);
        }
        free(kernel);
    }
}

static status prepare(struct device *device, struct opencl_kernel *kernel, orch_error *error)
{
    if (kernel->handle)
        return STATUS_OK;
    TRY(opencl_make_program(device, kernel->text, kernel->entry, &kernel->program, error));
    cl_int result = CL_SUCCESS;
    kernel->handle = opencl.clCreateKernel(kernel->program, kernel->entry, &result);
    if (result == CL_SUCCESS)
        result = opencl.clGetKernelWorkGroupInfo(kernel->handle, opencl_of(device)->card.handle,
                                                 CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t),
                                                 &kernel->most_threads, NULL);
    return opencl_check(device, result, "loading a kernel", error);
}

/* The driver cannot see the pointers among the words, and must keep their memory in place. */
static cl_int name_allocations(const struct opencl_device *own, struct opencl_kernel *kernel)
{
    if (kernel->generation == own->generation || own->allocation_count == 0)
        return CL_SUCCESS;
    void **bases = calloc((size_t)own->allocation_count, sizeof *bases);
    if (!bases)
        return CL_OUT_OF_HOST_MEMORY;
    for (int index = 0; index < own->allocation_count; index++)
        bases[index] = own->allocations[index].base;
    const cl_int result =
        opencl.clSetKernelExecInfo(kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                   (size_t)own->allocation_count * sizeof *bases, bases);
    free(bases);
    kernel->generation = own->generation;
    return result;
}

struct argument_words {
    uint64_t words[MOST_WORDS];
    size_t count;
};

static cl_int queue(const struct opencl_device *own, struct stream *stream,
                    struct opencl_kernel *kernel, const struct argument_words *arguments,
                    struct extent extent)
{
    const struct extent block = block_shape(extent);
    const int ends[3] = {extent.x, extent.y, extent.z};
    const size_t group[3] = {(size_t)block.x, (size_t)block.y, (size_t)block.z};
    size_t items[3];
    cl_int result = opencl.clSetKernelArg(kernel->handle, 0, arguments->count * sizeof(uint64_t),
                                          arguments->words);
    for (int axis = 0; axis < 3 && result == CL_SUCCESS; axis++) {
        items[axis] = (size_t)blocks_over(ends[axis], (int)group[axis]) * group[axis];
        result = opencl.clSetKernelArg(kernel->handle, (cl_uint)axis + 1, sizeof(int), &ends[axis]);
    }
    if (result == CL_SUCCESS)
        result = name_allocations(own, kernel);
    if (result != CL_SUCCESS)
        return result;
    return opencl.clEnqueueNDRangeKernel(
        opencl_queue(stream), kernel->handle, 3, NULL, items,
        kernel->most_threads >= KERNEL_BLOCK_THREADS ? group : NULL, 0, NULL, NULL);
}

/* Maps or unmaps each allocation that an argument points into. */
static status lend(struct device *device, struct stream *stream,
                   const struct argument_words *arguments, bool to_host, orch_error *error)
{
    const struct opencl_device *own = opencl_of(device);
    for (int index = 0; index < own->allocation_count; index++) {
        const struct opencl_allocation *memory = &own->allocations[index];
        bool used = false;
        for (size_t word = 0; word < arguments->count; word++)
            used |= arguments->words[word] - (uintptr_t)memory->base < memory->bytes;
        if (!used)
            continue;
        const cl_int result =
            to_host
                ? opencl.clEnqueueSVMMap(opencl_queue(stream), CL_FALSE, CL_MAP_READ | CL_MAP_WRITE,
                                         memory->base, memory->bytes, 0, NULL, NULL)
                : opencl.clEnqueueSVMUnmap(opencl_queue(stream), memory->base, 0, NULL, NULL);
        TRY(opencl_check(device, result, "lending memory to the host", error));
    }
    return opencl_wait_stream(device, stream, error);
}

/* No other stream may touch the memory meanwhile, and the lock keeps new work out. */
static status run_on_host(struct device *device, struct stream *stream,
                          const struct cpu_kernel *kernel, const struct argument_words *arguments,
                          struct extent extent, orch_error *error)
{
    TRY(opencl_drain(device, error));
    TRY(lend(device, stream, arguments, true, error));
    kernel->run(arguments->words, &(struct launch_window){.end = extent});
    return lend(device, stream, arguments, false, error);
}

status opencl_launch(struct device *device, struct stream *stream, const struct launch *launch,
                     orch_error *error)
{
    struct opencl_kernel *kernel = (struct opencl_kernel *)launch->kernel;
    struct argument_words arguments;
    arguments.count = (launch->argument_bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    if (arguments.count < 1 || arguments.count > MOST_WORDS)
        return FAIL(error, STATUS_SYSTEM_FAILED, "%s: a kernel's arguments may have %zu bytes",
                    device->id, sizeof arguments.words);
    arguments.words[arguments.count - 1] = 0;
    memcpy(arguments.words, launch->arguments, launch->argument_bytes);

    const struct extent extent = launch->extent;
    const bool empty = extent.x <= 0 || extent.y <= 0 || extent.z <= 0;
    TRY(opencl_enter(device, error));
    status result = STATUS_OK;
    if (!empty)
        result = kernel->on_host
                     ? run_on_host(device, stream, kernel->on_host, &arguments, extent, error)
                     : prepare(device, kernel, error);
    if (empty || kernel->on_host || result != STATUS_OK) {
        opencl_leave(device);
        return result;
    }
    return opencl_leave_queued(device, stream,
                               queue(opencl_of(device), stream, kernel, &arguments, extent),
                               "a launch", error);
}
