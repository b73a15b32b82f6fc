/* The finite-volume solver's own dense solve, on a source whose discrete solution is known. */
#include <stdlib.h>

#include "commands/audit/checks.h"
#include "physics/flow/fvm/elliptic.h"

enum { MOST_POINTS = 128, MODE_COUNT = 3 };

/* The source is a sum of these. Each is an eigenvector, so it is solved by a division. */
static const struct {
    double amplitude;
    int waves[3];
} modes[MODE_COUNT] = {{1, {1, 1, 1}}, {0.5, {2, 1, 3}}, {0.25, {3, 4, 2}}};

struct spectrum {
    double shapes[MODE_COUNT][3][MOST_POINTS];
    double source[MODE_COUNT], solution[MODE_COUNT]; /* amplitudes */
};

static void find_spectrum(const struct audit_check *check, struct spectrum *spectrum)
{
    const int size = check->size;
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        double eigenvalue = check->shift;
        for (int axis = 0; axis < 3; axis++) {
            const double turn =
                modes[mode].waves[axis] * (check->ends == END_PERIODIC ? 2 : 1) * M_PI / size;
            eigenvalue += pow(2 * size * sin(turn / 2), 2);
            for (int point = 0; point < size; point++)
                spectrum->shapes[mode][axis][point] =
                    (check->ends == END_DIRICHLET ? sin : cos)(turn * (point + 0.5));
        }
        spectrum->source[mode] = modes[mode].amplitude;
        spectrum->solution[mode] = modes[mode].amplitude / eigenvalue;
    }
}

static double sum_modes(const struct spectrum *spectrum, const double *amplitudes, int size,
                        int point)
{
    const int x = point % size, y = point / size % size, z = point / size / size;
    double sum = 0;
    for (int mode = 0; mode < MODE_COUNT; mode++)
        sum += amplitudes[mode] * spectrum->shapes[mode][0][x] * spectrum->shapes[mode][1][y] *
               spectrum->shapes[mode][2][z];
    return sum;
}

struct solve {
    struct elliptic *elliptic;
    float *values;
    void *memory;
};

static status run_solve(const struct audit_check *check, const struct elliptic_setup *setup,
                        struct solve *solve, struct evidence *evidence, orch_error *error)
{
    struct device *device = setup->device;
    const int points = check->size * check->size * check->size;
    const size_t bytes = (size_t)points * sizeof *solve->values;
    solve->values = malloc(bytes);
    if (!solve->values)
        return OUT_OF_MEMORY(error);
    TRY(device->ops->allocate(device, bytes, &solve->memory, error));
    TRY(elliptic_create(setup, &solve->elliptic, error));
    if (elliptic_transform(solve->elliptic) != FVM_DENSE)
        return FAIL(error, STATUS_SYSTEM_FAILED, "%s: the dense solver could not use its library",
                    device->id);

    struct spectrum spectrum;
    find_spectrum(check, &spectrum);
    for (int point = 0; point < points; point++)
        solve->values[point] = (float)sum_modes(&spectrum, spectrum.source, check->size, point);
    TRY(device_upload(device, setup->stream, solve->memory, solve->values, bytes, error));
    TRY(elliptic_solve(solve->elliptic, check->shift, solve->memory, error));
    TRY(device_download(device, setup->stream, solve->values, solve->memory, bytes, error));
    for (int point = 0; point < points; point++)
        evidence_add(evidence, solve->values[point],
                     sum_modes(&spectrum, spectrum.solution, check->size, point));
    return STATUS_OK;
}

status check_elliptic(const struct audit_check *check, struct workbench *bench,
                      enum gemm_precision precision, struct evidence *evidence, orch_error *error)
{
    struct elliptic_setup setup = {.device = bench->device,
                                   .stream = bench->stream,
                                   .tier = TIER_F32,
                                   .transform = FVM_DENSE,
                                   .tf32 = precision == GEMM_TF32,
                                   .row_stride = check->size,
                                   .plane_stride = check->size * check->size};
    for (int axis = 0; axis < 3; axis++) {
        setup.lines[axis] = (struct line){check->size, {check->ends, check->ends}};
        setup.weights[axis] = check->size * check->size;
    }
    struct solve solve = {0};
    const status result = run_solve(check, &setup, &solve, evidence, error);
    if (solve.elliptic)
        elliptic_destroy(solve.elliptic);
    bench->device->ops->release(bench->device, solve.memory);
    free(solve.values);
    return result;
}
