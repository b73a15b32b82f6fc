/* The cores that CPU lanes leave to the threads that feed cards, so that a card never idles while
 * its thread waits for a time slice. That thread is not confined to its core: the scheduler finds
 * the idle one, and threads that it starts inherit its binding. */
#ifndef DEVICES_KEPT_CORES_H
#define DEVICES_KEPT_CORES_H

#include <hwloc.h>

/* Keeps the last core among `near` that is not kept yet, unless no other would be left to the
 * process. Returns it, or NULL. */
hwloc_obj_t core_keep(hwloc_topology_t topology, hwloc_const_cpuset_t near);

/* NULL does nothing. */
void core_give_back(hwloc_obj_t core);

/* Takes the kept cores out of `cpus`, but never the last one, and returns how many it took. */
int cores_leave_kept(hwloc_topology_t topology, hwloc_cpuset_t cpus);

#endif
