/* A factor against time, from a table that repeats. */
#ifndef SUPPORT_WAVEFORM_H
#define SUPPORT_WAVEFORM_H

#include <stdint.h>

#include "support/status.h"

enum { MOST_WAVEFORM_BYTES = 1 << 24 };

/* Times rise. The period is from the first to the last. */
struct waveform {
    uint64_t hash; /* of the numbers */
    int count;
    struct {
        double time, factor;
    } rows[];
};

/* From CSV as spreadsheets save it, in any of decode_text's encodings. STATUS_BAD_INPUT names the
 * file and the line. The caller frees the waveform, after a failure too. */
status waveform_read(const char *path, struct waveform **waveform, orch_error *error);
status waveform_parse(const char *name, char *text, struct waveform **waveform, orch_error *error);

/* By straight lines between the rows. */
double waveform_at(const struct waveform *waveform, double time);

#endif
