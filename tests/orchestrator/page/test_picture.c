#include "orchestrator/page/picture.h"
#include "tests/orchestrator/record/scripted.h"

static void position_itself(const struct scripted *run, const double point[3], double *values)
{
    memcpy(values, point, 3 * sizeof *point);
    values[FIELD_UY] += run->parameters[0];
}

static void shows_the_middle_plane_and_the_difference(void **state)
{
    (void)state;
    struct scripted *run = scripted_create(6, 4, 5), *other = scripted_create(6, 4, 5);
    run->fields = other->fields = position_itself;
    other->parameters[0] = 0.125;
    scripted_add_body(
        run,
        (struct body){.name = "post", .shape = SHAPE_BOX, .min = {1, 3, 4}, .max = {1.5, 4, 5}});
    struct picture picture;
    struct error error;
    assert_ok(picture_take(&run->flow_case.problem, &run->flow, &other->flow, &picture, &error));
    assert_int_equal(picture.width, 6);
    assert_int_equal(picture.height, 4);
    assert_near(picture.z, 4.25, 0);
    const struct pixel *pixel = &picture.pixels[1 * 6 + 4];
    assert_memory_equal(pixel->velocity, ((double[]){3.25, 2.75, 4.25}), sizeof pixel->velocity);
    assert_near(pixel->difference, 0.125, 0);
    assert_false(pixel->solid);
    assert_true(picture.pixels[3 * 6].solid);
    picture_free(&picture);
    scripted_free(other);
    scripted_free(run);
}

static void a_large_plane_is_thinned(void **state)
{
    (void)state;
    struct scripted *run = scripted_create(1600, 400, 1);
    run->fields = position_itself;
    struct picture picture;
    struct error error;
    assert_ok(picture_take(&run->flow_case.problem, &run->flow, NULL, &picture, &error));
    assert_int_equal(picture.width, 800);
    assert_int_equal(picture.height, 200);
    assert_near(picture.pixels[800 * 200 - 1].velocity[0], picture.upper[0], 0.5);
    assert_near(picture.pixels[800 * 200 - 1].velocity[1], picture.upper[1], 0.5);
    picture_free(&picture);
    scripted_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shows_the_middle_plane_and_the_difference),
        cmocka_unit_test(a_large_plane_is_thinned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
