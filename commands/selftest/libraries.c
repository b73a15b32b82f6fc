/* The vendor libraries' products and transforms, against sums on the host. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands/selftest/selftest.h"
#include "devices/fft/fft.h"
#include "devices/gemm/gemm.h"
#include "support/common.h"

/* Multiples of 8, so that tensor cores take part where the precision lets them. */
enum { ROWS = 40, COLUMNS = 24, DEPTH = 64, BATCH = 2 };
enum { AT_B = ROWS * DEPTH, AT_C = AT_B + BATCH * COLUMNS * DEPTH };
enum { VALUES = AT_C + BATCH * ROWS * COLUMNS };

/* The same values on the host and on the device, and what the device made of them. */
struct library_test {
    const struct tested_device *tested;
    orch_tier tier;
    void *given, *found, *memory;
};

static status lay_out(struct library_test *bench, orch_tier tier, orch_error *error)
{
    bench->tier = tier;
    for (int i = 0; i < VALUES; i++)
        tier_set(tier, bench->given, (size_t)i, sin(1.0 + 0.7 * i * i));
    return device_upload(bench->tested->device, bench->tested->stream, bench->memory, bench->given,
                         VALUES * tier_bytes(tier), error);
}

static status collect(const struct library_test *bench, orch_error *error)
{
    return device_download(bench->tested->device, bench->tested->stream, bench->found,
                           bench->memory, VALUES * tier_bytes(bench->tier), error);
}

static double given_at(const struct library_test *bench, int64_t index)
{
    return tier_get(bench->tier, bench->given, (size_t)index);
}

/* The larger of `worst` and a result's error; infinite for NaN. */
static double worse(double worst, const struct library_test *bench, int64_t index, double truth,
                    double scale)
{
    const double gap = fabs(tier_get(bench->tier, bench->found, (size_t)index) - truth) / scale;
    return isnan(gap) ? INFINITY : fmax(worst, gap);
}

static status judge(double worst, double allowed, const char *remark, orch_error *detail)
{
    return FAIL(detail, worst <= allowed ? STATUS_OK : STATUS_CHECK_FAILED,
                "relative error %.1e, of %.0e allowed%s", worst, allowed, remark);
}

static const struct {
    const char *name;
    double allowed;
} products[GEMM_PRECISION_COUNT] = {
    [GEMM_FP64] = {"gemm fp64", 1e-14}, [GEMM_FP32] = {"gemm fp32", 4e-6},
    [GEMM_TF32] = {"gemm tf32", 2e-3},  [GEMM_FP16] = {"gemm fp16", 2e-3},
    [GEMM_BF16] = {"gemm bf16", 2e-2},
};

static double product_error(const struct library_test *bench)
{
    double worst = 0;
    for (int entry = 0; entry < BATCH * ROWS * COLUMNS; entry++) {
        const int row = entry / COLUMNS % ROWS;
        const int column = entry / (ROWS * COLUMNS) * COLUMNS + entry % COLUMNS;
        double sum = 0, size = 0;
        for (int k = 0; k < DEPTH; k++) {
            const double term =
                given_at(bench, row * DEPTH + k) * given_at(bench, AT_B + column * DEPTH + k);
            sum += term;
            size += fabs(term);
        }
        worst = worse(worst, bench, AT_C + entry, sum, size);
    }
    return worst;
}

static status check_product(struct library_test *bench, struct gemm *gemm,
                            enum gemm_precision precision, orch_error *detail)
{
    const struct gemm_ops *ops = bench->tested->device->ops->gemm;
    TRY(lay_out(bench, precision == GEMM_FP64 ? TIER_F64 : TIER_F32, detail));
    char *memory = bench->memory;
    const size_t bytes = tier_bytes(bench->tier);
    const struct gemm_call call = {precision,
                                   ROWS,
                                   COLUMNS,
                                   DEPTH,
                                   BATCH,
                                   .a = {memory, DEPTH, 0, false},
                                   .b = {memory + AT_B * bytes, DEPTH, COLUMNS * DEPTH, true},
                                   .c = {memory + AT_C * bytes, COLUMNS, ROWS * COLUMNS, false}};
    TRY(ops->multiply(gemm, &call, detail));
    TRY(collect(bench, detail));
    return judge(product_error(bench), products[precision].allowed,
                 ops->is_emulated(gemm, precision) ? " (emulated)" : "", detail);
}

/* A run falls back on its own kernels where a library is missing, so that is no failure. One that
 * is there has to work. */
static status settle_opening(const struct tested_device *tested, enum device_library library,
                             const char *name, status opened, const orch_error *detail)
{
    if (opened != STATUS_SYSTEM_FAILED || tested->device->ops->has_library(tested->device, library))
        return checklist_settle(tested->checklist, tested->device->id, name, opened, detail);
    checklist_add(tested->checklist, tested->device->id, name, CHECK_SKIPPED, detail->message);
    return STATUS_OK;
}

static status check_products(struct library_test *bench)
{
    const struct tested_device *tested = bench->tested;
    struct device *device = tested->device;
    orch_error detail;
    struct gemm *gemm = NULL;
    status result = device->ops->gemm->open(device, tested->stream, &gemm, &detail);
    if (result != STATUS_OK)
        return settle_opening(tested, DEVICE_GEMM, "gemm", result, &detail);
    for (int precision = 0; precision < GEMM_PRECISION_COUNT && result == STATUS_OK; precision++) {
        result = check_product(bench, gemm, (enum gemm_precision)precision, &detail);
        result = checklist_settle(tested->checklist, device->id, products[precision].name, result,
                                  &detail);
    }
    if (result == STATUS_OK && device->capabilities.is_host)
        result = selftest_concurrent_products(tested);
    device->ops->gemm->close(gemm);
    return result;
}

enum { NX = 6, NY = 5, NZ = 7, ROW = 8, PLANE = ROW * NY, POINTS = NX * NY * NZ };

static const struct {
    const char *name;
    struct line lines[3];
} transforms[] = {
    {"periodic", {{NX}, {NY}, {NZ}}},
    {"walled",
     {{NX, {END_NEUMANN, END_NEUMANN}},
      {NY, {END_DIRICHLET_POINT, END_DIRICHLET_POINT}},
      {NZ, {END_NEUMANN, END_DIRICHLET}}}},
};

/* Value (i, j, k) of the transformed array. */
static double true_wave(const struct library_test *bench, const struct fft_shape *shape,
                        bool half_spectrum, int i, int j, int k)
{
    double sum = 0;
    for (int point = 0; point < POINTS; point++) {
        const int x = point % NX, y = point / NX % NY, z = point / (NX * NY), wave = i / 2;
        const double phase =
            2 * M_PI * ((double)(wave * x) / NX + (double)(j * y) / NY + (double)(k * z) / NZ);
        const double weight = half_spectrum ? (i % 2 ? -sin(phase) : cos(phase))
                                            : basis_value(&shape->lines[0], i, x) *
                                                  basis_value(&shape->lines[1], j, y) *
                                                  basis_value(&shape->lines[2], k, z);
        sum += weight * given_at(bench, x + y * ROW + z * PLANE);
    }
    return sum;
}

static status check_transform(struct library_test *bench, const struct fft_shape *shape,
                              struct fft *fft, orch_error *detail)
{
    const struct fft_ops *ops = bench->tested->device->ops->fft;
    const double gain = fft->half_spectrum ? POINTS : 1;
    double worst = 0;
    TRY(lay_out(bench, shape->doubles ? TIER_F64 : TIER_F32, detail));
    for (int direction = FFT_TO_WAVES; direction <= FFT_TO_POINTS; direction++) {
        const bool waves = direction == FFT_TO_WAVES;
        TRY(ops->transform(fft, (enum fft_direction)direction, bench->memory, detail));
        TRY(collect(bench, detail));
        for (int index = 0; index < PLANE * NZ; index++) {
            const int i = index % ROW, j = index / ROW % NY, k = index / PLANE;
            if (waves && (i < NX || fft->half_spectrum))
                worst = worse(worst, bench, index,
                              true_wave(bench, shape, fft->half_spectrum, i, j, k), sqrt(gain));
            else if (i < NX)
                worst = worse(worst, bench, index, gain * given_at(bench, index), gain);
        }
    }
    return judge(worst, shape->doubles ? 1e-13 : 1e-5, "", detail);
}

static status check_shape(struct library_test *bench, int transform, bool doubles)
{
    const struct tested_device *tested = bench->tested;
    struct device *device = tested->device;
    struct fft_shape shape = {.row_stride = ROW, .plane_stride = PLANE, .doubles = doubles};
    memcpy(shape.lines, transforms[transform].lines, sizeof shape.lines);
    char name[64];
    snprintf(name, sizeof name, "fft %s %s", transforms[transform].name, doubles ? "fp64" : "fp32");

    orch_error detail;
    struct fft *fft = NULL;
    void *workspace = NULL;
    status result = device->ops->allocate(
        device, fft_workspace_bytes(&shape, &device->capabilities), &workspace, &detail);
    if (result == STATUS_OK)
        result = device->ops->fft->open(device, tested->stream, &shape, workspace, &fft, &detail);
    if (result == STATUS_OK) {
        result = check_transform(bench, &shape, fft, &detail);
        result = checklist_settle(tested->checklist, device->id, name, result, &detail);
        device->ops->fft->close(fft);
    } else {
        result = settle_opening(tested, DEVICE_FFT, name, result, &detail);
    }
    device->ops->release(device, workspace);
    return result;
}

static status check_all(struct library_test *bench)
{
    struct device *device = bench->tested->device;
    orch_error error;
    const status equipped =
        bench->given && bench->found
            ? device->ops->allocate(device, VALUES * sizeof(double), &bench->memory, &error)
            : OUT_OF_MEMORY(&error);
    if (equipped != STATUS_OK)
        return checklist_settle(bench->tested->checklist, device->id, "libraries", equipped,
                                &error);
    TRY(check_products(bench));
    for (int transform = 0; transform < COUNT_OF(transforms); transform++) {
        TRY(check_shape(bench, transform, true));
        TRY(check_shape(bench, transform, false));
    }
    return STATUS_OK;
}

status selftest_libraries(const struct tested_device *tested)
{
    struct library_test bench = {tested, .given = calloc(VALUES, sizeof(double)),
                                 .found = calloc(VALUES, sizeof(double))};
    const status result = check_all(&bench);
    tested->device->ops->release(tested->device, bench.memory);
    free(bench.given);
    free(bench.found);
    return result;
}
