/* The OpenCL back end of a build without its headers. */
#include "devices/opencl/cards.h"

static status list_none(enum discovery_depth depth, double deadline, struct inventory *inventory,
                        orch_error *error)
{
    (void)depth, (void)deadline, (void)inventory, (void)error;
    return STATUS_OK;
}

static status refuse(int number, struct device_description *description, orch_error *error)
{
    (void)description;
    return FAIL(error, STATUS_BAD_INPUT,
                "there is no device \"opencl:%d\": this build has no OpenCL. Install its headers, "
                "and build again",
                number);
}

static status open_none(int number, const struct device_options *options, struct device **device,
                        orch_error *error)
{
    (void)options, (void)device;
    return refuse(number, NULL, error);
}

const struct backend opencl_backend = {.name = "opencl",
                                       .typical = OPENCL_TYPICAL,
                                       .list = list_none,
                                       .describe = refuse,
                                       .open = open_none};
