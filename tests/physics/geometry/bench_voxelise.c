/* Times a ball of a million triangles on 256^3 cells, from its file to its walls. */
#include <stdio.h>

#include "support/common.h"
#include "tests/physics/geometry/scene.h"

static void add_fraction(const struct wall_link *link, void *sum)
{
    *(double *)sum += link->hit.fraction;
}

int main(void)
{
    struct scratch_file file = {0};
    struct stl stl = {0};
    add_ball(&stl, (double[]){128, 128, 128}, 120, 500);
    const struct body body = mesh_body(&file, &stl);

    struct scene scene;
    const double start = wall_seconds();
    scene_make(&scene, unit_grid(256, 256, 256, "xyz"), &body, 1);
    const double classified = wall_seconds();
    double sum = 0;
    const int links = scene_links(&scene, add_fraction, &sum);
    const double end = wall_seconds();

    struct text text = {0};
    survey_describe(&scene.survey, &text);
    printf("%sread, repaired, classified and surveyed in %.2f s\n"
           "%d links of 26 directions found and measured in %.2f s; mean fraction %.4f\n",
           text_string(&text), classified - start, links, end - classified, sum / links);
    text_free(&text);
    scene_free(&scene);
    return 0;
}
