/* Any bytes as a machine file. */
#include "tests/fuzz/harness.h"

#include "devices/calibration/machine.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    orch_error error;
    struct machine machine = {0};
    write_file("machine.json", bytes, size);
    const status result = machine_read("machine.json", &machine, &error);
    assert_true(result == STATUS_OK || result == STATUS_BAD_INPUT);
    machine_free(&machine);
    return 0;
}
