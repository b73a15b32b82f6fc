/* The page's sections. Each adds nothing where it has nothing to show. */
#ifndef ORCHESTRATOR_PAGE_SECTIONS_H
#define ORCHESTRATOR_PAGE_SECTIONS_H

#include <jansson.h>

#include "orchestrator/page/picture.h"
#include "support/text.h"

void section_speed_map(struct text *html, const struct picture *picture);
void section_digits_map(struct text *html, const struct picture *picture);
void section_error(struct text *html, const json_t *report);
void section_time_line(struct text *html, const json_t *report);
void section_results(struct text *html, const json_t *report);
void section_devices(struct text *html, const json_t *report);

#endif
