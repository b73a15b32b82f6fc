/* The waves that diagonalise the second difference x[j-1] - 2 x[j] + x[j+1] on a line of points.
 *
 * Everything here comes from integer arithmetic, +, -, *, / and sqrt, and nothing from the C
 * library's sine and cosine, so every machine gets the same bits. */
#ifndef DEVICES_FFT_BASIS_H
#define DEVICES_FFT_BASIS_H

#include "devices/fft/arguments.h"

/* What the value beyond the last point of a line is. */
enum line_end {
    END_PERIODIC,        /* the value at the other end, which is periodic too */
    END_NEUMANN,         /* the last value: no slope, half a spacing on */
    END_DIRICHLET,       /* the last value negated: zero, half a spacing on */
    END_DIRICHLET_POINT, /* zero */
};

/* A line has as many waves as points. They are orthonormal; a lone point's is 1. */
struct line {
    int size;
    enum line_end ends[2];
};

double basis_value(const struct line *line, int wave, int point);

/* Of the negated second difference: from 0, exactly so for a constant wave, to 4. */
double basis_eigenvalue(const struct line *line, int wave);

/* The transform to waves and its inverse are each a mixing of points, a forward complex DFT of this
 * length, and another mixing. Together they have real coefficients, so one DFT serves two lines, as
 * its real and imaginary parts. */
int basis_dft_length(const struct line *line);

enum fft_direction { FFT_TO_WAVES, FFT_TO_POINTS };

/* `before` has an entry for each input of the DFT, and `after` one for each point of the line. */
void basis_mixings(const struct line *line, enum fft_direction direction, struct mixing *before,
                   struct mixing *after);

#endif
