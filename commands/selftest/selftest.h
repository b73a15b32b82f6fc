/* The parts of `orchestrate selftest`. A check that fails is recorded and the rest go on, so these
 * functions fail only with STATUS_DEVICE_LOST. */
#ifndef COMMANDS_SELFTEST_SELFTEST_H
#define COMMANDS_SELFTEST_SELFTEST_H

#include "commands/command.h"
#include "devices/calibration/machine.h"

enum check_verdict { CHECK_PASSED, CHECK_SLOW, CHECK_SKIPPED, CHECK_FAILED, CHECK_VERDICT_COUNT };

struct checklist {
    struct text *text;
    json_t *checks;
    bool strict; /* a check that is skipped has failed */
    int counts[CHECK_VERDICT_COUNT];
};

/* An open device under test. */
struct tested_device {
    struct checklist *checklist;
    const struct machine_device *figures;
    struct device *device;
    struct stream *stream;
};

void checklist_add(struct checklist *checklist, const char *device, const char *name,
                   enum check_verdict verdict, const char *detail);

/* Records a pass or a failure. `detail` holds the evidence for either. */
status checklist_settle(struct checklist *checklist, const char *device, const char *name,
                        status result, const orch_error *detail);

status selftest_kernels(const struct tested_device *tested);
status selftest_models(const struct tested_device *tested, const struct tested_device *reference);
status selftest_libraries(const struct tested_device *tested);
status selftest_concurrent_products(const struct tested_device *tested); /* of a host device */
status selftest_rates(const struct tested_device *tested);
status selftest_links(struct checklist *checklist, struct device *from, struct device *to);

#endif
