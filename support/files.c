#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/common.h"
#include "support/text.h"

static status cannot_read(const char *path, orch_error *error)
{
    return FAIL(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
}

static status cannot_write(const char *path, orch_error *error)
{
    return FAIL(error, STATUS_SYSTEM_FAILED, "cannot write %s: %s", path, strerror(errno));
}

static status too_large(const char *path, size_t limit, orch_error *error)
{
    return FAIL(error, STATUS_BAD_INPUT, "%s is larger than the limit of %s; is it the right file?",
                path, format_bytes((double)limit).text);
}

static status read_to_end(int file, const char *path, size_t limit, char **bytes, size_t *size,
                          orch_error *error)
{
    struct stat facts;
    if (fstat(file, &facts) != 0 || fcntl(file, F_SETFL, 0) != 0)
        return cannot_read(path, error);
    if (S_ISDIR(facts.st_mode))
        return FAIL(error, STATUS_BAD_INPUT, "%s is a folder; name a file", path);
    if ((size_t)facts.st_size > limit)
        return too_large(path, limit, error);
    for (size_t capacity = 0;;) {
        if (*size == capacity) {
            capacity = MAX((size_t)facts.st_size + 1, 2 * capacity + 4096);
            char *grown = realloc(*bytes, capacity + 1);
            if (!grown)
                return OUT_OF_MEMORY(error);
            *bytes = grown;
        }
        const ssize_t count = read(file, *bytes + *size, capacity - *size);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return cannot_read(path, error);
        *size += (size_t)MAX(count, 0);
        if (*size > limit)
            return too_large(path, limit, error);
    }
    (*bytes)[*size] = '\0';
    return STATUS_OK;
}

status file_read(const char *path, size_t limit, char **bytes, size_t *size, orch_error *error)
{
    *bytes = NULL;
    *size = 0;
    /* Opened without blocking, so that a named pipe with no writer is empty and not a hang. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return cannot_read(path, error);
    const status result = read_to_end(file, path, limit, bytes, size, error);
    close(file);
    if (result != STATUS_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return result;
}

/* Some file systems cannot flush at all, which is no reason to lose the file. */
static bool flush_to_disk(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool flushed = fsync(file) == 0 || errno == EINVAL || errno == ENOTSUP;
    const int cause = errno;
    close(file);
    errno = cause;
    return flushed;
}

status file_commit(const char *written, const char *path, orch_error *error)
{
    if (!flush_to_disk(written) || rename(written, path) != 0) {
        const int cause = errno;
        const status result = cannot_write(path, error);
        unlink(written);
        errno = cause;
        return result;
    }
    /* The file is in place, and a crash before this flush only brings the old one back. */
    char *folder = path_folder(path);
    if (folder)
        flush_to_disk(folder);
    free(folder);
    return STATUS_OK;
}

static bool write_new_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return false;
    const bool written = size == 0 || fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

status file_replace(const char *path, const void *bytes, size_t size, orch_error *error)
{
    /* Hosts that share a folder may have the same thread ids, but not the same clock as well. */
    char *temporary;
    if (asprintf(&temporary, "%s.%d-%.0f.part", path, gettid(), 1e6 * wall_seconds()) < 0)
        return OUT_OF_MEMORY(error);
    const status result = write_new_file(temporary, bytes, size)
                              ? file_commit(temporary, path, error)
                              : cannot_write(path, error);
    if (result != STATUS_OK)
        unlink(temporary);
    free(temporary);
    return result;
}

static bool make_one_folder(const char *path)
{
    if (mkdir(path, 0777) == 0)
        return true;
    const int cause = errno;
    struct stat facts;
    const bool there = stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
    errno = cause == EEXIST ? ENOTDIR : cause;
    return there;
}

status folder_make(const char *path, orch_error *error)
{
    if (make_one_folder(path))
        return STATUS_OK;
    char *parent = strdup(path);
    if (!parent)
        return OUT_OF_MEMORY(error);
    bool made = true;
    for (size_t end = 1; made && end < strlen(path); end++)
        if (path[end] == '/') {
            parent[end] = '\0';
            made = make_one_folder(parent);
            parent[end] = '/';
        }
    const status result = made && make_one_folder(path)
                              ? STATUS_OK
                              : FAIL(error, STATUS_SYSTEM_FAILED, "cannot make the folder %s: %s",
                                     path, strerror(errno));
    free(parent);
    return result;
}

bool file_is_open_as(const struct stat *facts, int descriptor)
{
    struct stat opened;
    return fstat(descriptor, &opened) == 0 && opened.st_dev == facts->st_dev &&
           opened.st_ino == facts->st_ino;
}

bool file_exists(const char *folder, const char *name)
{
    return access(path_in(folder, name).text, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

struct file_path path_in(const char *folder, const char *name)
{
    struct file_path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= PATH_MAX)
        path.text[0] = '\0';
    return path;
}

void path_substitute(char *message, size_t capacity, const char *path, const char *name)
{
    const size_t old_length = strlen(path);
    size_t length = strlen(name);
    while (length > 1 && name[length - 1] == '/')
        length--;
    for (char *found = message; old_length > 0 && (found = strstr(found, path)); found += length) {
        const size_t room = capacity - 1 - (size_t)(found - message);
        length = MIN(length, room);
        const size_t rest = MIN(strlen(found + old_length), room - length);
        memmove(found + length, found + old_length, rest);
        memcpy(found, name, length);
        found[length + rest] = '\0';
    }
}

char *path_join(const char *folder, const char *name)
{
    const size_t length = strlen(folder);
    if (name[0] == '/' || length == 0)
        return strdup(name);
    char *path;
    const char *separator = folder[length - 1] == '/' ? "" : "/";
    return asprintf(&path, "%s%s%s", folder, separator, name) < 0 ? NULL : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? strndup(path, (size_t)MAX(slash - path, 1)) : strdup(".");
}

char *path_stem(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot && dot > name ? strndup(name, (size_t)(dot - name)) : strdup(name);
}

bool file_begins_as(const char *path, const char *pattern)
{
    char start[256] = "";
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const ssize_t size = file < 0 ? -1 : read(file, start, sizeof start - 1);
    if (file >= 0)
        close(file);
    return size == 0 || (size > 0 && fnmatch(pattern, start, 0) == 0);
}

/* The XDG specification has a relative path ignored. */
bool cache_folder(char folder[PATH_MAX])
{
    const char *cache = getenv("XDG_CACHE_HOME");
    const bool given = cache && cache[0] == '/';
    const char *base = given ? cache : getenv("HOME");
    return base && base[0] == '/' &&
           snprintf(folder, PATH_MAX, "%s%s/orchestrate", base, given ? "" : "/.cache") < PATH_MAX;
}
