/* The mixings on either side of a GPU's complex DFT. */
#define DIALECT_SCALAR
#include "devices/fft/arguments.h"
#include "numerics/dialect.h"

struct complex_value {
    real real_part, imaginary_part;
};

/* An item's output, and where its two lines start. */
struct pair_item {
    int output, pair;
    bool has_second; /* false for the last of an odd number of lines */
    int64_t lines[2], staged;
};

INLINE struct pair_item locate(const struct mix_arguments *args, struct place at)
{
    const struct line_bundle *lines = &args->lines;
    const int pair = args->entry_stride == 1 ? at.y : at.x;
    struct pair_item item;
    item.pair = pair;
    item.output = args->entry_stride == 1 ? at.x : at.y;
    item.has_second = 2 * pair + 1 < lines->count;
    item.staged = pair * args->pair_stride;
    EACH (part, 2) {
        const int line = 2 * pair + part;
        item.lines[part] = line % lines->inner_count * lines->inner_stride +
                           line / lines->inner_count * lines->outer_stride;
    }
    return item;
}

INLINE void add_product(struct complex_value *sum, const struct mixing_term *weight, real real_part,
                        real imaginary_part)
{
    const real cosine = uniform(weight->real_part), sine = uniform(weight->imaginary_part);
    sum->real_part = mad(cosine, real_part, mad(negate(sine), imaginary_part, sum->real_part));
    sum->imaginary_part = mad(cosine, imaginary_part, mad(sine, real_part, sum->imaginary_part));
}

INLINE void stage(const struct mix_arguments *args, struct pair_item item, struct complex_value sum,
                  struct place at)
{
    const int64_t entry = 2 * (item.staged + item.output * args->entry_stride);
    store(args->staging, entry, sum.real_part, at);
    store(args->staging, entry + 1, sum.imaginary_part, at);
}

/* One point of the two lines whose DFT starts at `staged`. */
INLINE struct complex_value unstage(const struct mix_arguments *args, int64_t staged, int point,
                                    struct place at)
{
    const struct mixing *mixing = &args->mixings[point];
    struct complex_value sum = {literal(0), literal(0)};
    for (int term = 0; term < mixing->count; term++) {
        const int64_t entry = 2 * (staged + mixing->terms[term].source * args->entry_stride);
        add_product(&sum, &mixing->terms[term], load(args->staging, entry, at),
                    load(args->staging, entry + 1, at));
    }
    return sum;
}

KERNEL(mix_before, struct mix_arguments)
{
    const struct pair_item item = locate(args, at);
    const struct mixing *mixing = &args->mixings[item.output];
    struct complex_value sum = {literal(0), literal(0)};
    for (int term = 0; term < mixing->count; term++) {
        const int64_t point = mixing->terms[term].source * args->lines.point_stride;
        add_product(&sum, &mixing->terms[term], load(args->values, item.lines[0] + point, at),
                    item.has_second ? load(args->values, item.lines[1] + point, at) : literal(0));
    }
    stage(args, item, sum, at);
}

/* What mix_after would have stored at a point of a line of the next axis. */
INLINE real value_between(const struct remix_arguments *args, int line, int point, struct place at)
{
    const int inner = line % args->next.lines.inner_count;
    const int outer = line / args->next.lines.inner_count;
    const int last_line = inner * args->line_weights[0] + outer * args->line_weights[1] +
                          point * args->line_weights[2];
    const struct complex_value both = unstage(&args->last, last_line / 2 * args->last.pair_stride,
                                              args->last_is_inner ? inner : outer, at);
    return last_line % 2 ? both.imaginary_part : both.real_part;
}

KERNEL(mix_between, struct remix_arguments)
{
    const struct pair_item item = locate(&args->next, at);
    const struct mixing *mixing = &args->next.mixings[item.output];
    struct complex_value sum = {literal(0), literal(0)};
    for (int term = 0; term < mixing->count; term++) {
        const int point = mixing->terms[term].source;
        add_product(&sum, &mixing->terms[term], value_between(args, 2 * item.pair, point, at),
                    item.has_second ? value_between(args, 2 * item.pair + 1, point, at)
                                    : literal(0));
    }
    stage(&args->next, item, sum, at);
}

KERNEL(mix_after, struct mix_arguments)
{
    const struct pair_item item = locate(args, at);
    const struct complex_value sum = unstage(args, item.staged, item.output, at);
    const int64_t point = item.output * args->lines.point_stride;
    store(args->values, item.lines[0] + point, sum.real_part, at);
    if (item.has_second)
        store(args->values, item.lines[1] + point, sum.imaginary_part, at);
}

KERNEL_TABLE(KERNEL_ENTRY(mix_before), KERNEL_ENTRY(mix_between), KERNEL_ENTRY(mix_after))
