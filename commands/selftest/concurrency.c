/* Products from several threads at once, which some builds of OpenBLAS get wrong. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "commands/selftest/selftest.h"
#include "devices/gemm/gemm.h"
#include "devices/registry/discovery.h"

/* Above the size up to which OpenBLAS may do without a buffer. */
enum { SIDE = 104, CALLERS = 4, REPEATS = 40 };

struct product_caller {
    struct device *device;
    struct gemm *gemm;
    double factor[SIDE * SIDE], alone[SIDE * SIDE], together[SIDE * SIDE];
    pthread_t thread;
    int wrong;
};

static status square(struct product_caller *caller, double *result, orch_error *error)
{
    const struct gemm_matrix factor = {caller->factor, SIDE};
    const struct gemm_call call = {GEMM_FP64, SIDE, SIDE, SIDE, 1, factor, factor, {result, SIDE}};
    return caller->device->ops->gemm->multiply(caller->gemm, &call, error);
}

static status prepare_caller(struct product_caller *caller, int number, const char *id,
                             orch_error *error)
{
    TRY(device_open(id, &(struct device_options){.threads = 1}, &caller->device, error));
    TRY(caller->device->ops->gemm->open(caller->device, NULL, &caller->gemm, error));
    for (int i = 0; i < SIDE * SIDE; i++)
        caller->factor[i] = sin(number + 0.7 * i * i);
    return square(caller, caller->alone, error);
}

static void *repeat_product(void *argument)
{
    struct product_caller *caller = argument;
    orch_error error;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        bool right = square(caller, caller->together, &error) == STATUS_OK;
        for (int i = 0; i < SIDE * SIDE; i++)
            right &= caller->together[i] == caller->alone[i];
        caller->wrong += !right;
    }
    return NULL;
}

static status call_at_once(struct product_caller *callers, const char *id, orch_error *detail)
{
    for (int index = 0; index < CALLERS; index++)
        TRY(prepare_caller(&callers[index], index, id, detail));
    int started = 0, wrong = 0;
    while (started < CALLERS &&
           pthread_create(&callers[started].thread, NULL, repeat_product, &callers[started]) == 0)
        started++;
    for (int index = 0; index < started; index++) {
        pthread_join(callers[index].thread, NULL);
        wrong += callers[index].wrong;
    }
    if (started < CALLERS)
        return FAIL(detail, STATUS_SYSTEM_FAILED, "cannot start %d threads", CALLERS);
    if (wrong > 0)
        return FAIL(detail, STATUS_CHECK_FAILED,
                    "%d of %d products changed when threads called at once. Install another "
                    "OpenBLAS, such as Debian's libopenblas0-pthread",
                    wrong, CALLERS * REPEATS);
    return FAIL(detail, STATUS_OK, "the same bits from %d threads at once", CALLERS);
}

status selftest_concurrent_products(const struct tested_device *tested)
{
    orch_error detail;
    const char *id = tested->device->id;
    struct product_caller *callers = calloc(CALLERS, sizeof *callers);
    const status result = callers ? call_at_once(callers, id, &detail) : OUT_OF_MEMORY(&detail);
    for (int index = 0; callers && index < CALLERS && callers[index].device; index++) {
        callers[index].device->ops->gemm->close(callers[index].gemm);
        device_close(callers[index].device);
    }
    free(callers);
    return checklist_settle(tested->checklist, id, "gemm threads", result, &detail);
}
