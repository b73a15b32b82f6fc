/* Pieces of HTML. Text from a case file or a device gets into the page only through these. */
#ifndef REPORT_PAGE_HTML_H
#define REPORT_PAGE_HTML_H

#include <stddef.h>

#include "support/text.h"

/* Safe between tags and in a quoted attribute. */
void html_text(struct text *html, const char *string);

/* `attributes` is the page's own, such as " class=note", or "". Adds nothing for an empty
 * string. */
void html_element(struct text *html, const char *tag, const char *attributes, const char *string);

void html_base64(struct text *html, const unsigned char *bytes, size_t size);

/* To so many significant digits; a dash for what is not finite. */
struct short_text html_number(double value, int digits);
struct short_text html_count(double value); /* with its thousands apart */

extern const char page_style[];

#endif
