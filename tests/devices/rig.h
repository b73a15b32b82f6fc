/* An open device with a stream and an array of counters, on which the tests launch a kernel. */
#ifndef TESTS_DEVICES_RIG_H
#define TESTS_DEVICES_RIG_H

#include "devices/registry/discovery.h"
#include "tests/testing.h"

enum { RIG_COUNTERS = 1 << 20 };

extern const struct module visit_module;

struct rig {
    struct device *device;
    struct stream *stream;
    const struct kernel *kernel;
    float *counters; /* on the device; they start at 0 */
};

struct rig rig_open(const char *id, struct device_options options);
void rig_close(struct rig *rig);

/* Queues a launch that adds `amount` to one counter for each item, and is worth a CPU's team. */
status rig_visit(const struct rig *rig, struct extent extent, double amount, orch_error *error);

/* Asserts that the first counters have the value, and that some more after them are still 0. */
void rig_expect(const struct rig *rig, int count, float value);

#endif
