/* Finds and loads shared libraries that the program can do without. */
#ifndef DEVICES_LIBRARY_H
#define DEVICES_LIBRARY_H

#include <stdbool.h>

#include "support/status.h"

enum library_state { LIBRARY_LOADED, LIBRARY_MISSING, LIBRARY_BROKEN };

/* Loads `file` for good from the first place that has it: the loader's own, `folder`, and those in
 * which conda and pip put NVIDIA's libraries. A broken copy is reported, not passed over. One that
 * is cut short is broken, but an empty file counts as missing. */
enum library_state library_open(const char *file, const char *folder, void **handle,
                                orch_error *reason);

/* Whether the loader's own places lack it. Does not load it. */
bool library_is_missing(const char *file);

#endif
