#include "devices/cuda/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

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

static status open_library(enum cuda_library library, void **handle, struct error *error)
{
    const int flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.so.%d", TOOLKIT_LIBRARY_FOLDER, libraries[library].stem,
             libraries[library].release);
    *handle = dlopen(strrchr(path, '/') + 1, flags);
    if (*handle)
        return STATUS_OK;

    /* A copy that is found and is broken gets reported, not passed over. */
    const char *reason = dlerror();
    const bool absent = strstr(reason, "cannot open shared object file") != NULL;
    error_set(error, "%s cannot be loaded (%s): %s", libraries[library].name, reason,
              libraries[library].remedy);
    if (absent)
        *handle = dlopen(path, flags);
    return *handle ? STATUS_OK : STATUS_SYSTEM_FAILED;
}

static status find_symbols(enum cuda_library library, void *handle,
                           const struct library_symbol *symbols, int count, char *table,
                           struct error *error)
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
                         void *table, struct error *error)
{
    void *handle = NULL;
    TRY(open_library(library, &handle, error));
    const status result = find_symbols(library, handle, symbols, count, table, error);
    dlclose(handle);
    return result;
}
