/* Any bytes as a case file. */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!leaves_folder((const char *)bytes, size, NULL))
        assert_refused_or_stable(bytes, size, NULL);
    return 0;
}
