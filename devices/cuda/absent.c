/* The cards of a build without the CUDA toolkit. */
#include "devices/cuda/cards.h"

#include <stdio.h>

static const char remedy[] = "this build is CPU-only: install the CUDA toolkit and build again";

static status list_nothing(enum discovery_depth depth, double deadline, struct inventory *inventory,
                           orch_error *error)
{
    (void)depth, (void)deadline, (void)error;
    snprintf(inventory->note, sizeof inventory->note, "%s", remedy);
    return STATUS_OK;
}

static status refuse(int number, const struct device_options *options, struct device **device,
                     orch_error *error)
{
    (void)options, (void)device;
    return FAIL(error, STATUS_BAD_INPUT, "there is no device cuda:%d; %s", number, remedy);
}

const struct backend cuda_backend = {
    .name = "cuda", .typical = CUDA_TYPICAL, .list = list_nothing, .open = refuse};
