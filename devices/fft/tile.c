#include "devices/fft/tile.h"

#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

enum { VECTOR_BYTES = 32, ENTRY_VECTORS = TILE_ENTRY_BYTES / VECTOR_BYTES };

typedef double double_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef float float_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

/* sum += weight * value, for the complex values of one vector. */
SPECIALISED void add_product(bool doubles, const struct mixing_term *weight, const char *value,
                             double_vector *sum)
{
    if (doubles) {
        const double_vector v = *(const double_vector *)value;
        const double_vector turn = weight->imaginary_part.wide * (double_vector){-1, 1, -1, 1};
        *sum += weight->real_part.wide * v + turn * (double_vector){v[1], v[0], v[3], v[2]};
    } else {
        const float_vector v = *(const float_vector *)value;
        const float_vector turn =
            weight->imaginary_part.high * (float_vector){-1, 1, -1, 1, -1, 1, -1, 1};
        *(float_vector *)sum +=
            weight->real_part.high * v +
            turn * (float_vector){v[1], v[0], v[3], v[2], v[5], v[4], v[7], v[6]};
    }
}

SPECIALISED void mix_entries(bool doubles, const struct mixing *mixings, int count,
                             struct entries from, struct entries to)
{
    for (int entry = 0; entry < count; entry++) {
        /* In an array this is the next tile, whose stride no hardware prefetcher follows. */
        const char *next = to.first + entry * to.stride + TILE_ENTRY_BYTES;
        __builtin_prefetch(next + TILE_ENTRY_BYTES / 2 - 1, 0, 2);
        __builtin_prefetch(next + TILE_ENTRY_BYTES - 1, 0, 2);

        double_vector sums[ENTRY_VECTORS] = {{0}};
        for (int term = 0; term < mixings[entry].count; term++) {
            const struct mixing_term *weight = &mixings[entry].terms[term];
            const char *source = from.first + weight->source * from.stride;
#pragma GCC unroll 8
            for (int vector = 0; vector < ENTRY_VECTORS; vector++)
                add_product(doubles, weight, source + vector * VECTOR_BYTES, &sums[vector]);
        }
#pragma GCC unroll 8
        for (int vector = 0; vector < ENTRY_VECTORS; vector++)
            ((double_vector *)(to.first + entry * to.stride))[vector] = sums[vector];
    }
}

SPECIALISED void mix(bool doubles, const struct mixing *mixings, int count, struct entries from,
                     struct entries to)
{
    if (doubles)
        mix_entries(true, mixings, count, from, to);
    else
        mix_entries(false, mixings, count, from, to);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void mix_with_avx2(bool doubles,
                                                          const struct mixing *mixings, int count,
                                                          struct entries from, struct entries to)
{
    mix(doubles, mixings, count, from, to);
}
#endif

void tile_mix(bool doubles, const struct mixing *mixings, int count, struct entries from,
              struct entries to)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        mix_with_avx2(doubles, mixings, count, from, to);
        return;
    }
#endif
    mix(doubles, mixings, count, from, to);
}

/* Copies `rows` runs of `count` values. Each side has a stride between rows and one within. */
SPECIALISED void transpose(size_t bytes, int rows, int count, char *to, const ptrdiff_t to_step[2],
                           const char *from, const ptrdiff_t from_step[2])
{
    for (int row = 0; row < rows; row++)
#pragma GCC unroll 8
        for (int index = 0; index < count; index++)
            memcpy(to + row * to_step[0] + index * to_step[1],
                   from + row * from_step[0] + index * from_step[1], bytes);
}

SPECIALISED void gather(size_t bytes, struct loose_lines lines, char *tile)
{
    if (lines.count * bytes < TILE_ENTRY_BYTES)
        memset(tile, 0, (size_t)lines.points * TILE_ENTRY_BYTES);
    transpose(bytes, lines.count, lines.points, tile,
              (ptrdiff_t[]){(ptrdiff_t)bytes, TILE_ENTRY_BYTES}, lines.first,
              (ptrdiff_t[]){lines.line_stride, lines.point_stride});
}

SPECIALISED void scatter(size_t bytes, struct loose_lines lines, const char *tile)
{
    transpose(bytes, lines.count, lines.points, lines.first,
              (ptrdiff_t[]){lines.line_stride, lines.point_stride}, tile,
              (ptrdiff_t[]){(ptrdiff_t)bytes, TILE_ENTRY_BYTES});
}

void tile_gather(bool doubles, const struct loose_lines *lines, char *tile)
{
    if (doubles)
        gather(sizeof(double), *lines, tile);
    else
        gather(sizeof(float), *lines, tile);
}

void tile_scatter(bool doubles, const struct loose_lines *lines, const char *tile)
{
    if (doubles)
        scatter(sizeof(double), *lines, tile);
    else
        scatter(sizeof(float), *lines, tile);
}
