/* Rewrites text for libconfig, line for line. libconfig silently misreads some of what people type,
 * answers much else with a bare "syntax error", and differs between versions; all of that is
 * settled here first. Every array becomes a list, so that it may mix types. */
#ifndef SUPPORT_CONFIG_NORMALISE_H
#define SUPPORT_CONFIG_NORMALISE_H

#include "support/text.h"

/* A failure is at "name:line: ". */
status normalise_file(const char *name, const char *text, struct text *out, orch_error *error);

/* The VALUE of an override, for a key at that depth. A failure names no place. */
status normalise_value(const char *text, int depth, struct text *out, orch_error *error);

#endif
