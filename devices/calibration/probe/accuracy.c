/* How many digits a tier's operations give on a device, against the host's long double. */
#include <math.h>
#include <string.h>

#include "devices/calibration/arguments.h"
#include "devices/calibration/probe/probes.h"

enum { ROWS = 2, ITEMS = ROWS * PROBE_ROW };

/* Room for values of any tier. */
union value {
    double wide;
    float words[2];
};

struct table {
    union value a[ITEMS], b[ITEMS], results[OPERATION_COUNT * ITEMS];
};

struct accuracy_test {
    const struct module *module;
    const char *kernel;
    enum operation first, end;
    bool same_bits; /* as the host's scalar code, which a platform's exp and log do not promise */
};

static const char *const operation_names[OPERATION_COUNT] = {
    "a sum",         "a product",  "a multiply-add",
    "a quotient",    "a constant", "a subnormal number",
    "a square root", "exp",        "log"};

static long double value_at(orch_tier tier, const union value *values, int index)
{
    if (tier_traits(tier).storage != STORAGE_FLOAT_PAIR)
        return tier_get(tier, values, (size_t)index);
    return (long double)values[index].words[0] + values[index].words[1];
}

static long double true_result(enum operation operation, long double a, long double b)
{
    switch (operation) {
    case OPERATION_ADD:
        return a + b;
    case OPERATION_MULTIPLY:
        return a * b;
    case OPERATION_MULTIPLY_ADD:
        return a * b + a;
    case OPERATION_DIVIDE:
        return a / b;
    case OPERATION_THIRD:
        return a / 3;
    case OPERATION_SUBNORMAL:
        return a;
    case OPERATION_ROOT:
        return sqrtl(a);
    case OPERATION_EXP:
        return expl(a);
    default:
        return logl(a);
    }
}

/* Positive, so that nothing cancels, with every bit in use, and spread over several binades. */
static void fill_operands(orch_tier tier, struct table *table)
{
    for (int i = 0; i < ITEMS; i++) {
        tier_set(tier, table->a, (size_t)i, exp(3.5 * sin(i + 1.0)));
        tier_set(tier, table->b, (size_t)i, exp(3.5 * cos(1.7 * i)));
    }
}

static status run_on_device(const struct probe *probe, const struct accuracy_test *trial,
                            orch_tier tier, struct table *table, void **memory, orch_error *error)
{
    struct device *device = probe->device;
    const struct kernel *kernel = NULL;
    TRY(device->ops->find_kernel(device, trial->module, tier, trial->kernel, &kernel, error));
    TRY(device->ops->allocate(device, sizeof *table, memory, error));
    TRY(device_upload(device, probe->stream, *memory, table, sizeof *table, error));
    struct table *copy = *memory;
    const struct operation_arguments arguments = {copy->a, copy->b, copy->results, ITEMS};
    const struct extent items = {PROBE_ROW, ROWS, 1};
    TRY(DEVICE_LAUNCH(device, probe->stream, kernel, items, &arguments, 2, error));
    return device_download(device, probe->stream, table, *memory, sizeof *table, error);
}

static status check_digits(const struct accuracy_test *trial, orch_tier tier,
                           const struct table *given, const struct table *found,
                           struct probe_answer *answer)
{
    const double allowed = 14 * tier_traits(tier).roundoff; /* 1e-13 in DF64 */
    double worst = 0;
    for (int operation = trial->first; operation < (int)trial->end; operation++)
        for (int i = 0; i < ITEMS; i++) {
            const long double result = value_at(tier, found->results, operation * ITEMS + i);
            const long double truth =
                true_result((enum operation)operation, value_at(tier, given->a, i),
                            value_at(tier, given->b, i));
            const double relative = (double)fabsl(result / truth - 1);
            if (operation == OPERATION_SUBNORMAL && result == 0)
                return FAIL(&answer->error, STATUS_CHECK_FAILED,
                            "it flushes subnormal numbers to zero, so its bits would not be those "
                            "of other devices");
            if (!(relative <= allowed))
                return FAIL(&answer->error, STATUS_CHECK_FAILED,
                            "wrong answers: %s came out as %.17Lg, not %.17Lg",
                            operation_names[operation], result, truth);
            worst = fmax(worst, relative);
        }
    answer->digits = -log10(fmax(worst, tier_traits(tier).roundoff / 4));
    return STATUS_OK;
}

/* Catches what is too small to cost a digit, such as a multiply-add fused against its tier. */
static status check_bits(const struct accuracy_test *trial, orch_tier tier, struct table *given,
                         const struct table *found, orch_error *error)
{
    const struct cpu_kernel *kernel = trial->module->tiers[tier].cpu[CPU_SCALAR];
    while (strcmp(kernel->name, trial->kernel) != 0)
        kernel++;
    const struct operation_arguments arguments = {given->a, given->b, given->results, ITEMS};
    kernel->run(&arguments, &(struct launch_window){.end = {PROBE_ROW, ROWS, 1}});
    for (int i = (int)trial->first * ITEMS; i < (int)trial->end * ITEMS; i++)
        if (value_at(tier, given->results, i) != value_at(tier, found->results, i))
            return FAIL(error, STATUS_CHECK_FAILED,
                        "wrong rounding: %s differs from the host's in its last bits",
                        operation_names[i / ITEMS]);
    return STATUS_OK;
}

static status run_trial(const struct probe *probe, const struct accuracy_test *trial,
                        orch_tier tier, struct probe_answer *answer)
{
    struct table given = {0};
    fill_operands(tier, &given);
    struct table found = given;
    void *memory = NULL;
    const status ran = run_on_device(probe, trial, tier, &found, &memory, &answer->error);
    probe->device->ops->release(probe->device, memory);
    TRY(ran);
    TRY(check_digits(trial, tier, &given, &found, answer));
    return trial->same_bits ? check_bits(trial, tier, &given, &found, &answer->error) : STATUS_OK;
}

status probe_arithmetic_digits(const struct probe *probe, orch_tier tier,
                               struct probe_answer *answer)
{
    const struct accuracy_test trial = {&probe_arithmetic_module, "probe_arithmetic", OPERATION_ADD,
                                        OPERATION_EXP, true};
    return run_trial(probe, &trial, tier, answer);
}

status probe_function_digits(const struct probe *probe, orch_tier tier, struct probe_answer *answer)
{
    const struct accuracy_test trial = {&probe_functions_module, "probe_functions", OPERATION_EXP,
                                        OPERATION_COUNT, tier == TIER_DF64};
    return run_trial(probe, &trial, tier, answer);
}
