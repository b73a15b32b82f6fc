#include "physics/geometry/body_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

status body_file_open(struct body_file *file, const char *path, orch_error *error)
{
    *file = (struct body_file){.path = strdup(path), .descriptor = -1};
    if (!file->path)
        return OUT_OF_MEMORY(error);
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return FAIL(error, STATUS_BAD_INPUT, "cannot open %s: %m", path);
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, STATUS_BAD_INPUT, "%s is not a regular file", path);
    file->size = facts.st_size;
    return STATUS_OK;
}

status body_file_read(const struct body_file *file, int64_t offset, size_t count, void *bytes,
                      orch_error *error)
{
    for (size_t done = 0; done < count;) {
        const ssize_t got =
            pread(file->descriptor, (char *)bytes + done, count - done, offset + (int64_t)done);
        if (got == 0)
            return FAIL(error, STATUS_SYSTEM_FAILED, "%s has shrunk since it was opened",
                        file->path);
        if (got < 0 && errno != EINTR)
            return FAIL(error, STATUS_SYSTEM_FAILED, "cannot read %s: %m", file->path);
        done += got > 0 ? (size_t)got : 0;
    }
    return STATUS_OK;
}

void body_file_close(struct body_file *file)
{
    if (file->path && file->descriptor >= 0)
        close(file->descriptor);
    free(file->path);
    file->path = NULL;
}
