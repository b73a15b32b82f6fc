/* The page's sections. Each adds nothing where it has nothing to show. */
#ifndef REPORT_PAGE_SECTIONS_H
#define REPORT_PAGE_SECTIONS_H

#include "orchestrator/outcome/outcome.h"
#include "support/text.h"

void section_plot(struct text *html, const struct model_figure *plot);
void section_picture(struct text *html, const struct model_figure *picture);
void section_field_map(struct text *html, const struct outcome *outcome);
void section_digits_map(struct text *html, const struct outcome *outcome);
void section_error(struct text *html, const struct outcome *outcome);
void section_time_line(struct text *html, const struct outcome *outcome);
void section_answer(struct text *html, const struct outcome *outcome);
void section_details(struct text *html, const struct outcome *outcome);
void section_devices(struct text *html, const struct outcome *outcome);

#endif
