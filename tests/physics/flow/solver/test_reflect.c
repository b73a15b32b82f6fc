/* The mirror image of a state, on one row that has each kind of component. */
#include "physics/flow/solver/reflect.h"
#include "tests/testing.h"

enum { CELLS = 4 };
enum { EAST, WEST, ALONG, ACROSS, ALONG_UPPER, COMPONENTS };

static struct state_layout layout_of(bool open_end)
{
    const int upper = open_end ? ALONG_UPPER : NO_COMPONENT;
    return (struct state_layout){
        .count = COMPONENTS,
        .components = {
            [EAST] = {"east", true, NO_AXIS, NO_COMPONENT, {{WEST, 1}}},
            [WEST] = {"west", true, NO_AXIS, NO_COMPONENT, {{EAST, 1}}},
            [ALONG] = {"along", true, 0, upper, {{ALONG, -1}}},
            [ACROSS] = {"across", true, 1, NO_COMPONENT, {{ACROSS, 1}}},
            [ALONG_UPPER] = {"upper", true, NO_AXIS, NO_COMPONENT, {{ALONG_UPPER, -1}}},
        }};
}

/* Each value has a part that only a pair's low word holds. */
static void check(bool periodic, bool open_end, const double (*from)[CELLS],
                  const double (*expected)[CELLS])
{
    const struct grid grid = {2, {CELLS, 1, 1}, .periodic = {periodic}};
    const struct state_layout layout = layout_of(open_end);
    float state[COMPONENTS][CELLS][2], image[COMPONENTS][CELLS - 1][2], first[COMPONENTS][2];
    for (int component = 0; component < COMPONENTS; component++)
        for (int x = 0; x < CELLS; x++) {
            state[component][x][0] = (float)from[component][x];
            state[component][x][1] = (float)from[component][x] * 0x1p-70F;
        }

    const struct host_state host = {&grid, &layout, TIER_DF64, state};
    state_reflect(&host, 0, &(orch_region){.size = {1, 1, 1}}, first);
    state_reflect(&host, 0, &(orch_region){{1}, {CELLS - 1, 1, 1}}, image);
    for (int component = 0; component < COMPONENTS; component++)
        for (int x = 0; x < CELLS; x++) {
            const float *pair = x ? image[component][x - 1] : first[component];
            assert_near(pair[0], expected[component][x], 0);
            assert_near(pair[1], expected[component][x] * 0x1p-70, 0);
        }
}

static void partners_swap_and_a_periodic_face_stays(void **state)
{
    (void)state;
    static const double from[COMPONENTS][CELLS] = {
        {1, 2, 3, 4}, {5, 6, 7, 8}, {10, 11, 12, 13}, {20, 21, 22, 23}};
    static const double image[COMPONENTS][CELLS] = {
        {8, 7, 6, 5}, {4, 3, 2, 1}, {-10, -13, -12, -11}, {23, 22, 21, 20}};
    check(true, false, from, image);
    check(true, false, image, from);
}

static void a_wall_face_stays_zero(void **state)
{
    (void)state;
    static const double from[COMPONENTS][CELLS] = {[ALONG] = {0, 11, 12, 13}};
    static const double image[COMPONENTS][CELLS] = {[ALONG] = {0, -13, -12, -11}};
    check(false, false, from, image);
}

static void the_faces_of_open_ends_change_places(void **state)
{
    (void)state;
    static const double from[COMPONENTS][CELLS] = {
        [ALONG] = {10, 11, 12, 13}, [ALONG_UPPER] = {0, 0, 0, 14}};
    static const double image[COMPONENTS][CELLS] = {
        [ALONG] = {-14, -13, -12, -11}, [ALONG_UPPER] = {0, 0, 0, -10}};
    check(false, true, from, image);
    check(false, true, image, from);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partners_swap_and_a_periodic_face_stays),
        cmocka_unit_test(a_wall_face_stays_zero),
        cmocka_unit_test(the_faces_of_open_ends_change_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
