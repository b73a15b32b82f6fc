#include "report/page/html.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void html_text(struct text *html, const char *string)
{
    while (*string) {
        const size_t plain = strcspn(string, "&<>\"'");
        text_add(html, "%.*s", (int)plain, string);
        string += plain;
        if (*string)
            text_add(html, "&#%d;", *string++);
    }
}

void html_element(struct text *html, const char *tag, const char *attributes, const char *string)
{
    if (!*string)
        return;
    text_add(html, "<%s%s>", tag, attributes);
    html_text(html, string);
    text_add(html, "</%s>", tag);
}

void html_base64(struct text *html, const unsigned char *bytes, size_t size)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t start = 0; start < size; start += 3) {
        unsigned bits = 0;
        for (size_t i = start; i < start + 3; i++)
            bits = bits << 8 | (i < size ? bytes[i] : 0);
        char group[] = "====";
        for (size_t i = 0; i < 4 && start + i <= size; i++)
            group[i] = alphabet[bits >> (18 - 6 * i) & 63];
        text_add(html, "%s", group);
    }
}

struct short_text html_number(double value, int digits)
{
    struct short_text out = {"–"};
    if (!isfinite(value))
        return out;
    snprintf(out.text, sizeof out.text, "%.*g", digits, value);
    const double rounded = strtod(out.text, NULL);
    const size_t length = strcspn(out.text, "e");
    const long power = out.text[length] ? strtol(out.text + length + 1, NULL, 10) : 0;
    out.text[length] = '\0';
    if (power > 0 && power < 5)
        snprintf(out.text, sizeof out.text, "%.0f", rounded);
    else if (power != 0)
        snprintf(out.text + length, sizeof out.text - length, "e%ld", power);
    return out;
}

struct short_text html_count(double value)
{
    if (!(value >= 0 && value < 1e15))
        return html_number(value, 3);
    char digits[24];
    const int count = snprintf(digits, sizeof digits, "%.0f", value);
    struct short_text out = {{0}};
    for (int i = 0, length = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            out.text[length++] = ',';
        out.text[length++] = digits[i];
    }
    return out;
}
