#include "orchestrator/run/picture.h"

#include "tests/testing.h"

/* Its state is each cell's indices, with y raised by an eighth in the second lane. */
static void describe(const void *config, orch_description *description)
{
    memcpy(description->cells, config, sizeof description->cells);
    description->origin[2] = 3;
    description->spacing[2] = 0.5;
    orch_add_group(description, "place", 3);
}

static status do_nothing(orch_instance *self, orch_error *error)
{
    (void)self, (void)error;
    return STATUS_OK;
}

static void destroy(orch_instance *self)
{
    (void)self;
}

static status export_state(orch_instance *self, const orch_region *row, void *values,
                           orch_error *error)
{
    (void)error;
    for (int x = 0; x < row->size[0]; x++) {
        const double place[] = {x, row->lower[1] + 0.125 * self->lane, row->lower[2]};
        for (int axis = 0; axis < 3; axis++)
            ((double *)values)[axis * row->size[0] + x] = place[axis];
    }
    return STATUS_OK;
}

static status mask(const void *config, const orch_region *row, uint8_t *inactive, orch_error *error)
{
    (void)config, (void)error;
    inactive[0] = row->lower[1] == 3;
    return STATUS_OK;
}

static struct picture picture_of(int *cells, int lane_count)
{
    static const orch_model model = {.describe = describe,
                                     .create = do_nothing,
                                     .destroy = destroy,
                                     .initialise = do_nothing,
                                     .export_state = export_state,
                                     .mask = mask};
    const struct machine_device cpu = {.id = "cpu", .capabilities.is_host = true, .threads = 1};
    orch_error error;
    struct system system;
    struct worker worker;
    struct lane lanes[2];
    struct picture picture = {0};
    assert_ok(system_describe(&system, &model, cells, &error));
    assert_ok(worker_open(&worker, &cpu, &system, &error));
    for (int index = 0; index < 2; index++) {
        lanes[index] = lane_make(&worker, &system, TIER_F64, NULL);
        lanes[index].index = index;
    }
    assert_ok(lanes_call(lanes, 2, lane_initialise, NULL, &error));
    assert_ok(picture_take(lanes, lane_count > 1 ? lanes + 1 : NULL, &picture, &error));
    worker_close(&worker);
    return picture;
}

static void shows_the_middle_plane_and_the_difference(void **state)
{
    (void)state;
    const struct picture picture = picture_of((int[]){6, 4, 5}, 2);
    assert_int_equal(picture.width, 6);
    assert_int_equal(picture.height, 4);
    assert_near(picture.z, 4.25, 0);
    const struct pixel *pixel = &picture.pixels[1 * 6 + 4];
    assert_near(pixel->magnitude, sqrt(4 * 4 + 1 * 1 + 2 * 2), 1e-15);
    assert_near(pixel->difference, 0.125, 0);
    assert_false(pixel->inactive);
    assert_true(picture.pixels[3 * 6].inactive);
    free(picture.pixels);
}

static void a_large_plane_is_thinned_and_a_line_is_not_pictured(void **state)
{
    (void)state;
    const struct picture picture = picture_of((int[]){1600, 400, 1}, 1);
    assert_int_equal(picture.width, 800);
    assert_int_equal(picture.height, 200);
    assert_near(picture.pixels[800 * 200 - 1].magnitude, hypot(1599, 399), 1e-12);
    free(picture.pixels);
    assert_null(picture_of((int[]){100, 1, 1}, 1).pixels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shows_the_middle_plane_and_the_difference),
        cmocka_unit_test(a_large_plane_is_thinned_and_a_line_is_not_pictured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
