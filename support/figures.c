#include "support/figures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *copy_of(orch_figures *figures, const void *bytes, size_t size)
{
    void *copy = malloc(size);
    figures->truncated |= !copy;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static char *copy_of_text(orch_figures *figures, const char *text)
{
    return text ? copy_of(figures, text, strlen(text) + 1) : copy_of(figures, "", 1);
}

static struct model_figure *append(orch_figures *figures, const char *title)
{
    if (figures->count == ORCH_MAX_FIGURES)
        return NULL;
    struct model_figure *figure = &figures->entries[figures->count++];
    *figure = (struct model_figure){.title = copy_of_text(figures, title)};
    return figure;
}

void orch_add_plot(orch_figures *figures, const char *title, const char *across)
{
    struct model_figure *plot = append(figures, title);
    figures->takes_curves = plot != NULL;
    if (plot)
        plot->across = copy_of_text(figures, across);
}

void orch_add_curve(orch_figures *figures, const char *name, const double *x, const double *y,
                    int count)
{
    struct model_figure *plot =
        figures->takes_curves ? &figures->entries[figures->count - 1] : NULL;
    if (!plot || plot->curve_count == ORCH_MAX_CURVES || count < 1)
        return;
    const size_t bytes = (size_t)count * sizeof *x;
    plot->curves[plot->curve_count++] = (struct curve){
        copy_of_text(figures, name), copy_of(figures, x, bytes), copy_of(figures, y, bytes), count};
}

orch_picture *orch_add_picture(orch_figures *figures, const char *title, int width, int height,
                               const double *values)
{
    struct model_figure *picture = width > 0 && height > 0 ? append(figures, title) : NULL;
    figures->takes_curves = false;
    if (!picture)
        return &figures->nowhere;
    picture->width = width;
    picture->height = height;
    picture->values = copy_of(figures, values, (size_t)width * (size_t)height * sizeof *values);
    picture->frame = (orch_picture){{0, 1}, {0, 0}, {width, height}, NAN};
    return &picture->frame;
}

bool figures_have_picture(const orch_figures *figures)
{
    for (int index = 0; index < figures->count; index++)
        if (figures->entries[index].values)
            return true;
    return false;
}

void figures_free(orch_figures *figures)
{
    for (struct model_figure *figure = figures->entries; figure < figures->entries + figures->count;
         figure++) {
        for (int index = 0; index < figure->curve_count; index++) {
            free(figure->curves[index].name);
            free(figure->curves[index].x);
            free(figure->curves[index].y);
        }
        free(figure->title);
        free(figure->across);
        free(figure->values);
    }
    figures->count = 0;
    figures->takes_curves = false;
}
