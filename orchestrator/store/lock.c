#include "orchestrator/store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/files.h"

enum { OPEN_FLAGS = O_RDWR | O_CLOEXEC | O_NOFOLLOW };

/* Gives 0 or errno. This kind of lock belongs to the open file, so it also parts two threads. */
static int set(int lock, short kind)
{
    if (fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = kind}) == 0)
        return 0;
    return errno == EACCES ? EAGAIN : errno;
}

bool lock_is_taken(int folder)
{
    const int lock = openat(folder, FILE_LOCK, OPEN_FLAGS);
    if (lock < 0)
        return false;
    struct flock wanted = {.l_type = F_WRLCK};
    const bool taken = fcntl(lock, F_OFD_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK;
    close(lock);
    return taken;
}

int lock_take(int folder, bool successor, bool *holds)
{
    /* A run that ends may remove the file between its being opened and locked here. */
    for (int attempt = 0; attempt < 100; attempt++) {
        const int lock = openat(folder, FILE_LOCK, OPEN_FLAGS | O_CREAT, 0666);
        if (lock < 0)
            return -1;
        const int refusal = set(lock, successor ? F_RDLCK : F_WRLCK);
        *holds = refusal == 0;
        if (refusal != EAGAIN && lock_is_in_place(folder, lock))
            return lock;
        close(lock);
        if (refusal == EAGAIN)
            break;
    }
    errno = EAGAIN;
    return -1;
}

void lock_hand_on(int lock)
{
    set(lock, F_RDLCK);
}

bool lock_is_in_place(int folder, int lock)
{
    struct stat named;
    if (fstatat(folder, FILE_LOCK, &named, AT_SYMLINK_NOFOLLOW) != 0)
        return errno != ENOENT && errno != ESTALE;
    return file_is_open_as(&named, lock);
}

void lock_release(int folder, int lock)
{
    if (set(lock, F_WRLCK) != EAGAIN && lock_is_in_place(folder, lock))
        unlinkat(folder, FILE_LOCK, 0);
    /* A child that has forked and not yet run its program shares it, so closing is not enough. */
    set(lock, F_UNLCK);
    close(lock);
}
