/* Any bytes as a --set on a case that uses most keys. */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *override = strndup((const char *)bytes, size);
    if (override && !leaves_folder(channel, strlen(channel), override))
        assert_refused_or_stable(channel, strlen(channel), override);
    free(override);
    return 0;
}
