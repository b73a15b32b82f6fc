/* report.html: one file that needs no network and runs no script. */
#ifndef ORCHESTRATOR_PAGE_PAGE_H
#define ORCHESTRATOR_PAGE_PAGE_H

#include <jansson.h>

#include "orchestrator/page/picture.h"

/* Draws the report and the picture. Whatever is missing from them is left out, so it serves a run
 * that failed too. STATUS_SYSTEM_FAILED if it cannot be written. */
status page_write(const char *folder, const json_t *report, const struct picture *picture,
                  struct error *error);

#endif
