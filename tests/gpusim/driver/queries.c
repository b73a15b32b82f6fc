/* What the driver says about its cards and its error codes. */
#include <stdio.h>
#include <string.h>

#include "tests/gpusim/driver/machine.h"

/* Reported where no cache is modelled, so that a timing past the cache stays small. */
enum { TOKEN_CACHE_BYTES = 64 << 10 };

#define ON_DEVICE(device)                                                                          \
    LOCKED;                                                                                        \
    struct card *card = NULL;                                                                      \
    REQUIRE(card_of_device((device), &card))

CUresult cuDeviceGetCount(int *count)
{
    ON_DEVICE(0);
    *count = machine.visible_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ON_DEVICE(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    ON_DEVICE(dev);
    snprintf(name, (size_t)len, "%s (simulated)", card->profile.name);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *pciBusId, int len, CUdevice dev)
{
    ON_DEVICE(dev);
    snprintf(pciBusId, (size_t)len, "0000:%02X:00.0", 0x0A + 0x10 * card->slot);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    ON_DEVICE(dev);
    *bytes = card->profile.memory;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    ON_DEVICE(dev);
    const struct profile *profile = &card->profile;
    const struct {
        CUdevice_attribute attribute;
        int value;
    } answers[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, profile->architecture / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, profile->architecture % 10},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, profile->multiprocessors},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, profile->threads_per_multiprocessor},
        {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, profile->throttle},
        {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, has_fault(card, FAULT_WATCHDOG)},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
         card->options.cache > 0 ? (int)card->options.cache : TOKEN_CACHE_BYTES},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, CU_COMPUTEMODE_DEFAULT},
    };
    for (int index = 0; index < COUNT_OF(answers); index++)
        if (answers[index].attribute == attrib) {
            *pi = answers[index].value;
            return CUDA_SUCCESS;
        }
    return MISUSE(CUDA_ERROR_INVALID_VALUE, "device attribute %d is not simulated", attrib);
}

static bool reaches(const struct card *card, const struct card *peer)
{
    return card != peer && card->profile.reaches_peers &&
           strcmp(card->profile.key, peer->profile.key) == 0;
}

CUresult cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev)
{
    ON_DEVICE(dev);
    struct card *peer = NULL;
    REQUIRE(card_of_device(peerDev, &peer));
    *canAccessPeer = reaches(card, peer);
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags)
{
    IN_CONTEXT;
    struct card *peer = NULL;
    REQUIRE(card_of_context(peerContext, &peer));
    if (Flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (!reaches(card, peer))
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (card->peer_enabled[peer->slot])
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    card->peer_enabled[peer->slot] = true;
    return CUDA_SUCCESS;
}

// clang-format off
#define MEANING(code, text) {code, #code, text}
// clang-format on

static const struct meaning {
    CUresult code;
    const char *name, *text;
} meanings[] = {
    MEANING(CUDA_SUCCESS, "no error"),
    MEANING(CUDA_ERROR_INVALID_VALUE, "an argument is invalid"),
    MEANING(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    MEANING(CUDA_ERROR_NOT_INITIALIZED, "the driver is not initialised"),
    MEANING(CUDA_ERROR_NO_DEVICE, "no device is visible"),
    MEANING(CUDA_ERROR_INVALID_DEVICE, "no such device"),
    MEANING(CUDA_ERROR_INVALID_IMAGE, "the kernel image is invalid"),
    MEANING(CUDA_ERROR_INVALID_CONTEXT, "the context is invalid"),
    MEANING(CUDA_ERROR_NO_BINARY_FOR_GPU, "the image has no code for this device"),
    MEANING(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, "these devices cannot reach each other"),
    MEANING(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is too new for this driver"),
    MEANING(CUDA_ERROR_JIT_COMPILATION_DISABLED, "compiling PTX is switched off"),
    MEANING(CUDA_ERROR_INVALID_HANDLE, "the handle is invalid"),
    MEANING(CUDA_ERROR_NOT_FOUND, "no such name"),
    MEANING(CUDA_ERROR_NOT_READY, "the work has not finished"),
    MEANING(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel accessed an illegal address"),
    MEANING(CUDA_ERROR_LAUNCH_TIMEOUT, "the watchdog ended a kernel"),
    MEANING(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "peer access is already enabled"),
    MEANING(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context is destroyed"),
    MEANING(CUDA_ERROR_ILLEGAL_INSTRUCTION, "a kernel met an illegal instruction"),
    MEANING(CUDA_ERROR_MISALIGNED_ADDRESS, "a kernel accessed a misaligned address"),
    MEANING(CUDA_ERROR_LAUNCH_FAILED, "a kernel failed"),
    MEANING(CUDA_ERROR_NOT_SUPPORTED, "the operation is not supported"),
    MEANING(CUDA_ERROR_ILLEGAL_STATE, "the object is in the wrong state"),
    MEANING(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a capture forbids the operation"),
    MEANING(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error spoilt the capture"),
    MEANING(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a capture depends on work outside it"),
    MEANING(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the default stream depends on a capture"),
    MEANING(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "another thread began the capture"),
    MEANING(CUDA_ERROR_CAPTURED_EVENT, "the event was recorded in a capture"),
};

static struct meaning meaning_of(CUresult code)
{
    for (int index = 0; index < COUNT_OF(meanings); index++)
        if (meanings[index].code == code)
            return meanings[index];
    return (struct meaning){code};
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    *pStr = meaning_of(error).name;
    return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = meaning_of(error).text;
    return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
