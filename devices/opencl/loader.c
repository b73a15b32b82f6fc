#include "devices/opencl/loader.h"

#include <dlfcn.h>
#include <pthread.h>

#include "devices/library.h"

struct opencl_calls opencl;

static orch_error failure;

static void load(void)
{
    void *handle = NULL;
    if (library_open(OPENCL_LOADER_FILE, "", &handle, &failure) != LIBRARY_LOADED) {
        error_prefix(&failure, "the OpenCL loader cannot be opened: ");
        return;
    }
    failure.message[0] = '\0';
    int missing = 0;
#define FIND(name) missing += !(opencl.name = (__typeof__(name) *)dlsym(handle, #name));
    OPENCL_CALLS(FIND)
    if (missing)
        error_set(&failure, "%s is older than OpenCL 2.0: install a later one", OPENCL_LOADER_FILE);
}

status opencl_load(orch_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!*failure.message)
        return STATUS_OK;
    *error = failure;
    return STATUS_SYSTEM_FAILED;
}
