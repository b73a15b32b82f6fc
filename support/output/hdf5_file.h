/* The little of HDF5 that fields and checkpoints need: groups, attributes and contiguous arrays.
 *
 * HDF5 only lays a file out, under one lock for the process, and prints nothing. The bytes of
 * arrays go straight to their place, outside the lock, so a long write holds up no other. A failure
 * sticks: later calls do nothing, and hdf5_check reports it. Objects are named by their paths. */
#ifndef SUPPORT_OUTPUT_HDF5_FILE_H
#define SUPPORT_OUTPUT_HDF5_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/status.h"

struct hdf5_file;

enum hdf5_type { HDF5_BYTE, HDF5_INT64, HDF5_UINT64, HDF5_FLOAT, HDF5_DOUBLE };

/* Where an array's bytes lie in the file. */
struct hdf5_array {
    uint64_t position, size;
};

/* Writes to PATH.part, until the commit puts it in place. Fails with STATUS_SYSTEM_FAILED. */
status hdf5_create(const char *path, struct hdf5_file **file, orch_error *error);
status hdf5_commit(struct hdf5_file *file, bool sealed, orch_error *error);
bool hdf5_was_removed(const struct hdf5_file *file); /* which is why its commit failed */

/* Opens only a sealed file, in which a checksum covers all but the arrays' own bytes. Its failures
 * are STATUS_BAD_INPUT. */
status hdf5_open(const char *path, struct hdf5_file **file, orch_error *error);

status hdf5_check(const struct hdf5_file *file, orch_error *error);

/* Also after a failure to create or open, and of NULL. Removes a file that was not committed. */
void hdf5_close(struct hdf5_file *file);

void hdf5_add_group(struct hdf5_file *file, const char *path);
struct hdf5_array hdf5_add_array(struct hdf5_file *file, const char *path, enum hdf5_type type,
                                 int rank, const int64_t *shape);
struct hdf5_array hdf5_find_array(struct hdf5_file *file, const char *path);

/* Offsets are in bytes from the array's start. */
void hdf5_write(struct hdf5_file *file, struct hdf5_array array, uint64_t offset, const void *bytes,
                size_t size);
void hdf5_read(struct hdf5_file *file, struct hdf5_array array, uint64_t offset, void *bytes,
               size_t size);

/* Attributes. One number is stored as a scalar. */
void hdf5_set_numbers(struct hdf5_file *file, const char *path, const char *name,
                      enum hdf5_type type, int count, const void *values);
void hdf5_set_text(struct hdf5_file *file, const char *path, const char *name, const char *text);
bool hdf5_has_attribute(struct hdf5_file *file, const char *path, const char *name);
void hdf5_get_number(struct hdf5_file *file, const char *path, const char *name,
                     enum hdf5_type type, void *value);
void hdf5_get_text(struct hdf5_file *file, const char *path, const char *name, char *text,
                   size_t capacity);

/* As orch_load_array. The file need not be sealed. */
status hdf5_load_array(const char *path, const char *name, int64_t shape[ORCH_MAX_RANK],
                       double *values, orch_error *error);

#endif
