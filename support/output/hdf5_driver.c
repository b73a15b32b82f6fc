#include "support/output/hdf5_driver.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if H5_VERSION_GE(1, 13, 2)
#include <H5FDdevelop.h>
#endif

#include "support/common.h"

void disk_file_write(struct disk_file *file, uint64_t position, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !file->failure;) {
        const ssize_t count = pwrite(file->descriptor, (const char *)bytes + done, size - done,
                                     (off_t)(position + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            file->failure = count == 0 ? EIO : errno;
    }
}

void disk_file_read(struct disk_file *file, uint64_t position, void *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t count = 1; count != 0 && done < size && !file->failure;) {
        count =
            pread(file->descriptor, (char *)bytes + done, size - done, (off_t)(position + done));
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            file->failure = errno;
    }
    if (done < size)
        memset((char *)bytes + done, 0, size - done);
}

struct driver_settings {
    struct disk_file *disk;
};

struct driver_file {
    H5FD_t base;
    struct disk_file *disk;
    haddr_t allocated, length;
};

static H5FD_t *driver_open(const char *name, unsigned flags, hid_t access, haddr_t largest)
{
    (void)name, (void)flags, (void)largest;
    const struct driver_settings *settings = H5Pget_driver_info(access);
    struct stat facts;
    if (!settings || fstat(settings->disk->descriptor, &facts) != 0)
        return NULL;
    struct driver_file *file = calloc(1, sizeof *file);
    if (file)
        *file = (struct driver_file){.disk = settings->disk, .length = (haddr_t)facts.st_size};
    return (H5FD_t *)file;
}

static herr_t driver_close(H5FD_t *file)
{
    free(file);
    return 0;
}

static haddr_t driver_allocated(const H5FD_t *file, H5FD_mem_t kind)
{
    (void)kind;
    return ((const struct driver_file *)file)->allocated;
}

static herr_t driver_allocate(H5FD_t *file, H5FD_mem_t kind, haddr_t end)
{
    (void)kind;
    ((struct driver_file *)file)->allocated = end;
    return 0;
}

static haddr_t driver_length(const H5FD_t *file, H5FD_mem_t kind)
{
    (void)kind;
    return ((const struct driver_file *)file)->length;
}

static herr_t driver_read(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t address,
                          size_t size, void *bytes)
{
    (void)kind, (void)transfer;
    disk_file_read(((struct driver_file *)base)->disk, address, bytes, size);
    return 0;
}

static herr_t driver_write(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t address,
                           size_t size, const void *bytes)
{
    (void)kind, (void)transfer;
    struct driver_file *file = (struct driver_file *)base;
    disk_file_write(file->disk, address, bytes, size);
    file->length = MAX(file->length, address + size);
    return 0;
}

static herr_t driver_truncate(H5FD_t *base, hid_t transfer, hbool_t closing)
{
    (void)transfer, (void)closing;
    struct driver_file *file = (struct driver_file *)base;
    if (!file->disk->failure && ftruncate(file->disk->descriptor, (off_t)file->allocated) != 0)
        file->disk->failure = errno;
    file->length = file->allocated;
    return 0;
}

hid_t hdf5_access_list(struct disk_file *file, hid_t *driver)
{
    static const H5FD_class_t functions = {
#if H5_VERSION_GE(1, 13, 2)
        .version = H5FD_CLASS_VERSION,
        .value = H5_VFD_RESERVED, /* the first that is free for private use */
#endif
        .name = "orchestrate",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_STRONG,
        .fapl_size = sizeof(struct driver_settings),
        .open = driver_open,
        .close = driver_close,
        .get_eoa = driver_allocated,
        .set_eoa = driver_allocate,
        .get_eof = driver_length,
        .read = driver_read,
        .write = driver_write,
        .truncate = driver_truncate,
        .fl_map = H5FD_FLMAP_DICHOTOMY,
    };
    *driver = H5FDregister(&functions);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* The 1.8 format is the first to checksum its own structures, and any reader knows it. */
    if (H5Pset_driver(access, *driver, &(struct driver_settings){file}) >= 0 &&
        H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18) >= 0)
        return access;
    H5Pclose(access);
    return -1;
}
