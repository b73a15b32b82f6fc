#include "support/numbers.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

locale_t c_locale_enter(void)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

void c_locale_leave(locale_t previous)
{
    if (previous)
        freelocale(uselocale(previous));
}

double parse_real(const char *text, char **end)
{
    const locale_t previous = c_locale_enter();
    const double value = strtod(text, end);
    c_locale_leave(previous);
    return value;
}

struct short_text format_exact(double value)
{
    struct short_text out;
    const locale_t previous = c_locale_enter();
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (strtod(out.text, NULL) == value)
            break;
    }
    c_locale_leave(previous);
    return out;
}
