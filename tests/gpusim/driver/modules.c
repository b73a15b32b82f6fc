/* The driver's calls that load modules and launch their kernels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "meson/cuda/toolkit.h"
#include "tests/gpusim/driver/execute.h"
#include "tests/gpusim/driver/foreign.h"
#include "tests/gpusim/driver/graphs.h"

struct CUmod_st {
    struct handle handle;
    const struct program *program;
};

struct CUfunc_st {
    struct handle handle;
    CUmodule module;
    const struct kernel *kernel;
    char name[NAME_BYTES]; /* "module_tier/kernel", which faults match */
};

/* A fatbin's layout, as nvcc 12 and 13 write it: a header, then entries, each before its code. */
struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t content_bytes;
};

struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t code_bytes;
    uint32_t other[3], architecture;
};

enum { ENTRY_PTX = 1, ENTRY_MACHINE_CODE = 2 };
static const uint32_t fatbin_magic = 0xBA55ED50;

extern const struct program *const __start_programs[], *const __stop_programs[];

static const struct program *find_program(const uint8_t *fatbin, size_t bytes)
{
    uint64_t fingerprint = 0xCBF29CE484222325;
    for (size_t index = 0; index < bytes; index++)
        fingerprint = (fingerprint ^ fatbin[index]) * 0x100000001B3;
    for (const struct program *const *program = __start_programs; program < __stop_programs;
         program++)
        if ((*program)->fingerprint == fingerprint)
            return *program;
    return foreign_program_of(fatbin, bytes, fingerprint);
}

/* Machine code serves its own major version from its minor one up, under any driver of the
 * toolkit's major version. PTX serves every later card, under a driver as new as the toolkit. */
static CUresult check_architecture(const uint8_t *entries, size_t bytes, uint32_t architecture)
{
    bool has_ptx = false;
    struct fatbin_entry entry;
    for (size_t at = 0; at < bytes; at += entry.header_bytes + entry.code_bytes) {
        memcpy(&entry, entries + at, sizeof entry);
        if (entry.architecture > architecture)
            continue;
        has_ptx |= entry.kind == ENTRY_PTX;
        if (entry.kind == ENTRY_MACHINE_CODE && entry.architecture / 10 == architecture / 10)
            return driver_version() / 1000 >= TOOLKIT_VERSION / 1000 ? CUDA_SUCCESS
                                                                     : CUDA_ERROR_INVALID_IMAGE;
    }
    if (!has_ptx)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    const char *disabled = getenv("CUDA_DISABLE_PTX_JIT");
    if (disabled && strcmp(disabled, "1") == 0)
        return CUDA_ERROR_JIT_COMPILATION_DISABLED;
    return driver_version() >= TOOLKIT_VERSION ? CUDA_SUCCESS : CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    IN_CONTEXT;
    REQUIRE(forbid_unsafe_call("loading a module"));
    const struct fatbin_header *header = image;
    if (!image || (uintptr_t)image % 8 != 0 || header->magic != fatbin_magic)
        return MISUSE(CUDA_ERROR_INVALID_IMAGE, "the image is no aligned fatbin");
    const struct program *program =
        find_program(image, header->header_bytes + header->content_bytes);
    if (!program)
        return MISUSE(CUDA_ERROR_INVALID_IMAGE,
                      "this fatbin is not of the build that the simulator was made from, nor one "
                      "from orchestrate-build that it can translate");
    REQUIRE(check_architecture((const uint8_t *)image + header->header_bytes, header->content_bytes,
                               (uint32_t)card->profile.architecture));

    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s/", program->name);
    if (fault_strikes(card, FAULT_POISON_LOAD, name)) {
        poison_process();
        return card->sticky;
    }
    *module = create_handle(HANDLE_MODULE, card, sizeof(struct CUmod_st));
    (*module)->program = program;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    IN_CONTEXT;
    REQUIRE(check_handle(hmod, HANDLE_MODULE, card));
    REQUIRE(forbid_unsafe_call("unloading a module"));
    hmod->handle.kind = HANDLE_DESTROYED;
    return finish_card(card);
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    IN_CONTEXT;
    REQUIRE(check_handle(hmod, HANDLE_MODULE, card));
    const struct program *program = hmod->program;
    for (int index = 0; index < program->kernel_count; index++)
        if (strcmp(program->kernels[index].name, name) == 0) {
            *hfunc = create_handle(HANDLE_FUNCTION, card, sizeof(struct CUfunc_st));
            (*hfunc)->module = hmod;
            (*hfunc)->kernel = &program->kernels[index];
            snprintf((*hfunc)->name, sizeof(*hfunc)->name, "%s/%s", program->name, name);
            return CUDA_SUCCESS;
        }
    return CUDA_ERROR_NOT_FOUND;
}

static CUresult check_shape(const struct launch *launch)
{
    static const uint32_t grid_limit[3] = {INT32_MAX, 65535, 65535};
    static const uint32_t block_limit[3] = {1024, 1024, 64};
    for (int axis = 0; axis < 3; axis++)
        if (launch->grid[axis] - 1 >= grid_limit[axis] ||
            launch->block[axis] - 1 >= block_limit[axis])
            return MISUSE(CUDA_ERROR_INVALID_VALUE, "%u blocks of %u threads along %c are illegal",
                          launch->grid[axis], launch->block[axis], "xyz"[axis]);
    if (launch->block[0] * launch->block[1] * launch->block[2] > launch->kernel->thread_limit)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "%s takes at most %u threads a block",
                      launch->kernel->name, launch->kernel->thread_limit);
    if (launch->kernel->parameter_bytes > PARAMETER_LIMIT)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "%s has over %d bytes of parameters",
                      launch->kernel->name, PARAMETER_LIMIT);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    IN_CONTEXT;
    REQUIRE(open_stream(card, &hStream));
    REQUIRE(check_handle(f, HANDLE_FUNCTION, card));
    REQUIRE(check_handle(f->module, HANDLE_MODULE, card));
    if (sharedMemBytes != 0 || extra || !kernelParams)
        return MISUSE(CUDA_ERROR_INVALID_VALUE, "shared memory and `extra` are not simulated");

    const struct kernel *kernel = f->kernel;
    struct launch launch = {f->module->program,
                            kernel,
                            {gridDimX, gridDimY, gridDimZ},
                            {blockDimX, blockDimY, blockDimZ}};
    REQUIRE(check_shape(&launch));
    for (int index = 0; index < kernel->parameter_count; index++)
        memcpy(launch.parameters + kernel->parameters[index].offset, kernelParams[index],
               kernel->parameters[index].bytes);

    const double threads =
        (double)gridDimX * gridDimY * gridDimZ * blockDimX * blockDimY * blockDimZ;
    submit_work(hStream,
                (struct work){run_launch, &launch, sizeof launch, .name = f->name, .items = threads,
                              .owner = &f->module->handle, .estimate = estimate_launch,
                              .run_storing_zeros = run_launch_storing_zeros});
    return CUDA_SUCCESS;
}
