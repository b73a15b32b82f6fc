/* iconv would do the decoding, but it loads its converters from files that a bundle lacks. */
#include "support/encoding.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "support/common.h"

enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG };

enum { BYTE_ORDER_MARK = 0xFEFF, DOS_END_OF_FILE = 0x1A, NOT_TEXT = 0 };

static bool is_surrogate(uint32_t code)
{
    return code >= 0xD800 && code < 0xE000;
}

static int read_utf8(const unsigned char *bytes, size_t size, uint32_t *code)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    const int length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || (size_t)length > size)
        return 0;
    *code &= 0x7Fu >> length;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3Fu);
    }
    return *code < lowest[length] || *code > 0x10FFFF || is_surrogate(*code) ? 0 : length;
}

static int write_utf8(uint32_t code, char *out)
{
    const int length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (int i = length - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3F));
    out[0] = (char)(length == 1 ? code : (0xFF00u >> length & 0xFF) | code);
    return length;
}

/* It differs from Latin-1, whose bytes are their own code points, only from 0x80 to 0x9F. */
static uint32_t from_windows_1252(unsigned char byte)
{
    static const uint16_t differing[32] = {
        0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};
    return byte >= 0x80 && byte < 0xA0 ? differing[byte - 0x80] : byte;
}

static uint32_t utf16_unit(const unsigned char *bytes, enum encoding encoding)
{
    return encoding == UTF16_LITTLE ? bytes[0] + 256u * bytes[1] : 256u * bytes[0] + bytes[1];
}

/* Returns the bytes taken. */
static size_t read_character(const unsigned char *bytes, size_t size, enum encoding encoding,
                             uint32_t *code)
{
    if (encoding == UTF8) {
        const int length = read_utf8(bytes, size, code);
        if (length == 0)
            *code = from_windows_1252(bytes[0]);
        return (size_t)MAX(length, 1);
    }
    const uint32_t first = size >= 2 ? utf16_unit(bytes, encoding) : NOT_TEXT;
    const uint32_t second = size >= 4 ? utf16_unit(bytes + 2, encoding) : NOT_TEXT;
    if (first >> 10 == 0xD800 >> 10 && second >> 10 == 0xDC00 >> 10) {
        *code = 0x10000 + ((first & 0x3FF) << 10 | (second & 0x3FF));
        return 4;
    }
    *code = is_surrogate(first) ? NOT_TEXT : first;
    return 2;
}

/* With no byte order mark, the first character is ASCII, and half of it is a zero byte. */
static enum encoding detect_encoding(const unsigned char *bytes, size_t size)
{
    for (enum encoding encoding = UTF16_LITTLE; size >= 2 && encoding <= UTF16_BIG; encoding++) {
        const uint32_t first = utf16_unit(bytes, encoding);
        if (first == BYTE_ORDER_MARK || first < 0x80)
            return encoding;
    }
    return UTF8;
}

static bool is_control(uint32_t code)
{
    return code < ' ' && (code < '\t' || code > '\r');
}

/* Returns 0, or the line at which the bytes stop being text. */
static int transcode(const unsigned char *bytes, size_t size, char *out)
{
    const enum encoding encoding = detect_encoding(bytes, size);
    int line = 1;
    uint32_t previous = 0;
    for (size_t at = 0; at < size;) {
        uint32_t code;
        at += read_character(bytes + at, size - at, encoding, &code);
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
        out += write_utf8(code, out);
    }
    *out = '\0';
    return 0;
}

status decode_text(const char *name, const char *bytes, size_t size, char **text,
                   struct error *error)
{
    *text = malloc(3 * size + 1);
    if (!*text)
        return OUT_OF_MEMORY(error);
    const int bad_line = transcode((const unsigned char *)bytes, size, *text);
    if (!bad_line)
        return STATUS_OK;
    free(*text);
    *text = NULL;
    return FAIL(error, STATUS_BAD_INPUT,
                "%s:%d: this is not plain text. Is it the right file? If so, save it as UTF-8.",
                name, bad_line);
}

int utf8_length(const char *text)
{
    uint32_t code;
    return read_utf8((const unsigned char *)text, strnlen(text, 4) + 1, &code);
}

char plain_character(const char *text, int *length)
{
    static const struct {
        uint32_t first, last;
        char meant;
    } look_alikes[] = {
        {'\t', '\t', ' '},     {'\v', '\r', ' '},     {0x00A0, 0x00A0, ' '},  {0x2000, 0x200F, ' '},
        {0x202F, 0x202F, ' '}, {0x205F, 0x2060, ' '}, {0x3000, 0x3000, ' '},  {0x2010, 0x2014, '-'},
        {0x2212, 0x2212, '-'}, {0xFF0D, 0xFF0D, '-'}, {0x2018, 0x201B, '\''}, {0x201C, 0x201F, '"'},
    };
    uint32_t code;
    *length = read_utf8((const unsigned char *)text, strnlen(text, 4) + 1, &code);
    for (int i = 0; *length > 0 && i < COUNT_OF(look_alikes); i++)
        if (code >= look_alikes[i].first && code <= look_alikes[i].last)
            return look_alikes[i].meant;
    *length = 1;
    return text[0];
}
