/* The threads that run a CPU device's kernels. */
#ifndef DEVICES_CPU_TEAM_H
#define DEVICES_CPU_TEAM_H

#include <stdatomic.h>

#include "devices/topology.h"

#ifdef _OPENMP
#define HAVE_TEAMS 1
#else
#define HAVE_TEAMS 0
#endif

/* All zeros but `members` is a new team. */
struct team {
    int members;
    atomic_bool engaged; /* guards the rest */
    double credit;       /* seconds that the team has lately saved over one thread */
    double rest_until;
};

/* Binds the calling thread to `cpus`, and each of its helpers to a share of them. */
void team_bind(const struct team *team, hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

/* Runs a kernel over an extent that is not empty. A member always gets the same contiguous rows,
 * which so stay in its cache and on its memory node. `cost` is as in struct launch. */
void team_run(struct team *team, const struct cpu_kernel *kernel, const void *arguments,
              struct extent extent, int cost);

#endif
