#include "devices/opencl/survey.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devices/opencl/cards.h"
#include "support/common.h"

enum { MOST_PLATFORMS = 16, TEXT_BYTES = 16384, NVIDIA = 0x10de };

/* By number, since older headers lack some: cl_khr_pci_bus_info's query, and the vendors' own. */
enum { KHR_BUS = 0x410F, AMD_TOPOLOGY = 0x4037, NV_BUS = 0x4008, NV_SLOT = 0x4009 };

#define ASK(card, question, answer)                                                                \
    (opencl.clGetDeviceInfo((card)->handle, (question), sizeof(answer), &(answer), NULL) ==        \
     CL_SUCCESS)

static cl_ulong number_of(const struct opencl_card *card, cl_device_info question)
{
    cl_ulong number = 0; /* little-endian, so a shorter answer is right too */
    return ASK(card, question, number) ? number : 0;
}

static void find_bus_id(struct opencl_card *card)
{
    cl_uint place[4] = {0}; /* domain, bus, device, function */
    struct {
        cl_uint kind;
        cl_uchar unused[17], bus, device, function;
    } amd = {0};
    if (ASK(card, KHR_BUS, place)) {
        /* the standard's answer */
    } else if (ASK(card, AMD_TOPOLOGY, amd) && amd.kind == 1) {
        place[1] = amd.bus, place[2] = amd.device, place[3] = amd.function;
    } else if (ASK(card, NV_BUS, place[1]) && ASK(card, NV_SLOT, place[2])) {
        place[3] = place[2] & 7, place[2] >>= 3;
    } else {
        return;
    }
    snprintf(card->description.bus_id, BUS_ID_SIZE, "%04x:%02x:%02x.%x", place[0] & 0xffff,
             place[1] & 0xff, place[2] & 0xff, place[3] & 7);
}

/* Kernels hold plain pointers to memory that the host has addresses for. */
static const char *what_it_lacks(struct opencl_card *card)
{
    char text[TEXT_BYTES] = "";
    if (!(number_of(card, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER))
        return "shared virtual memory";
    if (!number_of(card, CL_DEVICE_COMPILER_AVAILABLE))
        return "a compiler";
    if (!ASK(card, CL_DEVICE_EXTENSIONS, text) || !strstr(text, "cl_khr_int64_base_atomics"))
        return "64-bit atomic operations";
    if (ASK(card, CL_DEVICE_OPENCL_C_VERSION, text) && strstr(text, "OpenCL C 2."))
        strcpy(card->language, "-cl-std=CL2.0");
    else if (number_of(card, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT))
        strcpy(card->language, "-cl-std=CL3.0");
    else if (!card->description.capabilities.named_only &&
             number_of(card, CL_DEVICE_VENDOR_ID) != NVIDIA)
        return "the generic address space";
    return NULL;
}

static void describe(cl_platform_id platform, struct opencl_card *card)
{
    struct device_description *description = &card->description;
    char name[TEXT_BYTES] = "", maker[TEXT_BYTES] = "", version[TEXT_BYTES] = "";
    opencl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof maker, maker, NULL);
    snprintf(description->name, sizeof description->name, "%.127s",
             ASK(card, CL_DEVICE_NAME, name) ? name : "unnamed");
    snprintf(description->driver, sizeof description->driver, "%.44s %.48s", maker,
             ASK(card, CL_DRIVER_VERSION, version) ? version : "");
    description->capabilities = (struct capabilities)OPENCL_TYPICAL;
    description->capabilities.named_only = number_of(card, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    description->capabilities.cache_bytes = number_of(card, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    description->memory_bytes = number_of(card, CL_DEVICE_GLOBAL_MEM_SIZE);
    description->memory_free_bytes = description->memory_bytes;
    description->multiprocessors = (int)number_of(card, CL_DEVICE_MAX_COMPUTE_UNITS);
    description->site.numa_node = -1;
    card->has_doubles = number_of(card, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
    card->largest_allocation = number_of(card, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (!description->capabilities.named_only)
        find_bus_id(card);
    const char *lacking = what_it_lacks(card);
    if (lacking)
        snprintf(description->unusable, sizeof description->unusable,
                 "its driver (%s) does not offer %s; install a later one, or the vendor's own",
                 description->driver, lacking);
}

/* The loader's own order may change from run to run. */
static int in_stable_order(const void *first, const void *second)
{
    const struct device_description *a = first, *b = second;
    const int orders[] = {a->capabilities.named_only - b->capabilities.named_only,
                          strcmp(a->bus_id, b->bus_id), !*b->unusable - !*a->unusable,
                          strcmp(a->driver, b->driver), strcmp(a->name, b->name)};
    for (int index = 0; index < COUNT_OF(orders); index++)
        if (orders[index])
            return orders[index];
    return 0;
}

void opencl_survey(struct opencl_survey *survey)
{
    memset(survey, 0, sizeof *survey);
    orch_error ignored;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    if (opencl_load(&ignored) != STATUS_OK ||
        opencl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (cl_uint platform = 0; platform < MIN(platform_count, (cl_uint)MOST_PLATFORMS);
         platform++) {
        cl_device_id handles[MAX_CARDS];
        cl_uint count = 0;
        if (opencl.clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU,
                                  MAX_CARDS, handles, &count) != CL_SUCCESS)
            continue;
        for (cl_uint index = 0; index < count && survey->count < MAX_CARDS; index++) {
            struct opencl_card *card = &survey->cards[survey->count++];
            card->handle = handles[index];
            describe(platforms[platform], card);
        }
    }
    qsort(survey->cards, (size_t)survey->count, sizeof *survey->cards, in_stable_order);
    for (int number = 0; number < survey->count; number++) {
        struct device_description *description = &survey->cards[number].description;
        snprintf(description->id, sizeof description->id, "opencl:%d", number % MAX_CARDS);
        memcpy(description->runtime_name, description->id, sizeof description->id);
    }
}

status opencl_pick(const struct opencl_survey *survey, int number, struct opencl_card *card,
                   orch_error *error)
{
    if (number >= survey->count)
        return FAIL(error, STATUS_BAD_INPUT, "there is no device \"opencl:%d\": %s", number,
                    survey->count ? "`orchestrate devices` lists those that there are"
                                  : "no OpenCL driver shows one; check with clinfo");
    *card = survey->cards[number];
    if (*card->description.unusable)
        return FAIL(error, STATUS_BAD_INPUT, "%s (%s) cannot be used: %s", card->description.id,
                    card->description.name, card->description.unusable);
    return STATUS_OK;
}

status opencl_start(int number, struct opencl_card *card, cl_context *context, orch_error *error)
{
    struct opencl_survey survey;
    opencl_survey(&survey);
    TRY(opencl_pick(&survey, number, card, error));
    cl_int result = CL_SUCCESS;
    *context = opencl.clCreateContext(NULL, 1, &card->handle, NULL, NULL, &result);
    if (result != CL_SUCCESS)
        return FAIL(error, STATUS_SYSTEM_FAILED, "opencl:%d: starting it failed (OpenCL error %d)",
                    number, result);
    return STATUS_OK;
}
