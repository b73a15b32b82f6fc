#include "devices/kept_cores.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cpu_set_t kept; /* the first hardware thread of each core */

static int first_thread(hwloc_obj_t core)
{
    return hwloc_bitmap_first(core->cpuset);
}

static bool is_kept(hwloc_obj_t core)
{
    return CPU_ISSET(first_thread(core), &kept);
}

static hwloc_obj_t next_core(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, hwloc_obj_t core)
{
    return hwloc_get_next_obj_inside_cpuset_by_type(topology, cpus, HWLOC_OBJ_CORE, core);
}

hwloc_obj_t core_keep(hwloc_topology_t topology, hwloc_const_cpuset_t near)
{
    hwloc_obj_t last = NULL;
    pthread_mutex_lock(&lock);
    if (CPU_COUNT(&kept) + 1 < hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE))
        for (hwloc_obj_t core = NULL; (core = next_core(topology, near, core));)
            last = is_kept(core) ? last : core;
    if (last)
        CPU_SET(first_thread(last), &kept);
    pthread_mutex_unlock(&lock);
    return last;
}

void core_give_back(hwloc_obj_t core)
{
    pthread_mutex_lock(&lock);
    if (core)
        CPU_CLR(first_thread(core), &kept);
    pthread_mutex_unlock(&lock);
}

int cores_leave_kept(hwloc_topology_t topology, hwloc_cpuset_t cpus)
{
    int taken = 0;
    pthread_mutex_lock(&lock);
    for (hwloc_obj_t core = NULL; (core = next_core(topology, cpus, core));)
        if (is_kept(core) && !hwloc_bitmap_isequal(core->cpuset, cpus)) {
            hwloc_bitmap_andnot(cpus, cpus, core->cpuset);
            taken++;
        }
    pthread_mutex_unlock(&lock);
    return taken;
}
