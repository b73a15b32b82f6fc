#include "devices/fft/tile.h"

#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

enum { VECTOR_BYTES = 32, ENTRY_VECTORS = TILE_ENTRY_BYTES / VECTOR_BYTES };

typedef double double_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef float float_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

/* sum += weight * value, for the complex values of one vector. */
SPECIALISED void add_product(bool doubles, bool is_real, const struct mixing_term *weight,
                             const char *value, double_vector *sum)
{
    if (doubles) {
        const double_vector v = *(const double_vector *)value;
        const double_vector turn = weight->imaginary_part.wide * (double_vector){-1, 1, -1, 1};
        double_vector product = weight->real_part.wide * v;
        if (!is_real)
            product += turn * (double_vector){v[1], v[0], v[3], v[2]};
        *sum += product;
    } else {
        const float_vector v = *(const float_vector *)value;
        const float_vector turn =
            weight->imaginary_part.high * (float_vector){-1, 1, -1, 1, -1, 1, -1, 1};
        float_vector product = weight->real_part.high * v;
        if (!is_real)
            product += turn * (float_vector){v[1], v[0], v[3], v[2], v[5], v[4], v[7], v[6]};
        *sum = (double_vector)((float_vector)*sum + product);
    }
}

SPECIALISED void add_term(bool doubles, bool is_real, const struct mixing_term *term,
                          struct entries from, double_vector sums[ENTRY_VECTORS])
{
    const char *source = from.first + term->source * from.stride;
#pragma GCC unroll 8
    for (int vector = 0; vector < ENTRY_VECTORS; vector++)
        add_product(doubles, is_real, term, source + vector * VECTOR_BYTES, &sums[vector]);
}

SPECIALISED void mix_entries(bool doubles, const struct mixing *mixings, int count,
                             struct entries from, struct entries to)
{
    for (int entry = 0; entry < count; entry++) {
        /* In an array this is the next tile, whose stride no hardware prefetcher follows. */
        const char *next = to.first + entry * to.stride + TILE_ENTRY_BYTES;
        __builtin_prefetch(next + TILE_ENTRY_BYTES / 2 - 1, 0, 2);
        __builtin_prefetch(next + TILE_ENTRY_BYTES - 1, 0, 2);

        /* Adding to -0 changes nothing, so the compiler leaves the first addition out. */
        const double_vector nothing =
            doubles ? -(double_vector){0} : (double_vector) - (float_vector){0};
        double_vector sums[ENTRY_VECTORS] = {nothing, nothing, nothing, nothing};
        const struct mixing *mixing = &mixings[entry];
        if (mixing->count == 2) {
            add_term(doubles, false, &mixing->terms[0], from, sums);
            add_term(doubles, false, &mixing->terms[1], from, sums);
        } else if (mixing->count == 1 && mixing->terms[0].imaginary_part.wide == 0) {
            add_term(doubles, true, &mixing->terms[0], from, sums);
        } else if (mixing->count == 1) {
            add_term(doubles, false, &mixing->terms[0], from, sums);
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
