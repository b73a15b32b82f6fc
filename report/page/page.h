/* report.html: one file that needs no network and runs no script. */
#ifndef REPORT_PAGE_PAGE_H
#define REPORT_PAGE_PAGE_H

#include "report/verdict.h"

/* Whatever the outcome lacks is left out, so it serves a run that failed too. */
void page_html(const struct outcome *outcome, const struct verdict *verdict, struct text *html);

#endif
