#include "devices/gemm/openblas.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

#include "devices/address_space.h"
#include "devices/gemm/gemm.h"
#include "devices/topology.h"
#include "support/float_mode.h"

/* It maps a buffer for each thread that is inside it at once, and if that fails it tries again for
 * ever. Its OpenMP build maps one as it loads. Every build has places for 50. */
enum { BUFFER_BYTES = 129 << 20, CODE_BYTES = 48 << 20, MOST_BUFFERS = 48, ANY_NUMBER = 1 << 20 };

static struct {
    pthread_mutex_t lock; /* guards all but `places` */
    int users, busy;
    void *library;
    struct openblas functions;
    void (*set_threads)(int);
    int (*get_threads)(void);
    int hosts_threads;
    sem_t places;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* As it loads, OpenBLAS starts a thread for each CPU that the caller may use. Confined to one, the
 * caller gets none. Loading it only now keeps its start-up off the runs that do not use it.
 *
 * openblas_set_num_threads comes too late: on two cores, the one idle thread was measured to spin
 * for 0.11 s and map 136 MiB. OPENBLAS_NUM_THREADS would serve, but the environment cannot safely
 * be changed while other threads run. */
static void *load_without_threads(void)
{
    cpu_set_t allowed, one;
    const int current = sched_getcpu();
    const bool confine = current >= 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    if (confine) {
        CPU_ZERO(&one);
        CPU_SET(current, &one);
        sched_setaffinity(0, sizeof one, &one);
    }
    const femode_t mode = float_mode_reset();
    void *library = dlopen(OPENBLAS_FILE, RTLD_NOW | RTLD_LOCAL);
    float_mode_restore(mode);
    if (confine)
        sched_setaffinity(0, sizeof allowed, &allowed);
    return library;
}

static status lack_room(orch_error *error)
{
    return FAIL(error, STATUS_SYSTEM_FAILED,
                "OpenBLAS needs more memory than this process may still map; raise `ulimit -v` "
                "and `ulimit -d`");
}

/* Buffers stay mapped once they are freed, so these cannot fail later. They get a quarter of the
 * room, or one gets what it needs. Returns how many there are. */
static int map_buffers(int wanted)
{
    void *(*take)(int) = dlsym(shared.library, "blas_memory_alloc");
    void (*give_back)(void *) = dlsym(shared.library, "blas_memory_free");
    const double fit = address_space_left() / BUFFER_BYTES;
    if (fit < 1 || !take || !give_back)
        return fit >= 1;
    cpu_set_t cpus;
    topology_process_cpus(&cpus);
    const int count =
        (int)fmax(1, fmin(fmin(wanted, CPU_COUNT(&cpus)), fmin(fit / 4, MOST_BUFFERS)));
    void *buffers[MOST_BUFFERS];
    for (int index = 0; index < count; index++)
        buffers[index] = take(0);
    for (int index = 0; index < count; index++)
        give_back(buffers[index]);
    return count;
}

static status set_up(orch_error *error)
{
    shared.functions = (struct openblas){
        dlsym(shared.library, "cblas_sgemm"), dlsym(shared.library, "cblas_dgemm"),
        dlsym(shared.library, "cblas_strsm"), dlsym(shared.library, "spotrf_")};
    shared.set_threads = dlsym(shared.library, "openblas_set_num_threads");
    shared.get_threads = dlsym(shared.library, "openblas_get_num_threads");
    if (!shared.functions.sgemm || !shared.functions.dgemm || !shared.set_threads)
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "this OpenBLAS lacks the CBLAS interface; install one that has it");

    /* A build without threads may have no locks either, and then hands two callers one buffer. */
    int (*has_threads)(void) = dlsym(shared.library, "openblas_get_parallel");
    int places = has_threads && has_threads() ? ANY_NUMBER : 1;
    if (!isinf(address_space_left()))
        places = map_buffers(places);
    if (places == 0)
        return lack_room(error);
    sem_init(&shared.places, 0, (unsigned)places);
    return STATUS_OK;
}

static status load(orch_error *error)
{
    if (address_space_left() < (double)CODE_BYTES + BUFFER_BYTES)
        return lack_room(error);
    shared.library = load_without_threads();
    if (!shared.library)
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "OpenBLAS cannot be loaded (%s); install it, as libopenblas0 on Debian",
                    dlerror());
    const status result = set_up(error);
    if (result != STATUS_OK)
        dlclose(shared.library);
    return result;
}

status openblas_acquire(struct openblas *openblas, orch_error *error)
{
    pthread_mutex_lock(&shared.lock);
    const status result = shared.users == 0 ? load(error) : STATUS_OK;
    if (result == STATUS_OK) {
        shared.users++;
        *openblas = shared.functions;
    }
    pthread_mutex_unlock(&shared.lock);
    return result;
}

/* It is unloaded, or a host program that loads it later would find it without threads. */
void openblas_release(void)
{
    pthread_mutex_lock(&shared.lock);
    if (--shared.users == 0) {
        sem_destroy(&shared.places);
        dlclose(shared.library);
    }
    pthread_mutex_unlock(&shared.lock);
}

void openblas_begin(void)
{
    pthread_mutex_lock(&shared.lock);
    if (shared.busy++ == 0)
        shared.hosts_threads = shared.get_threads ? shared.get_threads() : 1;
    shared.set_threads(1); /* in the OpenMP build, for the calling thread alone */
    pthread_mutex_unlock(&shared.lock);
}

void openblas_end(void)
{
    pthread_mutex_lock(&shared.lock);
    if (--shared.busy == 0)
        shared.set_threads(shared.hosts_threads);
    pthread_mutex_unlock(&shared.lock);
}

void openblas_enter(void)
{
    while (sem_wait(&shared.places) != 0)
        continue; /* after a signal */
}

void openblas_leave(void)
{
    sem_post(&shared.places);
}
