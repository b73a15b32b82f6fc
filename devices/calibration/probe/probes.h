/* The probes that the helper program runs. Wrong answers are STATUS_CHECK_FAILED. */
#ifndef DEVICES_CALIBRATION_PROBE_PROBES_H
#define DEVICES_CALIBRATION_PROBE_PROBES_H

#include "devices/helper/protocol.h"
#include "devices/registry/discovery.h"

extern const struct module probe_arithmetic_module, probe_functions_module;

struct probe {
    struct device *device;
    struct stream *stream;
    bool thorough;
};

/* Each fills its own figures of the answer, and explains a failure there. */
status probe_arithmetic_digits(const struct probe *probe, orch_tier, struct probe_answer *answer);
status probe_function_digits(const struct probe *probe, orch_tier, struct probe_answer *answer);
status probe_arithmetic_rate(const struct probe *probe, orch_tier, struct probe_answer *answer);
status probe_memory(const struct probe *probe, struct probe_answer *answer);

#endif
