#include "devices/cuda/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "devices/library.h"
#include "meson/cuda/toolkit.h"

enum { TOOLKIT_MAJOR = TOOLKIT_VERSION / 1000 };

/* The releases of another toolkit are not tried: those of CUDA 13 load, but cannot drive a
 * Volta. */
static const struct {
    const char *name, *stem;
    int release;
    const char *remedy;
} libraries[] = {
    [LIBRARY_DRIVER] = {"NVIDIA's driver", "libcuda", 1,
                        "install the driver, or give the container access to it"},
    [LIBRARY_CUBLAS] = {"cuBLAS", "libcublas", TOOLKIT_MAJOR,
                        "install it, or add its folder to LD_LIBRARY_PATH"},
    [LIBRARY_CUFFT] = {"cuFFT", "libcufft", TOOLKIT_MAJOR - 1,
                       "install it, or add its folder to LD_LIBRARY_PATH"},
    [LIBRARY_NCCL] = {"NCCL", "libnccl", 2,
                      "install NCCL 2.14 or later, or add its folder to LD_LIBRARY_PATH"},
};

static enum library_state open_library(enum cuda_library library, void **handle, orch_error *error)
{
    char file[32];
    snprintf(file, sizeof file, "%s.so.%d", libraries[library].stem, libraries[library].release);
    orch_error reason;
    const enum library_state state = library_open(file, TOOLKIT_LIBRARY_FOLDER, handle, &reason);
    if (state != LIBRARY_LOADED)
        error_set(error, "%s cannot be loaded (%s): %s", libraries[library].name, reason.message,
                  state == LIBRARY_MISSING ? libraries[library].remedy : "install it again");
    return state;
}

bool cuda_library_is_installed(enum cuda_library library, orch_error *reason)
{
    void *handle = NULL;
    const enum library_state state = open_library(library, &handle, reason);
    if (handle)
        dlclose(handle);
    return state != LIBRARY_MISSING;
}

static status find_symbols(enum cuda_library library, void *handle,
                           const struct library_symbol *symbols, int count, char *table,
                           orch_error *error)
{
    for (int index = 0; index < count; index++) {
        void *function = dlsym(handle, symbols[index].name);
        if (!function)
            return FAIL(error, STATUS_SYSTEM_FAILED, "%s lacks %s: install a later release",
                        libraries[library].name, symbols[index].name);
        memcpy(table + symbols[index].offset, &function, sizeof function);
    }
    return STATUS_OK;
}

status cuda_library_load(enum cuda_library library, const struct library_symbol *symbols, int count,
                         void *table, orch_error *error)
{
    void *handle = NULL;
    if (open_library(library, &handle, error) != LIBRARY_LOADED)
        return STATUS_SYSTEM_FAILED;
    const status result = find_symbols(library, handle, symbols, count, table, error);
    dlclose(handle);
    return result;
}
