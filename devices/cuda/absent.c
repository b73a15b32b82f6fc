/* The cards of a build without the CUDA toolkit. */
#include "devices/cuda/cards.h"

#include <stdio.h>

static const char remedy[] = "this build is CPU-only: install the CUDA toolkit and build again";

void cuda_list_cards(enum discovery_depth depth, double deadline, struct inventory *inventory)
{
    (void)depth, (void)deadline;
    snprintf(inventory->note, sizeof inventory->note, "%s", remedy);
}

status cuda_open(int number, double deadline, struct device **device, struct error *error)
{
    (void)deadline, (void)device;
    return FAIL(error, STATUS_BAD_INPUT, "there is no device cuda:%d; %s", number, remedy);
}
