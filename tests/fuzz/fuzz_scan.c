/* Any bytes as a scan. Every row that is given lies within the size that was found. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "physics/geometry/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_row(void *context, int y, int z, const double *labels)
{
    const int *size = ((const struct scan_reading *)context)->size;
    const volatile double last = labels[size[0] - 1];
    (void)last;
    if (y < 0 || y >= size[1] || z < 0 || z >= size[2])
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const int file = memfd_create("scan", 0);
    char path[32];
    orch_error error;
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct scan_reading reading = {path, .visit = check_row, .context = &reading};
    if (write(file, bytes, size) == (ssize_t)size)
        (void)(size > 0 && bytes[0] == 0x93 ? scan_read_npy : scan_read_tiff)(&reading, &error);
    close(file);
    return 0;
}
