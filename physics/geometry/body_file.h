/* A body's file, open for reading at any offset and from any thread. */
#ifndef PHYSICS_GEOMETRY_BODY_FILE_H
#define PHYSICS_GEOMETRY_BODY_FILE_H

#include <stddef.h>
#include <stdint.h>

#include "support/status.h"

struct body_file {
    char *path; /* NULL while closed */
    int descriptor;
    int64_t size;
};

/* STATUS_BAD_INPUT for anything but a regular file that can be read. Close it even then. */
status body_file_open(struct body_file *file, const char *path, orch_error *error);

/* STATUS_SYSTEM_FAILED if the disk fails or the file has shrunk. */
status body_file_read(const struct body_file *file, int64_t offset, size_t count, void *bytes,
                      orch_error *error);

void body_file_close(struct body_file *file);

#endif
