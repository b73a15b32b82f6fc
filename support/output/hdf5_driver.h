/* An HDF5 file driver that never tells HDF5 of a failed write.
 *
 * HDF5 cannot close a file after one: the file stays open, and the library prints or crashes as the
 * process exits. This driver notes the failure for its owner, and drops all writes from then on. */
#ifndef SUPPORT_OUTPUT_HDF5_DRIVER_H
#define SUPPORT_OUTPUT_HDF5_DRIVER_H

#include <hdf5.h>

/* An open file that its owner closes. */
struct disk_file {
    int descriptor;
    int failure; /* errno of the first call that failed, or 0 */
};

/* Each does nothing after a failure. What lies past the file's end reads as zeros. */
void disk_file_write(struct disk_file *file, uint64_t position, const void *bytes, size_t size);
void disk_file_read(struct disk_file *file, uint64_t position, void *bytes, size_t size);

/* Returns an access list, for the caller to close, with which HDF5 uses `file` whatever name it is
 * given. Unregister *driver after closing the HDF5 file. Negative on failure. */
hid_t hdf5_access_list(struct disk_file *file, hid_t *driver);

#endif
