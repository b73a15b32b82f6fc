/* The pictures, as PNG with a palette, between their axes and above their scale. */
#include <ctype.h>
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#include "report/page/axes.h"
#include "report/page/html.h"
#include "report/page/sections.h"
#include "support/common.h"

enum {
    STOPS = 6,
    SHADES = 254,
    INACTIVE = 254,
    NOT_FINITE = 255,
    MOST_DIGITS = 16,
    /* On the page, in pixels. */
    TALLEST = 320,
    WIDEST = 424,
    WIDEST_ALONE = 980,
};

/* Both brighten steadily, so they read in grey and with any colour vision. */
static const unsigned field_colours[STOPS] = {0x141a46, 0x23508f, 0x1f8fa8,
                                              0x5cc49a, 0xc9e583, 0xfffbd6};
static const unsigned digit_colours[STOPS] = {0x4a0d34, 0x9c1f45, 0xdb5440,
                                              0xf49a52, 0xfbd592, 0xfff9e8};

struct map {
    const struct model_figure *picture;
    const unsigned *colours;
    const char *beyond; /* follows the top of the scale */
    double least, most;
};

static struct map map_of(const struct model_figure *picture)
{
    struct map map = {picture, field_colours, "", INFINITY, -INFINITY};
    for (size_t index = 0; index < (size_t)picture->width * (size_t)picture->height; index++)
        if (isfinite(picture->values[index])) {
            map.least = fmin(map.least, picture->values[index]);
            map.most = fmax(map.most, picture->values[index]);
        }
    if (map.least > 0 && map.least < map.most / 10)
        map.least = 0;
    return map;
}

static unsigned char shade_of(const struct map *map, double value)
{
    if (!isfinite(value))
        return isnan(value) ? INACTIVE : NOT_FINITE;
    const double share =
        map->most > map->least ? (value - map->least) / (map->most - map->least) : 0;
    return (unsigned char)lround(fmin(fmax(share, 0), 1) * (SHADES - 1));
}

/* Channel 0 is red. */
static unsigned char colour_of(const struct map *map, int shade, int channel)
{
    const int shift = 16 - 8 * channel;
    if (shade >= SHADES)
        return (shade == INACTIVE ? 0x8a919e : 0xff00ff) >> shift & 255;
    const double position = (double)shade * (STOPS - 1) / (SHADES - 1);
    const int stop = MIN((int)position, STOPS - 2);
    const double from = map->colours[stop] >> shift & 255,
                 to = map->colours[stop + 1] >> shift & 255;
    return (unsigned char)lround(from + (to - from) * (position - stop));
}

static void add_png(struct text *html, const struct map *map)
{
    const struct model_figure *picture = map->picture;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)picture->width,
                       .height = (png_uint_32)picture->height,
                       .format = PNG_FORMAT_RGB_COLORMAP,
                       .colormap_entries = 256};
    unsigned char palette[256][3];
    for (int index = 0; index < 256 * 3; index++)
        palette[index / 3][index % 3] = colour_of(map, index / 3, index % 3);
    const size_t count = (size_t)picture->width * (size_t)picture->height;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    unsigned char *shades = malloc(count + size);
    for (size_t index = 0; shades && index < count; index++)
        shades[index] = shade_of(map, picture->values[index]);
    const int from_the_lowest_row = -picture->width;
    if (shades && png_image_write_to_memory(&image, shades + count, &size, 0, shades,
                                            from_the_lowest_row, palette)) {
        text_add(html, "data:image/png;base64,");
        html_base64(html, shades + count, size);
    } else {
        html->truncated = true;
    }
    free(shades);
}

static void add_scale(struct text *html, const struct map *map)
{
    const double size = fmax(fabs(map->least), fabs(map->most));
    const int digits = (int)fmin(fmax(log10(size / (map->most - map->least)), 0) + 3, 9);
    text_add(html, "<div class='scale note'>%s<i style='background:linear-gradient(90deg",
             html_number(map->least, digits).text);
    for (int stop = 0; stop < STOPS; stop++)
        text_add(html, ",#%06x", map->colours[stop]);
    text_add(html, ")'></i>%s%s</div>", html_number(map->most, digits).text, map->beyond);
}

static void add_framed_image(struct text *html, const struct map *map, const struct axes *axes)
{
    const double width = AXES_LEFT + axes->pixels[0] + AXES_RIGHT;
    const double height = AXES_TOP + axes->pixels[1] + AXES_BOTTOM;
    text_add(html, "<div class=frame style='max-width:%.0fpx'>", width);
    axes_begin(html, axes, map->picture->title);
    text_add(html, "</svg><img alt='");
    html_text(html, map->picture->title);
    text_add(html, "' style='left:%.2f%%;top:%.2f%%;width:%.2f%%;height:%.2f%%' src='",
             100 * AXES_LEFT / width, 100 * AXES_TOP / height, 100 * axes->pixels[0] / width,
             100 * axes->pixels[1] / height);
    add_png(html, map);
    text_add(html, "'></div>");
}

static void add_map(struct text *html, const struct map *map)
{
    static const char *const names[] = {"x", "y", "z"};
    const orch_picture *frame = &map->picture->frame;
    const double true_aspect =
        (frame->upper[0] - frame->lower[0]) / (frame->upper[1] - frame->lower[1]);
    const unsigned across = (unsigned)frame->axes[0] % 3, up = (unsigned)frame->axes[1] % 3;
    if (!(true_aspect > 0 && isfinite(true_aspect) && frame->upper[0] > frame->lower[0]))
        return;
    const double aspect = fmin(fmax(true_aspect, 0.1), 20);
    const bool wide = aspect > 2.5;
    const double width = fmin(TALLEST * aspect, wide ? WIDEST_ALONE : WIDEST);
    text_add(html, "<section class='figure%s'><h2>", wide ? " wide" : "");
    html_text(html, map->picture->title);
    if (isfinite(frame->depth))
        text_add(html, " <span>at %s = %s</span>", names[(6 - across - up) % 3],
                 html_number(frame->depth, 4).text);
    text_add(html, "%s</h2>", aspect != true_aspect ? " <span>not to scale</span>" : "");
    add_framed_image(html, map,
                     &(struct axes){{width, width / aspect},
                                    {frame->lower[0], frame->lower[1]},
                                    {frame->upper[0], frame->upper[1]},
                                    {names[across], names[up]}});
    add_scale(html, map);
    text_add(html, "</section>\n");
}

void section_picture(struct text *html, const struct model_figure *picture)
{
    const struct map map = map_of(picture);
    add_map(html, &map);
}

/* Its values are the caller's to fill and to free. They are NULL if memory has run out. */
static struct model_figure blank_of(struct text *html, const struct picture *picture, char *title)
{
    double *values = calloc((size_t)picture->width * (size_t)picture->height, sizeof *values);
    html->truncated |= !values;
    return (struct model_figure){.title = title,
                                 .frame = {{0, 1},
                                           {picture->lower[0], picture->lower[1]},
                                           {picture->upper[0], picture->upper[1]},
                                           picture->z},
                                 .width = picture->width,
                                 .height = picture->height,
                                 .values = values};
}

void section_field_map(struct text *html, const struct outcome *outcome)
{
    const struct picture *picture = &outcome->picture;
    if (!picture->pixels || figures_have_picture(&outcome->figures))
        return;
    const orch_field *field = outcome->outline.system->fields;
    char title[96];
    snprintf(title, sizeof title, field->title == field->name ? "Size of %s" : "%s", field->title);
    title[0] = (char)toupper((unsigned char)title[0]);
    const struct model_figure figure = blank_of(html, picture, title);
    for (int index = 0; figure.values && index < picture->width * picture->height; index++) {
        const struct pixel *pixel = &picture->pixels[index];
        figure.values[index] = pixel->inactive ? NAN : fmin(pixel->magnitude, INFINITY);
    }
    if (figure.values)
        section_picture(html, &figure);
    free(figure.values);
}

static void fill_with_digits(const struct picture *picture, double *digits)
{
    const int count = picture->width * picture->height;
    double squares = 0, active = 0;
    for (const struct pixel *pixel = picture->pixels; pixel < picture->pixels + count; pixel++)
        if (!pixel->inactive && isfinite(pixel->magnitude)) {
            squares += pixel->magnitude * pixel->magnitude;
            active++;
        }
    const double rms = sqrt(squares / fmax(active, 1));
    for (int index = 0; index < count; index++) {
        const double difference = picture->pixels[index].difference;
        digits[index] = picture->pixels[index].inactive ? NAN
                        : !isfinite(difference)         ? INFINITY
                        : difference == 0               ? MOST_DIGITS
                                          : fmin(fmax(log10(rms / difference), 0), MOST_DIGITS);
    }
}

void section_digits_map(struct text *html, const struct outcome *outcome)
{
    if (!outcome->picture.compared)
        return;
    char title[96];
    snprintf(title, sizeof title, "Digits of %s that agree",
             outcome->outline.system->fields[0].name);
    const struct model_figure figure = blank_of(html, &outcome->picture, title);
    if (!figure.values)
        return;
    fill_with_digits(&outcome->picture, figure.values);
    /* Cells that agree by chance must not wash out the scale. */
    const double fewest = floor(fmin(map_of(&figure).least, MOST_DIGITS));
    add_map(html, &(struct map){&figure, digit_colours, " or more", fmin(fewest, MOST_DIGITS - 4),
                                fmin(fewest + 4, MOST_DIGITS)});
    free(figure.values);
}
