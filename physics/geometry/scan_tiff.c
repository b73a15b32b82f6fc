/* TIFF stacks, a page for each z. libtiff is opened only when one is read: it brings a dozen
 * decoders, which no other run should wait for or need. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "physics/geometry/body_file.h"
#include "physics/geometry/scan.h"
#include "support/common.h"

#if TIFFLIB_VERSION >= 20221213
#define LIBTIFF_FILE "libtiff.so.6"
#else
#define LIBTIFF_FILE "libtiff.so.5"
#endif

enum { MOST_PAGE_BYTES = 1 << 30 };

// clang-format off
#define TIFF_CALLS(X)                                                                              \
    X(TIFFOpen) X(TIFFClose) X(TIFFReadDirectory) X(TIFFLastDirectory) X(TIFFGetField)             \
    X(TIFFGetFieldDefaulted) X(TIFFIsTiled) X(TIFFTileSize) X(TIFFReadTile) X(TIFFStripSize)       \
    X(TIFFReadEncodedStrip) X(TIFFSetErrorHandler) X(TIFFSetWarningHandler) X(TIFFSetDirectory)
#define TIFF_MEMBER(name) __typeof__(name) *(name);
#define TIFF_FIND(name) missing += !(libtiff.name = (__typeof__(name) *)dlsym(library, #name));
// clang-format on

static struct {
    TIFF_CALLS(TIFF_MEMBER)
    bool is_open;
} libtiff;

static void open_libtiff(void)
{
    void *library = dlopen(LIBTIFF_FILE, RTLD_NOW);
    int missing = 0;
    if (!library)
        return;
    TIFF_CALLS(TIFF_FIND)
    if (!(libtiff.is_open = !missing))
        return;
    libtiff.TIFFSetErrorHandler(NULL); /* they print */
    libtiff.TIFFSetWarningHandler(NULL);
}

/* A page is stored in blocks: tiles, or strips of its whole width. */
struct tiff_page {
    uint32_t width, height, block_width, block_height;
    uint16_t bits;
    struct label_type type;
};

/* Returns what is wrong with it, or NULL. */
static const char *describe_page(TIFF *tiff, struct tiff_page *page)
{
    uint16_t samples = 1, format = SAMPLEFORMAT_UINT;
    uint32_t depth = 1;
    *page = (struct tiff_page){0};
    libtiff.TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page->width);
    libtiff.TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page->height);
    libtiff.TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    libtiff.TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &page->bits);
    libtiff.TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    libtiff.TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &format);
    page->block_width = page->width;
    if (libtiff.TIFFIsTiled(tiff)) {
        libtiff.TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &page->block_width);
        libtiff.TIFFGetField(tiff, TIFFTAG_TILELENGTH, &page->block_height);
    } else {
        libtiff.TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &page->block_height);
        page->block_height = MIN(page->block_height, page->height);
    }
    page->type = (struct label_type){(char)(format <= SAMPLEFORMAT_VOID ? " uifu"[format] : 0),
                                     page->bits == 1 ? 1 : page->bits / 8};
    if (samples != 1 || depth != 1)
        return "it has colours, or several values a pixel. Save it as 8-bit grey, a page for each "
               "slice; in tifffile, with photometric=\"minisblack\"";
    if (!label_type_is_known(page->type) || (page->bits != 1 && page->bits % 8))
        return "its pixels are not numbers of 1, 8, 16, 32 or 64 bits";
    const uint32_t sides[] = {page->width, page->height, page->block_width, page->block_height};
    for (int index = 0; index < COUNT_OF(sides); index++)
        if (sides[index] < 1 || sides[index] > MOST_SCAN_SIDE)
            return "a page must have from 1 to 65536 pixels a side";
    return (double)MAX(page->width, page->block_width) * page->block_height * sizeof(double) >
                   MOST_PAGE_BYTES
               ? "a strip of it is too large; save it in smaller strips or tiles"
               : NULL;
}

static long number_after(const char *description, const char *key)
{
    const char *found = strstr(description, key);
    return found ? strtol(found + strlen(key), NULL, 10) : 1;
}

/* ImageJ and tifffile describe the whole array on the first page. */
static const char *check_description(const char *description, const int size[3])
{
    if (number_after(description, "\nchannels=") > 1 && number_after(description, "\nslices=") > 1)
        return "it has several channels. Split them, and save one";
    if (number_after(description, "\nframes=") > 1 && number_after(description, "\nslices=") > 1)
        return "it has several times. Save one";
    double voxels = (double)number_after(description, "\nimages=") * size[0] * size[1];
    const char *shape = strstr(description, "\"shape\": [");
    if (shape) {
        int long_sides = 0;
        char *at = strchr(shape, '[');
        for (voxels = 1; *at == '[' || *at == ',';) {
            const long side = strtol(at + 1, &at, 10);
            voxels *= (double)side;
            long_sides += side > 1;
        }
        if (long_sides > 3)
            return "its array has more than three axes";
    }
    return voxels > (double)size[0] * size[1] * size[2]
               ? "it has fewer pages than it says: it is cut short, or over 4 GB from ImageJ. Save "
                 "it as BigTIFF or .npy"
               : NULL;
}

static const char *measure(TIFF *tiff, int size[3])
{
    char description[1024] = "";
    const char *text = NULL, *fault = NULL;
    if (libtiff.TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) && text)
        snprintf(description, sizeof description, "%s", text);
    for (size[2] = 1;; size[2]++) {
        struct tiff_page page;
        if ((fault = describe_page(tiff, &page)))
            return fault;
        if (size[2] > 1 && (size[0] != (int)page.width || size[1] != (int)page.height))
            return "its pages differ in size. Remove any preview";
        size[0] = (int)page.width;
        size[1] = (int)page.height;
        if (libtiff.TIFFLastDirectory(tiff))
            return check_description(description, size);
        if (size[2] == MOST_SCAN_SIDE || !libtiff.TIFFReadDirectory(tiff))
            return "it is cut short or damaged, or has over 65536 pages";
    }
}

/* Decodes the band of blocks whose first row is `top`, into whole rows of labels. */
static bool read_band(TIFF *tiff, const struct tiff_page *page, uint32_t top, uint8_t *block,
                      double *labels)
{
    const uint32_t rows = MIN(page->block_height, page->height - top);
    const size_t row_bytes = ((size_t)page->block_width * page->bits + 7) / 8;
    for (uint32_t left = 0; left < page->width; left += page->block_width) {
        const tmsize_t got =
            libtiff.TIFFIsTiled(tiff)
                ? libtiff.TIFFReadTile(tiff, block, left, top, 0, 0)
                : libtiff.TIFFReadEncodedStrip(tiff, top / page->block_height, block, -1);
        if (got < (tmsize_t)(rows * row_bytes))
            return false;
        for (uint32_t y = 0; y < rows; y++)
            for (uint32_t x = 0; x < MIN(page->block_width, page->width - left); x++) {
                const uint8_t *row = block + y * row_bytes;
                labels[(size_t)y * page->width + left + x] =
                    page->bits == 1 ? row[x / 8] >> (7 - x % 8) & 1 : label_at(page->type, row, x);
            }
    }
    return true;
}

static const char *visit_page(TIFF *tiff, int z, const struct scan_reading *reading)
{
    struct tiff_page page;
    const char *fault = describe_page(tiff, &page);
    if (fault)
        return fault;
    const tmsize_t bytes =
        (libtiff.TIFFIsTiled(tiff) ? libtiff.TIFFTileSize : libtiff.TIFFStripSize)(tiff);
    uint8_t *block = bytes > 0 ? malloc((size_t)bytes) : NULL;
    double *labels = calloc((size_t)page.width * page.block_height, sizeof *labels);
    if (!block || !labels)
        fault = "a page is too large for this machine's memory";
    for (uint32_t y = 0; y < page.height && !fault; y++)
        if (y % page.block_height == 0 && !read_band(tiff, &page, y, block, labels))
            fault = "a page is cut short or damaged, or this libtiff lacks its compression";
        else
            reading->visit(reading->context, (int)y, z,
                           labels + (size_t)(y % page.block_height) * page.width);
    free(block);
    free(labels);
    return fault;
}

status scan_read_tiff(struct scan_reading *reading, orch_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct body_file file = {0};
    const status readable = body_file_open(&file, reading->path, error);
    body_file_close(&file);
    TRY(readable);
    pthread_once(&once, open_libtiff);
    if (!libtiff.is_open)
        return FAIL(error, STATUS_BAD_INPUT,
                    "reading %s needs " LIBTIFF_FILE ". Install libtiff, or save the scan as .npy",
                    reading->path);
    TIFF *tiff = libtiff.TIFFOpen(reading->path, "rm");
    if (!tiff)
        return FAIL(error, STATUS_BAD_INPUT, "%s is not a TIFF file, or is damaged", reading->path);
    const char *fault = measure(tiff, reading->size);
    for (int z = 0; reading->visit && !fault && z < reading->size[2]; z++)
        fault = (z ? libtiff.TIFFReadDirectory(tiff) : libtiff.TIFFSetDirectory(tiff, 0))
                    ? visit_page(tiff, z, reading)
                    : "it is damaged";
    libtiff.TIFFClose(tiff);
    return fault ? FAIL(error, STATUS_BAD_INPUT, "%s cannot be used: %s", reading->path, fault)
                 : STATUS_OK;
}
