/* The STL reader. */
#include <stdlib.h>

#include "support/common.h"
#include "tests/physics/geometry/fuzz_stl.h"
#include "tests/physics/geometry/scene.h"

#define FACET                                                                                      \
    "facet normal 0 0 1 outer loop vertex 0 0 0 vertex 1 0 0 vertex 0 1.5E+0 0 endloop endfacet"

static struct stl cuboid(void)
{
    struct stl stl = {0};
    add_cuboid(&stl, (double[]){-1.25, 2, 3}, (double[]){4, 5.5, 6});
    return stl;
}

static void assert_reads_as(const void *bytes, size_t size, const struct stl *expected)
{
    orch_error error;
    struct stl stl;
    assert_ok(stl_parse(bytes, size, &stl, &error));
    assert_int_equal(stl.count, expected->count);
    assert_memory_equal(stl.corners, expected->corners, (size_t)stl.count * sizeof(double[9]));
    free(stl.corners);
}

static void assert_unreadable(const void *bytes, size_t size, const char *part)
{
    orch_error error;
    struct stl stl;
    assert_int_equal(stl_parse(bytes, size, &stl, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, part);
}

static void binary_files_are_read_and_every_truncation_is_refused(void **state)
{
    (void)state;
    struct stl stl = cuboid();
    size_t size = 0;
    uint8_t *bytes = binary_stl(&stl, &size);
    for (int pass = 0; pass < 2; pass++) {
        assert_reads_as(bytes, size, &stl);
        for (size_t cut = 1; cut < size; cut++)
            assert_unreadable(bytes, cut, pass && cut > 5 && cut < 84 ? "" : "truncated");
        memset(bytes, ' ', 80);
        memcpy(bytes, (char[]){'s', 'o', 'l', 'i', 'd'}, 5);
    }
    bytes[80] = 7;
    assert_unreadable(bytes, size, "announces 7 triangles, and it is as long as 12");
    bytes[80] = 12;
    memcpy(bytes + 84 + 50 + 12, &(float){NAN}, 4);
    assert_unreadable(bytes, size, "not finite, in triangle 2");
    free(bytes);
    free(stl.corners);
}

static void ascii_files_are_read_and_every_truncation_is_refused(void **state)
{
    (void)state;
    struct stl stl = cuboid();
    struct text text = ascii_stl(&stl);
    assert_reads_as(text.characters, text.length, &stl);
    for (size_t cut = 1; cut < text.length - strlen(" a part\n"); cut++)
        assert_unreadable(text.characters, cut, "truncated");
    text_free(&text);
    free(stl.corners);
}

static void the_dialects_of_ascii_are_read(void **state)
{
    (void)state;
    static const char *const files[] = {
        "solid " FACET " endsolid",
        "\xef\xbb\xbfsolid Mond \xc3\xa4\r\n" FACET "\r\nendsolid Mond\r\n",
        "  SOLID facet one\n" FACET "\nENDSOLID facet one\n\x1a",
        "solid\nendsolid\nsolid b\n" FACET "\nendsolid b",
        "solid a\n" FACET "\nend solid a\n",
        "solidpart\n" FACET "\nendsolidpart\n",
        "solid\nfacet outerloop vertex 0 0 0 vertex 1 0 0 vertex 0 1.5 0 End Loop end facet end "
        "solid",
        ("solid\nfacet normal -1.#IND nan 0\nouter loop\nvertex 0 0 0\nvertex +1. 0 0\n"
         "vertex 0 1.5 0\nendloop\nendfacet\nendsolid\n"),
    };
    struct stl expected = {1, (double[][3]){{0, 0, 0}, {1, 0, 0}, {0, 1.5, 0}}};
    for (int i = 0; i < COUNT_OF(files); i++)
        assert_reads_as(files[i], strlen(files[i]), &expected);
    static const uint16_t utf16[] = u"\uFEFFsolid a\r\n" FACET "\r\nendsolid a\r\n";
    assert_reads_as(utf16, sizeof utf16 - sizeof *utf16, &expected);
}

static void faults_in_ascii_are_named_with_their_line(void **state)
{
    (void)state;
    static const char *const files[][2] = {
        {"", "is empty"},
        {"solid a\nendsolid a\n", "has no triangles"},
        {"solid\nfacet normal 0 0 1\nouter loop\nvertex 0,5 0 0\n", "\"0,5\" at line 4"},
        {"solid\nfacet normal 0 0 1\nouter loop\nvertex 1e99 0 0\n", "in place of a finite number"},
        {"solid\n" FACET "\nvertex 1 2 3\n", "at line 3, in place of facet or endsolid"},
    };
    for (int i = 0; i < COUNT_OF(files); i++)
        assert_unreadable(files[i][0], strlen(files[i][0]), files[i][1]);
}

/* The fuzzer's own checks, on seeded damage to sound files. */
static void damaged_files_are_refused_or_become_closed_surfaces(void **state)
{
    (void)state;
    struct stl stl = cuboid();
    add_ball(&stl, (double[]){1, 2, 3}, 2, 3);
    struct text text = ascii_stl(&stl);
    size_t sizes[2] = {text.length};
    uint8_t *files[2] = {(uint8_t *)text.characters, binary_stl(&stl, &sizes[1])};
    uint8_t *damaged = malloc(sizes[0]);
    uint64_t seed = 2;
    int accepted = 0;
    for (int trial = 0; trial < 1000; trial++) {
        const size_t size = sizes[trial % 2];
        memcpy(damaged, files[trial % 2], size);
        for (int changes = 0; changes <= trial % 7; changes++) {
            const size_t length = trial % 3 ? 1 : 50, last = size - length;
            memmove(damaged + (size_t)random_between(&seed, 0, (double)last),
                    damaged + (size_t)random_between(&seed, 0, (double)last), length);
        }
        accepted += exercise_stl(damaged, size);
    }
    assert_in_range(accepted, 200, 800);
    free(damaged);
    free(files[1]);
    text_free(&text);
    free(stl.corners);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binary_files_are_read_and_every_truncation_is_refused),
        cmocka_unit_test(ascii_files_are_read_and_every_truncation_is_refused),
        cmocka_unit_test(the_dialects_of_ascii_are_read),
        cmocka_unit_test(faults_in_ascii_are_named_with_their_line),
        cmocka_unit_test(damaged_files_are_refused_or_become_closed_surfaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
