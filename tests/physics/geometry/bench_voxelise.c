/* Times a ball of a million triangles on 256^3 cells, from its file to its walls. */
#include <stdio.h>
#include <stdlib.h>

#include "support/common.h"
#include "tests/physics/geometry/scene.h"

enum { MOST_LINKS = 2000000 };

static void keep_link(const struct wall_link *link, void *next)
{
    *(*(struct wall_link **)next)++ = *link;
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

    struct wall_link *links = calloc(MOST_LINKS, sizeof *links), *next = links;
    const int count = scene_links(&scene, keep_link, &next);
    const double listed = wall_seconds();
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += geometry_hit(scene.geometry, &scene.grid, 0, links[i].start, links[i].step).fraction;
    const double end = wall_seconds();

    orch_results facts = {0};
    survey_add_facts(&scene.survey, &facts);
    printf("%sread, repaired, classified and surveyed in %.2f s\n"
           "%d links of 26 directions measured in %.2f s; mean fraction %.4f\n",
           text_string(&facts.notes), classified - start, count, end - listed, sum / count);
    free(links);
    results_free(&facts);
    scene_free(&scene);
    return 0;
}
