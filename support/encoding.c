/* iconv decodes. Its converters for UTF-16 and Windows-1252 are files, which a bundle must carry;
 * UTF-8 needs none. */
#include "support/encoding.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "support/common.h"

enum { BYTE_ORDER_MARK = 0xFEFF, DOS_END_OF_FILE = 0x1A, LAST_CODE = 0x10FFFF, LONGEST = 4 };

/* Opened at its first use. */
struct converter {
    const char *to, *from;
    iconv_t handle;
    bool missing;
};

/* Returns the bytes of `in` that it took, and sets `room` to what is left of `out`. */
static size_t convert(struct converter *converter, const void *in, size_t size, void *out,
                      size_t *room)
{
    if (!converter->handle) {
        converter->handle = iconv_open(converter->to, converter->from);
        converter->missing = (intptr_t)converter->handle == -1;
    }
    size_t left = size;
    if (!converter->missing)
        iconv(converter->handle, &(char *){(char *)in}, &left, &(char *){out}, room);
    return size - left;
}

static void converter_close(const struct converter *converter)
{
    if (converter->handle && !converter->missing)
        iconv_close(converter->handle);
}

/* Returns the bytes taken: 0 if they are no character. */
static size_t read_character(struct converter *decoder, const char *bytes, size_t size,
                             wchar_t *code)
{
    size_t room = sizeof *code;
    const size_t taken = convert(decoder, bytes, MIN(size, LONGEST), code, &room);
    return room == 0 && *code <= LAST_CODE ? taken : 0;
}

/* With no byte order mark, UTF-16's first character is ASCII, and half of it is a zero byte. */
static const char *encoding_of(const unsigned char *bytes, size_t size)
{
    for (int high = 1; size >= 2 && high >= 0; high--) {
        const int first = 256 * bytes[high] + bytes[!high];
        if (first == BYTE_ORDER_MARK || first < 0x80)
            return high ? "UTF-16LE" : "UTF-16BE";
    }
    return "UTF-8";
}

struct converters {
    struct converter file, windows, utf8;
};

/* A byte that is not UTF-8 is Windows-1252, whose five gaps stand for themselves. Broken UTF-16
 * gives the code 0. */
static size_t read_leniently(struct converters *converters, const char *bytes, size_t size,
                             wchar_t *code)
{
    const size_t taken = read_character(&converters->file, bytes, size, code);
    if (taken > 0)
        return taken;
    if (strcmp(converters->file.from, "UTF-8") != 0)
        *code = 0;
    else if (!read_character(&converters->windows, bytes, 1, code))
        *code = (unsigned char)*bytes;
    return 1;
}

static bool is_control(wchar_t code)
{
    return code < ' ' && (code < '\t' || code > '\r');
}

/* Returns 0, or the line at which the bytes stop being text. */
static int transcode(struct converters *converters, const char *bytes, size_t size, char *out)
{
    const bool utf8 = strcmp(converters->file.from, "UTF-8") == 0;
    int line = 1;
    wchar_t previous = 0;
    for (size_t at = 0; at < size;) {
        if (utf8 && bytes[at] >= ' ' && bytes[at] <= '~') { /* a call of iconv is slow */
            *out++ = bytes[at++];
            previous = ' ';
            continue;
        }
        wchar_t code;
        at += read_leniently(converters, bytes + at, size - at, &code);
        const bool dropped = code == BYTE_ORDER_MARK || (code == '\n' && previous == '\r') ||
                             (code == DOS_END_OF_FILE && at == size);
        previous = code;
        if (dropped)
            continue;
        if (is_control(code))
            return line;
        if (code == '\r' || code == 0x2028 || code == 0x2029)
            code = '\n';
        line += code == '\n';
        size_t room = LONGEST;
        convert(&converters->utf8, &code, sizeof code, out, &room);
        out += LONGEST - room;
    }
    *out = '\0';
    return 0;
}

static status judge(const char *name, const struct converters *converters, int bad_line,
                    orch_error *error)
{
    if (converters->file.missing || converters->windows.missing || converters->utf8.missing)
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "%s: this system's iconv cannot read %s. Save the file as UTF-8.", name,
                    converters->windows.missing ? converters->windows.from : converters->file.from);
    if (bad_line)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s:%d: this is not plain text. Is it the right file? If so, save it as UTF-8.",
                    name, bad_line);
    return STATUS_OK;
}

status decode_text(const char *name, const char *bytes, size_t size, char **text, orch_error *error)
{
    *text = malloc(3 * size + LONGEST);
    if (!*text)
        return OUT_OF_MEMORY(error);
    struct converters converters = {
        .file = {"WCHAR_T", encoding_of((const unsigned char *)bytes, size)},
        .windows = {"WCHAR_T", "CP1252"},
        .utf8 = {"UTF-8", "WCHAR_T"},
    };
    const status result =
        judge(name, &converters, transcode(&converters, bytes, size, *text), error);
    converter_close(&converters.file);
    converter_close(&converters.windows);
    converter_close(&converters.utf8);
    if (result != STATUS_OK) {
        free(*text);
        *text = NULL;
    }
    return result;
}

static int read_utf8(const char *text, wchar_t *code)
{
    *code = (unsigned char)*text;
    if (*code < 0x80)
        return 1;
    struct converter decoder = {"WCHAR_T", "UTF-8"};
    const size_t length = read_character(&decoder, text, strnlen(text, LONGEST), code);
    converter_close(&decoder);
    return (int)length;
}

int utf8_length(const char *text)
{
    wchar_t code;
    return read_utf8(text, &code);
}

char plain_character(const char *text, int *length)
{
    static const struct {
        wchar_t first, last;
        char meant;
    } look_alikes[] = {
        {'\t', '\t', ' '},     {'\v', '\r', ' '},     {0x00A0, 0x00A0, ' '},  {0x2000, 0x200F, ' '},
        {0x202F, 0x202F, ' '}, {0x205F, 0x2060, ' '}, {0x3000, 0x3000, ' '},  {0x2010, 0x2014, '-'},
        {0x2212, 0x2212, '-'}, {0xFF0D, 0xFF0D, '-'}, {0x2018, 0x201B, '\''}, {0x201C, 0x201F, '"'},
    };
    wchar_t code;
    *length = read_utf8(text, &code);
    for (int i = 0; *length > 0 && i < COUNT_OF(look_alikes); i++)
        if (code >= look_alikes[i].first && code <= look_alikes[i].last)
            return look_alikes[i].meant;
    *length = 1;
    return text[0];
}
