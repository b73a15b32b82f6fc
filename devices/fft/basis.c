#include "devices/fft/basis.h"

#include <math.h>
#include <stdbool.h>

/* The Taylor series of the cosine (power 0) or the sine (power 1), for angles up to pi / 4. */
static double series(double angle, int power)
{
    double sum = 1;
    for (int order = 20 + power; order > 1; order -= 2)
        sum = 1 - sum * angle * angle / (order * (order - 1));
    return power ? sum * angle : sum;
}

/* cos(2 pi part / whole), brought into the first eighth of a turn without rounding. */
static double cosine_of_turns(int64_t part, int64_t whole)
{
    part = (part % whole + whole) % whole;
    if (2 * part > whole)
        part = whole - part;
    const bool negative = 4 * part > whole;
    const int64_t quarters = negative ? 2 * whole - 4 * part : 4 * part;
    const bool steep = 2 * quarters > whole;
    const double angle = M_PI_2 * (double)(steep ? whole - quarters : quarters) / (double)whole;
    return negative ? -series(angle, steep) : series(angle, steep);
}

static double sine_of_turns(int64_t part, int64_t whole)
{
    return cosine_of_turns(4 * part - whole, 4 * whole);
}

/* Every kind of line has waves of one form. With point j at place m of a DFT,
 *
 *     wave k at j = +-norm cos(2 pi ((k + half_waves / 2) (m + quarters / 4) / length - lag / 8))
 *
 * A periodic line has Hartley's waves. Between two ends that lie half a spacing out, the odd points
 * are folded back behind the even ones (Makhoul 1980); any other line is padded with zeros. */
struct form {
    int64_t span; /* from one end to the other, in half spacings */
    int64_t length, half_waves, quarters, lag;
    bool folded;
};

static struct form form_of(const struct line *line)
{
    const enum line_end lower = line->ends[0], upper = line->ends[1];
    const int64_t size = line->size;
    if (lower == END_PERIODIC)
        return (struct form){.span = size, .length = size, .lag = 1};

    const int64_t span = 2 * size + (lower == END_DIRICHLET_POINT) + (upper == END_DIRICHLET_POINT);
    const bool folded = span == 2 * size;
    return (struct form){
        .span = span,
        .length = folded ? size : span,
        .half_waves = (lower != END_NEUMANN) + (upper != END_NEUMANN),
        .quarters = folded ? 1 : (lower == END_DIRICHLET_POINT ? 4 : 2),
        .lag = lower == END_NEUMANN ? 0 : 2,
        .folded = folded,
    };
}

static int64_t place_of(const struct form *form, int point)
{
    if (!form->folded)
        return point;
    return point % 2 ? form->length - 1 - point / 2 : point / 2;
}

static double sign_of(const struct form *form, int point)
{
    const bool odd_about_upper_end = (form->lag == 2) != (form->half_waves == 1);
    return form->folded && point % 2 && odd_about_upper_end ? -1 : 1;
}

static double norm_of(const struct form *form, int wave)
{
    if (form->lag == 1)
        return sqrt(2 / (double)form->length);
    const bool constant_magnitude = (2 * (int64_t)wave + form->half_waves) % form->span == 0;
    return sqrt((constant_magnitude ? 2 : 4) / (double)form->span);
}

/* The wave's angle at a place, in turns of 8 * length. */
static int64_t angle_of(const struct form *form, int wave, int64_t place)
{
    return (2 * (int64_t)wave + form->half_waves) * (4 * place + form->quarters) -
           form->lag * form->length;
}

double basis_value(const struct line *line, int wave, int point)
{
    const struct form form = form_of(line);
    return sign_of(&form, point) * norm_of(&form, wave) *
           cosine_of_turns(angle_of(&form, wave, place_of(&form, point)), 8 * form.length);
}

double basis_eigenvalue(const struct line *line, int wave)
{
    const struct form form = form_of(line);
    const double sine = sine_of_turns(2 * (int64_t)wave + form.half_waves, 4 * form.span);
    return 4 * sine * sine;
}

int basis_dft_length(const struct line *line)
{
    return (int)form_of(line).length;
}

/* Adds the term size * exp(2 pi i angle / (8 length)) * input[source]. */
static void add_term(struct mixing *mixing, int64_t source, double size, int64_t angle,
                     const struct form *form)
{
    mixing->terms[mixing->count++] = (struct mixing_term){
        .source = (int)source,
        .real_part = constant_of(size * cosine_of_turns(angle, 8 * form->length)),
        .imaginary_part = constant_of(size * sine_of_turns(angle, 8 * form->length)),
    };
}

/* A cosine is two exponentials, and each is one output of the DFT. The way back is the transpose,
 * and the matrix of a DFT is symmetric. */
void basis_mixings(const struct line *line, enum fft_direction direction, struct mixing *before,
                   struct mixing *after)
{
    const struct form form = form_of(line);
    for (int place = 0; place < form.length; place++)
        before[place] = (struct mixing){0};
    for (int index = 0; index < line->size; index++)
        after[index] = (struct mixing){0};

    for (int index = 0; index < line->size; index++) {
        const int64_t place = place_of(&form, index), twist = -4 * form.half_waves * place;
        const int64_t opposite = (2 * form.length - index - form.half_waves) % form.length;
        const int64_t angle = angle_of(&form, index, 0);
        const double sign = sign_of(&form, index), half = norm_of(&form, index) / 2;
        if (direction == FFT_TO_WAVES) {
            add_term(&before[place], index, sign, twist, &form);
            add_term(&after[index], index, half, -angle, &form);
            add_term(&after[index], opposite, half, angle, &form);
        } else {
            add_term(&before[index], index, half, -angle, &form);
            add_term(&before[opposite], index, half, angle, &form);
            add_term(&after[index], place, sign, twist, &form);
        }
    }
}
