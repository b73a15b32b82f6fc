#include "devices/cuda/cards.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devices/cuda/state.h"
#include "devices/deadline.h"
#include "meson/cuda/toolkit.h"
#include "support/common.h"
#include "support/text.h"

struct listed_card {
    CUdevice handle;
    struct device_description description;
};

struct census {
    struct driver driver;
    int count;
    struct listed_card cards[MAX_CARDS];
    orch_error problem; /* "" if there is none */
    bool driver_broken;
};

/* Machine code runs on cards of its major version whose minor version is no lower. */
static bool has_machine_code(int capability)
{
    for (const char *rest = TOOLKIT_ARCHITECTURES; *rest; rest += strspn(rest, ", ")) {
        char *end = NULL;
        const long built = strtol(rest, &end, 10);
        if (built / 10 == capability / 10 && built <= capability)
            return true;
        rest = end + strcspn(end, ",");
    }
    return false;
}

static void judge(struct device_description *card)
{
    const int capability = card->compute_capability, driver = card->driver_version;
    char *reason = card->unusable;
    const size_t size = sizeof card->unusable;
    if (capability < 70)
        snprintf(reason, size,
                 "its compute capability is %d.%d, and the kernels need 7.0 (Volta) or later",
                 capability / 10, capability % 10);
    else if (capability < TOOLKIT_PTX_ARCHITECTURE)
        snprintf(reason, size,
                 "this build used CUDA %d, which cannot build for a Volta card (sm_%d); install "
                 "CUDA 12 and build again with -Dnvcc=PATH naming its nvcc",
                 TOOLKIT_VERSION / 1000, capability);
    else if (driver / 1000 < TOOLKIT_VERSION / 1000)
        snprintf(reason, size,
                 "the driver serves CUDA %d.%d, and this build used CUDA %d; update the driver "
                 "(CUDA 12 needs 525, CUDA 13 needs 580), or build with an older toolkit",
                 driver / 1000, driver % 1000 / 10, TOOLKIT_VERSION / 1000);
    else if (driver < TOOLKIT_VERSION && !has_machine_code(capability))
        snprintf(
            reason, size,
            "this build has no machine code for sm_%d, and the driver (CUDA %d.%d) is too old "
            "to compile its PTX; build again with -Dgpu_architectures=%d, or update the driver",
            capability, driver / 1000, driver % 1000 / 10, capability);
}

static int attribute(const struct driver *driver, CUdevice card, CUdevice_attribute which)
{
    int value = 0;
    return driver->card_attribute(&value, which, card) == CUDA_SUCCESS ? value : 0;
}

static CUresult describe(const struct driver *driver, int ordinal, struct listed_card *listed)
{
    struct device_description *card = &listed->description;
    *card = (struct device_description){.capabilities = cuda_backend.typical, .site.numa_node = -1};
    CUresult result = driver->card(&listed->handle, ordinal);
    const CUdevice handle = listed->handle;
    if (result == CUDA_SUCCESS)
        result = driver->card_name(card->name, sizeof card->name - 1, handle);
    if (result == CUDA_SUCCESS)
        result = driver->card_bus_id(card->bus_id, sizeof card->bus_id - 1, handle);
    if (result == CUDA_SUCCESS)
        result = driver->card_memory(&card->memory_bytes, handle);
    if (result == CUDA_SUCCESS)
        result = driver->version(&card->driver_version);
    if (result != CUDA_SUCCESS)
        return result;

    snprintf(card->runtime_name, sizeof card->runtime_name, "cuda:%u", (unsigned)ordinal);
    card->memory_free_bytes = card->memory_bytes;
    card->compute_capability =
        10 * attribute(driver, handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
        attribute(driver, handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    card->multiprocessors = attribute(driver, handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    card->driver_ratio =
        attribute(driver, handle, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
    card->watchdog = attribute(driver, handle, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0;
    card->capabilities.cache_bytes =
        (size_t)attribute(driver, handle, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    card->capabilities.graphs = driver->begin_capture != NULL;
    judge(card);
    return CUDA_SUCCESS;
}

/* The driver's own order is fastest first. */
static int in_bus_order(const void *first, const void *second)
{
    const struct listed_card *a = first, *b = second;
    const int64_t gap = bus_address(a->description.bus_id) - bus_address(b->description.bus_id);
    return gap ? (gap > 0) - (gap < 0) : a->handle - b->handle;
}

static void count_cards(void *data)
{
    struct census *census = data;
    const struct driver *driver = &census->driver;
    if (driver_load(&census->driver, &census->problem) != STATUS_OK)
        return;
    census->problem.message[0] = '\0';

    int count = 0;
    CUresult result = driver->init(0);
    if (result == CUDA_SUCCESS)
        result = driver->card_count(&count);
    if (result != CUDA_SUCCESS) {
        driver_explain(driver, result, "starting NVIDIA's driver", &census->problem);
        census->driver_broken = result != CUDA_ERROR_NO_DEVICE;
        return;
    }
    for (int ordinal = 0; ordinal < MIN(count, MAX_CARDS); ordinal++) {
        result = describe(driver, ordinal, &census->cards[census->count]);
        if (result == CUDA_SUCCESS) {
            census->count++;
        } else {
            driver_explain(driver, result, "asking the driver about a card", &census->problem);
            census->driver_broken = true;
        }
    }
    qsort(census->cards, (size_t)census->count, sizeof census->cards[0], in_bus_order);
    for (int number = 0; number < census->count; number++) {
        struct device_description *card = &census->cards[number].description;
        snprintf(card->id, sizeof card->id, "cuda:%u", (unsigned)number);
    }
}

static void take_census(double deadline, struct census *census)
{
    memset(census, 0, sizeof *census);
    deadline = deadline_for_starting(deadline);
    if (!call_with_deadline(count_cards, census, sizeof *census, deadline)) {
        error_set(&census->problem,
                  "NVIDIA's driver did not start within %s: see whether nvidia-smi answers",
                  format_duration(deadline).text);
        census->driver_broken = true;
    }
}

struct visit {
    struct card card;
    bool keep_context;
    CUresult result;
};

static void visit_card(void *data)
{
    struct visit *visit = data;
    struct card *card = &visit->card;
    visit->result = card->driver.retain_context(&card->context, card->handle);
    if (visit->result != CUDA_SUCCESS)
        return;
    size_t total = 0;
    visit->result = card->driver.set_context(card->context);
    if (visit->result == CUDA_SUCCESS)
        visit->result = card->driver.memory_info(&card->description.memory_free_bytes, &total);
    card->driver.set_context(NULL);
    if (!visit->keep_context || visit->result != CUDA_SUCCESS)
        card->driver.release_context(card->handle);
}

/* Makes a context on a card, and learns its free memory. */
static status make_context(const struct census *census, int number, bool keep, double deadline,
                           struct card *card, orch_error *error)
{
    const struct listed_card *listed = &census->cards[number];
    struct visit visit = {
        {.driver = census->driver, .handle = listed->handle, .description = listed->description},
        keep};
    deadline = deadline_for_starting(deadline);
    if (!call_with_deadline(visit_card, &visit, sizeof visit, deadline))
        return FAIL(error, STATUS_DEVICE_LOST, "making a context on it did not end within %s",
                    format_duration(deadline).text);
    if (visit.result != CUDA_SUCCESS) {
        driver_explain(&census->driver, visit.result, "making a context on it", error);
        return driver_error_is_sticky(visit.result) ? STATUS_DEVICE_LOST : STATUS_SYSTEM_FAILED;
    }
    *card = visit.card;
    return STATUS_OK;
}

/* A context that is made only to be asked is not kept: the card may never be used, and in exclusive
 * mode it would shut other processes out. */
status cuda_list_cards(enum discovery_depth depth, double deadline, struct inventory *inventory,
                       orch_error *unused)
{
    (void)unused;
    struct census census;
    take_census(deadline, &census);
    snprintf(inventory->note, sizeof inventory->note, "%.700s", census.problem.message);
    inventory->cards_missed = census.driver_broken;

    for (int number = 0; number < census.count && inventory->count < MAX_CARDS; number++) {
        struct device_description *description = &inventory->devices[inventory->count++];
        *description = census.cards[number].description;
        if (depth == DISCOVER_QUICKLY || *description->unusable)
            continue;
        struct card card;
        orch_error error;
        if (make_context(&census, number, false, deadline, &card, &error) == STATUS_OK)
            *description = card.description;
        else
            snprintf(description->unusable, sizeof description->unusable, "%.500s", error.message);
    }
    return STATUS_OK;
}

static status retain(int number, double deadline, struct card *card, orch_error *error)
{
    struct census census;
    take_census(deadline, &census);
    if (number >= census.count)
        return FAIL(error, census.driver_broken ? STATUS_SYSTEM_FAILED : STATUS_BAD_INPUT,
                    "there is no device cuda:%d%s%s", number, *census.problem.message ? "; " : "",
                    census.problem.message);

    const struct device_description *description = &census.cards[number].description;
    const status result = *description->unusable
                              ? FAIL(error, STATUS_BAD_INPUT, "%s", description->unusable)
                              : make_context(&census, number, true, deadline, card, error);
    if (result != STATUS_OK)
        error_blame_device(error, description->id, description->name, "cannot be used");
    return result;
}

status card_find(int number, double deadline, struct card **card, orch_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct card cards[MAX_CARDS];
    *card = &cards[number];
    status result = STATUS_OK;
    pthread_mutex_lock(&lock);
    if (!cards[number].context) {
        result = retain(number, deadline, *card, error);
        pthread_mutex_init(&cards[number].lock, NULL);
    }
    pthread_mutex_unlock(&lock);
    return result;
}
