/* Whole files, read with a limit and replaced so that a crash leaves the old one or the new. */
#ifndef SUPPORT_FILES_H
#define SUPPORT_FILES_H

#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#include "support/status.h"

/* The caller frees *bytes, which has a NUL after its `size` bytes. STATUS_BAD_INPUT if the file is
 * absent, unreadable, a folder or larger than `limit`. A pipe is read to its end. */
status file_read(const char *path, size_t limit, char **bytes, size_t *size, orch_error *error);

/* Failures of the next three are STATUS_SYSTEM_FAILED, and leave `path` as it was. */

/* Writes beside `path`, then commits. Several processes may race: one's whole file wins. */
status file_replace(const char *path, const void *bytes, size_t size, orch_error *error);

/* For a file that a library has written and closed in the same folder: flushes it to the disk,
 * renames it to `path` and flushes the folder. On failure it removes `written`, and sets errno. */
status file_commit(const char *written, const char *path, orch_error *error);

/* Makes the folder and its parents; succeeds if it is there already. */
status folder_make(const char *path, orch_error *error);

/* Where the user's cache for this program is, or would be. False if there is no such place. */
bool cache_folder(char folder[PATH_MAX]);

/* Whether the `facts` of a name are those of the file that is open as `descriptor`. */
bool file_is_open_as(const struct stat *facts, int descriptor);

/* False only if it is known to be absent, so that a failing disk does not look empty. */
bool file_exists(const char *folder, const char *name);

/* Whether the file is empty, or what it begins with matches a pattern as in fnmatch. */
bool file_begins_as(const char *path, const char *pattern);

/* Returned by value, so that it can stand in an argument list. Empty if it is too long. */
struct file_path {
    char text[PATH_MAX];
};
struct file_path path_in(const char *folder, const char *name);

/* Puts `name` wherever the message has `path`. What then exceeds the capacity is cut off. */
void path_substitute(char *message, size_t capacity, const char *path, const char *name);

/* The caller frees these; NULL if memory runs out. */
char *path_join(const char *folder, const char *name); /* just `name` if that is absolute */
char *path_folder(const char *path);                   /* "." if it names none */
char *path_stem(const char *path);                     /* without folder and extension */

#endif
