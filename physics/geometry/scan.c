#include "physics/geometry/scan.h"

#include <string.h>
#include <strings.h>

static bool ends_with(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

bool is_a_scan(const char *path)
{
    return ends_with(path, ".npy") || ends_with(path, ".tif") || ends_with(path, ".tiff");
}

status scan_read(struct scan_reading *reading, orch_error *error)
{
    return (ends_with(reading->path, ".npy") ? scan_read_npy : scan_read_tiff)(reading, error);
}

bool label_type_is_known(struct label_type type)
{
    const bool wide = type.bytes == 4 || type.bytes == 8;
    if (type.kind == 'f')
        return wide;
    return type.kind && strchr("bui", type.kind) && (wide || type.bytes == 1 || type.bytes == 2);
}

double label_at(struct label_type type, const void *values, int64_t index)
{
    const uint8_t *bytes = (const uint8_t *)values + index * type.bytes;
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {0};
    for (int byte = 0; byte < type.bytes; byte++)
        value.bits |= (uint64_t)bytes[type.swapped ? type.bytes - 1 - byte : byte] << 8 * byte;
    const int unused = 64 - 8 * type.bytes;
    if (type.kind == 'f')
        return type.bytes == 4 ? value.narrow : value.wide;
    return type.kind == 'i' ? (double)((int64_t)(value.bits << unused) >> unused)
                            : (double)value.bits;
}
