/* From a kernel's text to a program. The helper program compiles it, so that a compiler's crash or
 * hang costs only its device, and the result is kept in the user's cache. */
#ifndef DEVICES_OPENCL_COMPILER_H
#define DEVICES_OPENCL_COMPILER_H

#include "devices/device.h"
#include "devices/opencl/loader.h"

/* The program has one kernel: `entry`, which the module's `text` must hold. */
status opencl_make_program(struct device *device, const char *text, const char *entry,
                           cl_program *program, orch_error *error);

/* The helper's side: the numbers of the device, and of a descriptor that holds the source. */
bool opencl_compile_errand(const char *number, const char *descriptor);

#endif
