/* Finds the files that are installed with the program, wherever the installation has been moved. */
#ifndef DEVICES_COMPANION_H
#define DEVICES_COMPANION_H

#include <limits.h>
#include <stdbool.h>

/* Looks beside the running program, beside the library and in their libexec, then where it was
 * built. */
bool companion_find(const char *name, const char *built, char path[PATH_MAX]);

#endif
