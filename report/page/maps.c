/* The pictures, as bitmaps with a palette: the one format that a browser shows without
 * compression. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "report/page/html.h"
#include "report/page/sections.h"
#include "support/common.h"

enum {
    STOPS = 6,
    SHADES = 254,
    INACTIVE = 254,
    NOT_FINITE = 255,
    HEADER_BYTES = 54,
    PALETTE_BYTES = 4 * 256,
    TALLEST = 340, /* on the page, in pixels */
    MOST_DIGITS = 16,
};

/* Both brighten steadily, so they read in grey and with any colour vision. */
static const unsigned field_colours[STOPS] = {0x141a46, 0x23508f, 0x1f8fa8,
                                              0x5cc49a, 0xc9e583, 0xfffbd6};
static const unsigned digit_colours[STOPS] = {0x4a0d34, 0x9c1f45, 0xdb5440,
                                              0xf49a52, 0xfbd592, 0xfff9e8};

struct map {
    char title[96];
    const char *beyond; /* follows the top of the scale */
    const unsigned *colours;
    double (*value)(const struct pixel *, double rms);
    double rms, least, most;
};

static double magnitude(const struct pixel *pixel, double rms)
{
    (void)rms;
    return pixel->magnitude;
}

static double digits(const struct pixel *pixel, double rms)
{
    if (!isfinite(pixel->difference))
        return NAN;
    return pixel->difference == 0 ? MOST_DIGITS
                                  : fmin(fmax(log10(rms / pixel->difference), 0), MOST_DIGITS);
}

static void measure(struct map *map, const struct picture *picture)
{
    const int count = picture->width * picture->height;
    double squares = 0, active = 0;
    for (int i = 0; i < count; i++) {
        const double value = magnitude(&picture->pixels[i], 0);
        if (!picture->pixels[i].inactive && isfinite(value)) {
            squares += value * value;
            active++;
        }
    }
    map->rms = sqrt(squares / fmax(active, 1));
    map->least = INFINITY;
    map->most = 0;
    for (int i = 0; i < count; i++) {
        const double value = map->value(&picture->pixels[i], map->rms);
        if (!picture->pixels[i].inactive && isfinite(value)) {
            map->least = fmin(map->least, value);
            map->most = fmax(map->most, value);
        }
    }
}

static unsigned char shade_of(const struct map *map, const struct pixel *pixel)
{
    const double value = map->value(pixel, map->rms);
    if (pixel->inactive || !isfinite(value))
        return pixel->inactive ? INACTIVE : NOT_FINITE;
    const double share =
        map->most > map->least ? (value - map->least) / (map->most - map->least) : 0;
    return (unsigned char)lround(fmin(fmax(share, 0), 1) * (SHADES - 1));
}

static unsigned colour_of(const struct map *map, int shade)
{
    if (shade >= SHADES)
        return shade == INACTIVE ? 0x8a919e : 0xff00ff;
    const double position = (double)shade * (STOPS - 1) / (SHADES - 1);
    const int stop = MIN((int)position, STOPS - 2);
    unsigned colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const double from = map->colours[stop] >> shift & 255,
                     to = map->colours[stop + 1] >> shift & 255;
        colour |= (unsigned)lround(from + (to - from) * (position - stop)) << shift;
    }
    return colour;
}

static void add_bitmap(struct text *html, const struct map *map, const struct picture *picture)
{
    const uint32_t width = (uint32_t)picture->width, height = (uint32_t)picture->height;
    const uint32_t pitch = (width + 3) / 4 * 4, start = HEADER_BYTES + PALETTE_BYTES;
    const uint32_t size = start + pitch * height, one_plane_of_bytes = 1 | 8 << 16;
    const uint32_t header[13] = {size, 0, start, 40, width, height, one_plane_of_bytes};
    unsigned char *bytes = calloc(size, 1);
    if (!bytes) {
        html->truncated = true;
        return;
    }
    bytes[0] = 'B';
    bytes[1] = 'M';
    memcpy(bytes + 2, header, sizeof header);
    for (int shade = 0; shade < 256; shade++)
        memcpy(bytes + HEADER_BYTES + 4 * shade, &(uint32_t){colour_of(map, shade)}, 4);
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++)
            bytes[start + y * pitch + x] = shade_of(map, &picture->pixels[y * width + x]);
    text_add(html, "data:image/bmp;base64,");
    html_base64(html, bytes, size);
    free(bytes);
}

static void add_map(struct text *html, const struct map *map, const struct picture *picture)
{
    const double true_aspect =
        (picture->upper[0] - picture->lower[0]) / (picture->upper[1] - picture->lower[1]);
    const double aspect = fmin(fmax(true_aspect, 0.1), 20);
    text_add(html, "<section%s><h2>", aspect > 2.5 ? " class=wide" : "");
    html_text(html, map->title);
    text_add(html, " <span>");
    for (int axis = 0; axis < 2; axis++)
        text_add(html, "%s%c %s to %s", axis ? ", " : "", 'x' + axis,
                 html_number(picture->lower[axis], 4).text,
                 html_number(picture->upper[axis], 4).text);
    if (isfinite(picture->z))
        text_add(html, ", at z = %s", html_number(picture->z, 4).text);
    text_add(html, "%s</span></h2>", aspect != true_aspect ? ", not to scale" : "");

    text_add(html, "<img alt='");
    html_text(html, map->title);
    text_add(html, "' style='aspect-ratio:%.4f;width:min(100%%,%.0fpx)' src='", aspect,
             TALLEST * aspect);
    add_bitmap(html, map, picture);
    text_add(html, "'><div class='scale note'>%s<i style='background:linear-gradient(90deg",
             html_number(map->least, 3).text);
    for (int stop = 0; stop < STOPS; stop++)
        text_add(html, ",#%06x", map->colours[stop]);
    text_add(html, ")'></i>%s%s</div></section>\n", html_number(map->most, 3).text, map->beyond);
}

void section_field_map(struct text *html, const struct outcome *outcome)
{
    const struct picture *picture = &outcome->picture;
    if (!picture->pixels)
        return;
    struct map map = {.beyond = "", field_colours, magnitude};
    const orch_field *field = outcome->outline.system->fields;
    snprintf(map.title, sizeof map.title, field->title == field->name ? "size of %s" : "%s",
             field->title);
    *map.title = (char)toupper((unsigned char)*map.title);
    measure(&map, picture);
    map.least = 0;
    add_map(html, &map, picture);
}

void section_digits_map(struct text *html, const struct outcome *outcome)
{
    const struct picture *picture = &outcome->picture;
    if (!picture->compared)
        return;
    struct map map = {.beyond = " or more", digit_colours, digits};
    snprintf(map.title, sizeof map.title, "Digits of %s that agree",
             outcome->outline.system->fields[0].name);
    measure(&map, picture);
    /* Cells that agree by chance must not wash out the scale. */
    const double fewest = floor(fmin(map.least, MOST_DIGITS));
    map.most = fmin(fewest + 4, MOST_DIGITS);
    map.least = fmin(fewest, MOST_DIGITS - 4);
    add_map(html, &map, picture);
}
