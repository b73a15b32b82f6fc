/* The public products against MPFR, on the device that is the argument. */
#include <math.h>
#include <mpfr.h>
#include <stdlib.h>

#include "include/orchestrate/products.h"
#include "numerics/tier.h"
#include "orchestrator/boxes/mix.h"
#include "support/common.h"
#include "tests/testing.h"

enum { GAP = 3, BATCH = 2, MOST_VALUES = 1 << 16 };

/* The relative error of a factor, and of an operation. */
static const struct {
    double factor, operation;
} units[] = {
    [ORCH_PRODUCT_FP64] = {0, 0x1p-53},       [ORCH_PRODUCT_DF64] = {0x1p-48, 0x1p-46},
    [ORCH_PRODUCT_FP32] = {0x1p-24, 0x1p-24}, [ORCH_PRODUCT_TF32] = {0x1p-10, 0x1p-23},
    [ORCH_PRODUCT_FP16] = {0x1p-11, 0x1p-23}, [ORCH_PRODUCT_BF16] = {0x1p-8, 0x1p-23},
};

static orch_multiplier *multiplier;
static double a[MOST_VALUES], b[MOST_VALUES], bias[MOST_VALUES], c[MOST_VALUES];

static orch_tier type_of(const orch_product *product)
{
    return product->doubles ? TIER_F64 : TIER_F32;
}

/* From 1/16 to 2 in size, which every format holds in full. */
static void fill(orch_tier type, void *values, uint64_t seed)
{
    for (size_t index = 0; index < MOST_VALUES; index++) {
        const uint64_t bits = mix_bits(seed * MOST_VALUES + index);
        const double size = ldexp(1 + 0x1p-53 * (double)(bits >> 11), -(int)(bits % 5));
        tier_set(type, values, index, bits & 8 ? size : -size);
    }
}

static double entry(const orch_product *product, const orch_matrix *matrix, int member, int row,
                    int column)
{
    const int64_t index =
        matrix->transposed ? column * matrix->row_stride + row : row * matrix->row_stride + column;
    return tier_get(type_of(product), matrix->values, member * matrix->batch_stride + index);
}

struct exact_entry {
    double value, error, sum_of_sizes;
};

static struct exact_entry exactly(const orch_product *product, int member, int row, int column)
{
    const double first = product->bias ? tier_get(type_of(product), bias, column) : 0;
    struct exact_entry exact = {.sum_of_sizes = fabs(first)};
    MPFR_DECL_INIT(sum, 256);
    MPFR_DECL_INIT(term, 256);
    mpfr_set_d(sum, first, MPFR_RNDN);
    for (int index = 0; index < product->depth; index++) {
        mpfr_set_d(term, entry(product, &product->a, member, row, index), MPFR_RNDN);
        mpfr_mul_d(term, term, entry(product, &product->b, member, index, column), MPFR_RNDN);
        mpfr_add(sum, sum, term, MPFR_RNDN);
        exact.sum_of_sizes += fabs(mpfr_get_d(term, MPFR_RNDN));
    }
    if (product->relu && mpfr_sgn(sum) < 0)
        mpfr_set_zero(sum, 1);
    exact.value = mpfr_get_d(sum, MPFR_RNDN);
    const size_t place = ((size_t)member * product->rows + row) * product->columns + column;
    mpfr_sub_d(sum, sum, tier_get(type_of(product), c, place), MPFR_RNDN);
    exact.error = fabs(mpfr_get_d(sum, MPFR_RNDN));
    return exact;
}

static void check(orch_product product)
{
    if (orch_multiply(multiplier, &product) != ORCH_OK)
        fail_msg("%s", orch_multiplier_error(multiplier));
    const double factor = units[product.precision].factor;
    const double share = (2 + factor) * factor + (product.doubles ? 0 : 0x1p-24) +
                         (product.depth + 1) * units[product.precision].operation;
    double worst = 0;
    for (int member = 0; member < BATCH; member++) {
        double gap = 0, size = 0;
        for (int index = 0; index < product.rows * product.columns; index++) {
            const struct exact_entry exact =
                exactly(&product, member, index / product.columns, index % product.columns);
            assert_true(exact.error <= share * exact.sum_of_sizes);
            gap = fmax(gap, exact.error);
            size = fmax(size, fabs(exact.value));
        }
        worst = fmax(worst, gap / size);
    }
    assert_near(product.error, worst, 1e-6 * worst + 0x1p-52);
    if (product.rows * product.columns > 100) /* so it is no finer than was asked for */
        assert_true(worst > factor / 30);
}

static void each_precision_keeps_its_bound_and_knows_its_error(void **state)
{
    (void)state;
    static const int shapes[][3] = {{1, 1, 1}, {3, 17, 1}, {7, 33, 19}, {2, 5, 301}, {259, 3, 5}};
    for (int form = 0; form < 8; form++) {
        orch_product product = {sizeof product,
                                .doubles = form % 2,
                                .batch = BATCH,
                                .c = c,
                                .bias = form % 3 ? NULL : bias,
                                .relu = form > 5,
                                .measure = true};
        fill(type_of(&product), a, 1);
        fill(type_of(&product), b, 2);
        fill(type_of(&product), bias, 3);
        for (int shape = 0; shape < COUNT_OF(shapes); shape++) {
            product.rows = shapes[shape][0];
            product.columns = shapes[shape][1];
            product.depth = shapes[shape][2];
            product.a = (orch_matrix){a, form & 2, (form & 2 ? product.rows : product.depth) + GAP,
                                      form == 1 ? 0 : MOST_VALUES / 2};
            product.b = (orch_matrix){b, form & 4, form & 4 ? product.depth : product.columns,
                                      form == 4 ? 0 : MOST_VALUES / 2 + 1};
            for (product.precision = 0; product.precision <= ORCH_PRODUCT_BF16; product.precision++)
                check(product);
        }
    }
}

static void a_nan_passes_the_relu_and_has_no_error(void **state)
{
    (void)state;
    for (orch_precision precision = 0; precision <= ORCH_PRODUCT_BF16; precision++) {
        orch_product product = {sizeof product,
                                precision,
                                true,
                                1,
                                1,
                                1,
                                .a = {&(double){NAN}},
                                .b = {&(double){1}},
                                .relu = true,
                                .c = c,
                                .measure = true};
        assert_int_equal(orch_multiply(multiplier, &product), ORCH_OK);
        assert_true(isnan(*c) && isnan(product.error));
    }
}

static void a_wrong_call_is_refused(void **state)
{
    (void)state;
    orch_product product = {sizeof product,     .rows = 2, .columns = 2, .depth = 2,
                            .a = {a, false, 1}, .b = {b},  .c = c};
    assert_int_equal(orch_multiply(multiplier, &product), ORCH_BAD_INPUT);
    assert_contains(orch_multiplier_error(multiplier), "row stride");
    orch_multiplier *absent;
    assert_int_equal(orch_multiplier_open("cuda:7", 0, &absent), ORCH_BAD_INPUT);
    assert_int_equal(orch_multiply(absent, &product), ORCH_SYSTEM_FAILED);
    assert_contains(orch_multiplier_error(absent), "no device");
    orch_multiplier_close(absent);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_precision_keeps_its_bound_and_knows_its_error),
        cmocka_unit_test(a_nan_passes_the_relu_and_has_no_error),
        cmocka_unit_test(a_wrong_call_is_refused),
    };
    const bool opened = count == 2 && orch_multiplier_open(arguments[1], 0, &multiplier) == ORCH_OK;
    const int failed = opened ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    orch_multiplier_close(multiplier);
    return failed;
}
