/* Finding and opening OpenCL devices. A build without the headers has none. */
#ifndef DEVICES_OPENCL_CARDS_H
#define DEVICES_OPENCL_CARDS_H

#include "devices/backend.h"

/* Lists cards in bus order and then processors, but for the cards that are listed already. */
extern const struct backend opencl_backend;

// clang-format off
#define OPENCL_TYPICAL {.launch_seconds = 1e-5, .code = CODE_OPENCL}
// clang-format on

#endif
