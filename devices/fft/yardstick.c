#include "devices/fft/yardstick.h"

#include <fftw3.h>
#include <stdbool.h>
#include <stdlib.h>

#include "devices/fft/basis.h"
#include "devices/fft/planner.h"
#include "support/common.h"

struct fft_yardstick {
    int cells[3], waves_x, threads;
    double *values, *eigenvalues[3];
    fftw_complex *spectrum;
    fftw_plan to_waves, to_points;
};

static void make_plans(struct fft_yardstick *self)
{
    const int rank = self->cells[2] > 1 ? 3 : 2;
    const int slowest_first[3] = {self->cells[2], self->cells[1], self->cells[0]};
    const int *sizes = slowest_first + 3 - rank;

    if (!planner_borrow(true, self->threads))
        return;
    self->to_waves = fftw_plan_dft_r2c(rank, sizes, self->values, self->spectrum, FFTW_MEASURE);
    self->to_points = fftw_plan_dft_c2r(rank, sizes, self->spectrum, self->values, FFTW_MEASURE);
    planner_give_back();
}

static bool prepare(struct fft_yardstick *self)
{
    const size_t rows = (size_t)self->cells[1] * (size_t)self->cells[2];
    self->values = fftw_alloc_real(rows * (size_t)self->cells[0]);
    self->spectrum = fftw_alloc_complex(rows * (size_t)self->waves_x);
    for (int axis = 0; axis < 3; axis++) {
        const struct line line = {.size = self->cells[axis]};
        self->eigenvalues[axis] = calloc((size_t)line.size, sizeof(double));
        if (!self->eigenvalues[axis])
            return false;
        for (int wave = 0; wave < line.size; wave++)
            self->eigenvalues[axis][wave] =
                basis_eigenvalue(&line, wave) * (double)rows * self->cells[0];
    }
    if (!self->values || !self->spectrum)
        return false;
    make_plans(self);
    return self->to_waves && self->to_points;
}

status fft_yardstick_create(const int cells[3], int threads, struct fft_yardstick **yardstick,
                            orch_error *error)
{
    struct fft_yardstick *self = malloc(sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self = (struct fft_yardstick){
        .cells = {cells[0], cells[1], cells[2]}, .waves_x = cells[0] / 2 + 1, .threads = threads};
    if (!prepare(self)) {
        fft_yardstick_destroy(self);
        return OUT_OF_MEMORY(error);
    }
    *yardstick = self;
    return STATUS_OK;
}

void fft_yardstick_destroy(struct fft_yardstick *yardstick)
{
    if (!yardstick)
        return;
    planner_destroy_plan(true, yardstick->to_waves);
    planner_destroy_plan(true, yardstick->to_points);
    for (int axis = 0; axis < 3; axis++)
        free(yardstick->eigenvalues[axis]);
    fftw_free(yardstick->values);
    fftw_free(yardstick->spectrum);
    free(yardstick);
}

static void divide_row(const struct fft_yardstick *self, int64_t row)
{
    const double across =
        self->eigenvalues[1][row % self->cells[1]] + self->eigenvalues[2][row / self->cells[1]];
    fftw_complex *waves = self->spectrum + row * self->waves_x;
    for (int x = 0; x < self->waves_x; x++) {
        const double eigenvalue = self->eigenvalues[0][x] + across;
        const double factor = eigenvalue > 0 ? 1 / eigenvalue : 0;
        waves[x][0] *= factor;
        waves[x][1] *= factor;
    }
}

double fft_yardstick_seconds(struct fft_yardstick *yardstick)
{
    const int64_t rows = (int64_t)yardstick->cells[1] * yardstick->cells[2];
    for (int64_t point = 0; point < rows * yardstick->cells[0]; point++)
        yardstick->values[point] = (double)(point % 17);

    const double start = wall_seconds();
    fftw_execute(yardstick->to_waves);
#ifdef _OPENMP
#pragma omp parallel for num_threads(yardstick->threads)
#endif
    for (int64_t row = 0; row < rows; row++)
        divide_row(yardstick, row);
    fftw_execute(yardstick->to_points);
    return wall_seconds() - start;
}
