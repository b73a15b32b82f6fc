/* A module is one kernel source file, compiled for its tiers and for every target of this build.
 *
 * A meson.build adds {'name': 'NAME', 'source': ...} to `kernel_modules`; the build then defines
 * `const struct module NAME_module`, which the module's owner declares and hands to a device. */
#ifndef DEVICES_MODULE_H
#define DEVICES_MODULE_H

#include "numerics/launch.h"
#include "numerics/tier.h"

enum cpu_target { CPU_SCALAR, CPU_AVX2, CPU_AVX512, CPU_TARGET_COUNT };

/* NULL where the module was not built for the tier or the target. */
struct module_code {
    const struct cpu_kernel *cpu[CPU_TARGET_COUNT];
    const void *fatbin;
    const char *opencl; /* text */
};

struct module {
    const char *name;
    struct module_code tiers[TIER_COUNT];
};

/* By the target's name, as orch_kernels has it. False if there is no such target. */
static inline bool module_add_code(struct module_code *code, const char *target, const void *added)
{
    static const char *const cpu_targets[CPU_TARGET_COUNT] = {"scalar", "avx2", "avx512"};
    for (int index = 0; index < CPU_TARGET_COUNT; index++)
        if (strcmp(target, cpu_targets[index]) == 0)
            return (code->cpu[index] = added);
    if (strcmp(target, "opencl") == 0)
        return (code->opencl = added);
    return strcmp(target, "cuda") == 0 && (code->fatbin = added);
}

#endif
