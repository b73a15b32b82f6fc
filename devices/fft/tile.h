/* A tile holds a few neighbouring lines in a CPU's cache: entry j has point j of each of them, and
 * pairs of lines are the parts of complex values. */
#ifndef DEVICES_FFT_TILE_H
#define DEVICES_FFT_TILE_H

#include <stdbool.h>
#include <stddef.h>

#include "devices/fft/arguments.h"

enum { TILE_ENTRY_BYTES = 128 };

/* Entries `stride` bytes apart: a tile, or lines of an array that are adjacent in memory. */
struct entries {
    char *first;
    ptrdiff_t stride;
};

/* Entry j of `to` becomes mixing j of the entries of `from`. */
void tile_mix(bool doubles, const struct mixing *mixings, int count, struct entries from,
              struct entries to);

/* Lines that are too few to fill an entry, or not adjacent. Strides are in bytes. */
struct loose_lines {
    char *first;
    ptrdiff_t line_stride, point_stride;
    int count, points;
};

/* Lines that are absent are gathered as zeros. */
void tile_gather(bool doubles, const struct loose_lines *lines, char *tile);
void tile_scatter(bool doubles, const struct loose_lines *lines, const char *tile);

#endif
