#include "devices/cuda/driver.h"

#include "devices/cuda/library.h"
#include "support/common.h"

status driver_load(struct driver *driver, orch_error *error)
{
#define DRIVER_SYMBOL(member, name, type) {name, offsetof(struct driver, member)},
    static const struct library_symbol symbols[] = {DRIVER_CALLS(DRIVER_SYMBOL)};
    static const struct library_symbol for_graphs[] = {GRAPH_CALLS(DRIVER_SYMBOL)};
    *driver = (struct driver){0};
    TRY(cuda_library_load(LIBRARY_DRIVER, symbols, COUNT_OF(symbols), driver, error));

    struct driver with_graphs = *driver;
    orch_error ignored;
    if (cuda_library_load(LIBRARY_DRIVER, for_graphs, COUNT_OF(for_graphs), &with_graphs,
                          &ignored) == STATUS_OK)
        *driver = with_graphs;
    return STATUS_OK;
}

static const char *remedy(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_STUB_LIBRARY:
        return "; this libcuda is the toolkit's stub, so take its folder off LD_LIBRARY_PATH";
    case CUDA_ERROR_NOT_INITIALIZED:
        return "; a process that was forked after CUDA started cannot use it";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return "; libcuda and the kernel module differ in version, so reboot after an upgrade, or "
               "take a cuda-compat folder off the library path";
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        return "; another process holds the card, or its compute mode forbids use (see nvidia-smi)";
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        return "; build again on this machine, or with this card in -Dgpu_architectures";
    case CUDA_ERROR_LAUNCH_TIMEOUT:
        return "; the display's watchdog ended a kernel, so use a smaller case or a card that "
               "drives no display";
    case CUDA_ERROR_ECC_UNCORRECTABLE:
        return "; the card's memory is faulty";
    default:
        return "";
    }
}

void driver_explain(const struct driver *driver, CUresult result, const char *what,
                    orch_error *error)
{
    const char *text = NULL;
    if (driver->error_string(result, &text) != CUDA_SUCCESS || !text)
        text = "the driver gives no reason";
    error_set(error, "%s failed: %s (CUDA error %d)%s", what, text, (int)result, remedy(result));
}

bool driver_error_is_sticky(CUresult result)
{
    /* By number, since not every toolkit names them all: uncorrectable ECC and NVLink errors, a
     * contained error, faults in a kernel, a terminated MPS client, an external device, unknown. */
    static const int sticky[] = {214, 220, 226, 700, 702, 710, 714, 715,
                                 716, 717, 718, 719, 721, 810, 911, 999};
    for (int index = 0; index < COUNT_OF(sticky); index++)
        if ((int)result == sticky[index])
            return true;
    return false;
}
