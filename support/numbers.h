/* Numbers as text, whatever locale the host program has set. */
#ifndef SUPPORT_NUMBERS_H
#define SUPPORT_NUMBERS_H

#include <locale.h>

#include "support/text.h"

/* Between these two, the calling thread prints and reads as in the "C" locale. They nest. */
locale_t c_locale_enter(void);
void c_locale_leave(locale_t previous);

/* strtod, always with a decimal point. */
double parse_real(const char *text, char **end);

/* The shortest of 15, 16 or 17 digits that reads back as the same value. */
struct short_text format_exact(double value);

#endif
