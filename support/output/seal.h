/* A trailer on a file with a checksum of all its bytes but some large stretches, which have their
 * own. It lets a reader refuse a damaged file before HDF5 parses it: HDF5 notices most damage, but
 * then leaks what it had read, and prints about that when the process exits. */
#ifndef SUPPORT_OUTPUT_SEAL_H
#define SUPPORT_OUTPUT_SEAL_H

#include "support/bytes.h"
#include "support/output/hdf5_driver.h"

/* `left_out` holds pairs of words, a position and a size, in the file's order. Failures are the
 * file's. */
void seal_add(struct disk_file *file, const struct bytes *left_out);
bool seal_is_intact(struct disk_file *file);

#endif
