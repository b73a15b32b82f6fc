#include "devices/cpu/target.h"

#include <stdlib.h>

#include "devices/cpu/check_arguments.h"

extern const struct module cpu_check_module;

#ifdef __x86_64__
#include <cpuid.h>

static bool cpu_has_halves(void)
{
    unsigned unused, features = 0;
    return __get_cpuid(1, &unused, &unused, &features, &unused) && (features & bit_F16C);
}
#endif

static bool cpu_has(enum cpu_target target)
{
#ifdef __x86_64__
    if (target == CPU_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    if (target == CPU_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && cpu_has_halves();
#endif
    return target == CPU_SCALAR;
}

static bool tier_agrees(const struct module_code *code, orch_tier tier, enum cpu_target target)
{
    _Alignas(double) char a[sizeof(double[CHECK_ITEMS])], b[sizeof a];
    float floats[CHECK_ITEMS][2];
    uint8_t flags[CHECK_ITEMS];
    for (int item = 0; item < CHECK_ITEMS; item++) {
        tier_set(tier, a, (size_t)item, (item * 7 % 11 - 5.5) / 3);
        tier_set(tier, b, (size_t)item, (item * 5 % 11 - 5.5) / 3);
        floats[item][0] = (float)item / 7;
        floats[item][1] = 1 / (float)(item + 3);
        flags[item] = item < 16 ? 1 : item % 3;
    }
    for (int count = 1; count <= CHECK_ITEMS; count++) {
        _Alignas(double) char results[2][CHECK_RESULTS * sizeof a] = {{0}};
        const struct launch_window window = {.end = {count, 1, 1}};
        for (int run = 0; run < 2; run++)
            code->cpu[run ? target : CPU_SCALAR]->run(
                &(struct check_arguments){a, b, &floats[0][0], flags, results[run]}, &window);
        if (memcmp(results[0], results[1], sizeof results[0]) != 0)
            return false;
    }
    return true;
}

bool cpu_target_agrees(const struct module *check, enum cpu_target target)
{
    for (orch_tier tier = 0; tier < TIER_COUNT; tier++)
        if (check->tiers[tier].cpu[target] && !tier_agrees(&check->tiers[tier], tier, target))
            return false;
    return true;
}

status cpu_choose_target(enum cpu_target *target, orch_error *error)
{
    static const char *const names[CPU_TARGET_COUNT] = {"scalar", "avx2", "avx512"};
    static const char *const choices[CPU_TARGET_COUNT] = {
        "only \"scalar\"", "\"avx2\" or \"scalar\"", "\"avx512\", \"avx2\" or \"scalar\""};
    int best = CPU_SCALAR;
    while (best + 1 < CPU_TARGET_COUNT && cpu_has((enum cpu_target)(best + 1)) &&
           cpu_target_agrees(&cpu_check_module, (enum cpu_target)(best + 1)))
        best++;

    const char *wish = getenv("ORCHESTRATE_CPU");
    for (int candidate = best; candidate >= 0; candidate--)
        if (!wish || !*wish || strcmp(wish, names[candidate]) == 0) {
            *target = (enum cpu_target)candidate;
            return STATUS_OK;
        }
    return FAIL(error, STATUS_BAD_INPUT, "ORCHESTRATE_CPU is \"%s\", but this CPU runs %s", wish,
                choices[best]);
}
