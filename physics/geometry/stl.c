#include "physics/geometry/stl.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/common.h"
#include "support/encoding.h"
#include "support/numbers.h"

enum { HEADER_BYTES = 84, RECORD_BYTES = 50, NORMAL_BYTES = 12, LONGEST_WORD = 127 };

static uint32_t little_endian(const uint8_t *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static status resize(struct stl *stl, size_t triangles, orch_error *error)
{
    if (triangles > MAX_STL_TRIANGLES)
        return FAIL(error, STATUS_BAD_INPUT, "has over %d triangles; decimate it",
                    MAX_STL_TRIANGLES);
    void *corners = realloc(stl->corners, 3 * triangles * sizeof *stl->corners);
    if (!corners)
        return OUT_OF_MEMORY(error);
    stl->corners = corners;
    return STATUS_OK;
}

static status parse_binary(const uint8_t *bytes, size_t size, struct stl *stl, orch_error *error)
{
    if (size < HEADER_BYTES)
        return FAIL(error, STATUS_BAD_INPUT,
                    "is truncated, or not STL: it has %zu bytes, and a binary header takes %d",
                    size, HEADER_BYTES);
    const size_t count = little_endian(bytes + HEADER_BYTES - 4);
    const size_t room = (size - HEADER_BYTES) / RECORD_BYTES;
    if (count > room)
        return FAIL(error, STATUS_BAD_INPUT,
                    "is truncated, or not STL: its header announces %zu triangles, and it has "
                    "room for %zu",
                    count, room);
    /* Some programs add a few bytes. Whole triangles more mean that the count is wrong. */
    if (count < room)
        return FAIL(error, STATUS_BAD_INPUT,
                    "is damaged, or not STL: its header announces %zu triangles, and it is as long "
                    "as %zu",
                    count, room);
    if (count == 0)
        return STATUS_OK;
    TRY(resize(stl, count, error));
    for (; stl->count < (int)count; stl->count++) {
        const uint8_t *record = bytes + HEADER_BYTES + (size_t)stl->count * RECORD_BYTES;
        for (int i = 0; i < 9; i++) {
            const uint32_t bits = little_endian(record + NORMAL_BYTES + 4 * i);
            float value;
            memcpy(&value, &bits, sizeof value);
            if (!isfinite(value))
                return FAIL(error, STATUS_BAD_INPUT,
                            "has a coordinate that is not finite, in triangle %d", stl->count + 1);
            stl->corners[3 * stl->count + i / 3][i % 3] = value;
        }
    }
    return STATUS_OK;
}

struct stl_scanner {
    const uint8_t *next, *end;
    long line;
    char word[LONGEST_WORD + 1]; /* the latest, fit to print; empty at the end of the file */
};

static void skip_space(struct stl_scanner *scanner)
{
    for (; scanner->next < scanner->end && *scanner->next <= ' '; scanner->next++)
        scanner->line += *scanner->next == '\n';
}

static void scan_word(struct stl_scanner *scanner)
{
    skip_space(scanner);
    size_t length = 0;
    for (; scanner->next<scanner->end && * scanner->next> ' '; scanner->next++)
        if (length < LONGEST_WORD)
            scanner->word[length++] = (char)(*scanner->next < 0x7f ? *scanner->next : '?');
    scanner->word[length] = '\0';
}

static bool word_is(const struct stl_scanner *scanner, const char *keyword)
{
    return strcasecmp(scanner->word, keyword) == 0;
}

/* Some programs write "end solid", and some "outerloop". Makes one word of each such pair. */
static void scan_keyword(struct stl_scanner *scanner)
{
    scan_word(scanner);
    if (!word_is(scanner, "end") && !word_is(scanner, "outer"))
        return;
    const struct stl_scanner first = *scanner;
    scan_word(scanner);
    const size_t length = strlen(first.word);
    memmove(scanner->word + length, scanner->word, LONGEST_WORD - length);
    memcpy(scanner->word, first.word, length);
}

/* The name may follow "solid" or "endsolid" without a space. */
static bool word_starts(const struct stl_scanner *scanner, const char *keyword)
{
    return strncasecmp(scanner->word, keyword, strlen(keyword)) == 0;
}

/* A name takes the rest of its line, unless the whole file is on one. */
static void skip_name(struct stl_scanner *scanner)
{
    for (;;) {
        const struct stl_scanner before = *scanner;
        scan_word(scanner);
        const bool last = scanner->next == scanner->end;
        struct stl_scanner ahead = *scanner;
        scan_word(&ahead);
        if (scanner->line > before.line ||
            (word_is(scanner, "facet") && word_is(&ahead, "normal"))) {
            *scanner = before;
            return;
        }
        if (last)
            return;
    }
}

static status unexpected(const struct stl_scanner *scanner, const char *wanted, orch_error *error)
{
    if (scanner->next == scanner->end)
        return FAIL(error, STATUS_BAD_INPUT, "is truncated: it ends at line %ld, before %s",
                    scanner->line, wanted);
    return FAIL(error, STATUS_BAD_INPUT, "has \"%.40s\" at line %ld, in place of %s", scanner->word,
                scanner->line, wanted);
}

static status expect(struct stl_scanner *scanner, const char *keyword, orch_error *error)
{
    scan_keyword(scanner);
    return word_is(scanner, keyword) ? STATUS_OK : unexpected(scanner, keyword, error);
}

static status parse_vertex(struct stl_scanner *scanner, double vertex[3], orch_error *error)
{
    TRY(expect(scanner, "vertex", error));
    for (int axis = 0; axis < 3; axis++) {
        scan_word(scanner);
        char *rest = NULL;
        vertex[axis] = strtod(scanner->word, &rest);
        if (rest == scanner->word || *rest || rest == scanner->word + LONGEST_WORD ||
            !isfinite((float)vertex[axis]))
            return unexpected(scanner, "a finite number", error);
    }
    return STATUS_OK;
}

static status parse_facet(struct stl_scanner *scanner, double (*corners)[3], orch_error *error)
{
    enum { NORMAL_WORDS = 4 };
    scan_keyword(scanner);
    for (int i = 0; i < NORMAL_WORDS && !word_is(scanner, "outerloop"); i++)
        scan_keyword(scanner);
    if (!word_is(scanner, "outerloop"))
        return unexpected(scanner, "outer loop", error);
    for (int corner = 0; corner < 3; corner++)
        TRY(parse_vertex(scanner, corners[corner], error));
    TRY(expect(scanner, "endloop", error));
    return expect(scanner, "endfacet", error);
}

static status parse_ascii(struct stl_scanner *scanner, struct stl *stl, orch_error *error)
{
    int capacity = 0;
    bool in_solid = false;
    for (scan_keyword(scanner); scanner->word[0] || in_solid; scan_keyword(scanner)) {
        if (word_starts(scanner, in_solid ? "endsolid" : "solid")) {
            in_solid = !in_solid;
            skip_name(scanner);
            continue;
        }
        if (!word_is(scanner, "facet"))
            return unexpected(scanner, in_solid ? "facet or endsolid" : "solid", error);
        in_solid = true;
        if (stl->count == capacity) {
            capacity = MAX(capacity + 1, MIN(2 * capacity, MAX_STL_TRIANGLES));
            TRY(resize(stl, (size_t)capacity, error));
        }
        TRY(parse_facet(scanner, stl->corners + 3 * (size_t)stl->count, error));
        stl->count++;
    }
    return STATUS_OK;
}

/* Binary headers often begin with "solid" too, but a count below 2^24 has a zero byte in it, and a
 * larger one agrees with the size. */
static bool is_ascii(const uint8_t *bytes, size_t size, struct stl_scanner scanner)
{
    scan_word(&scanner);
    if (!word_starts(&scanner, "solid"))
        return false;
    if (size < HEADER_BYTES)
        return true;
    return !memchr(bytes, 0, HEADER_BYTES) &&
           little_endian(bytes + HEADER_BYTES - 4) != (size - HEADER_BYTES) / RECORD_BYTES;
}

static status parse_bytes(const uint8_t *bytes, size_t size, struct stl *stl, orch_error *error)
{
    const bool has_byte_order_mark = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0;
    struct stl_scanner scanner = {
        .next = bytes + (has_byte_order_mark ? 3 : 0), .end = bytes + size, .line = 1};
    if (is_ascii(bytes, size, scanner))
        return parse_ascii(&scanner, stl, error);

    /* Windows' shells redirect into UTF-16. A binary file's count makes it no text at all. */
    char *text = NULL;
    const bool may_be_utf16 = memmem(bytes, MIN(size, HEADER_BYTES), "o\0l\0i\0d", 7) ||
                              memmem(bytes, MIN(size, HEADER_BYTES), "O\0L\0I\0D", 7);
    if (!may_be_utf16 || decode_text("", (const char *)bytes, size, &text, error) != STATUS_OK)
        return parse_binary(bytes, size, stl, error);
    scanner.next = (const uint8_t *)text;
    scanner.end = scanner.next + strlen(text);
    const status result = parse_ascii(&scanner, stl, error);
    free(text);
    return result;
}

status stl_parse(const uint8_t *bytes, size_t size, struct stl *stl, orch_error *error)
{
    *stl = (struct stl){0};
    if (size == 0)
        return FAIL(error, STATUS_BAD_INPUT, "is empty");
    const locale_t locale = c_locale_enter();
    status result = parse_bytes(bytes, size, stl, error);
    c_locale_leave(locale);
    if (result == STATUS_OK && stl->count == 0)
        result = FAIL(error, STATUS_BAD_INPUT, "has no triangles");
    if (result != STATUS_OK) {
        free(stl->corners);
        *stl = (struct stl){0};
    }
    return result;
}
