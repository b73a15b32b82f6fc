/* The threads that run a CPU device's kernels. */
#ifndef DEVICES_CPU_TEAM_H
#define DEVICES_CPU_TEAM_H

#include <stdatomic.h>

#include "devices/device.h"
#include "devices/topology.h"

#ifdef _OPENMP
#define HAVE_TEAMS 1
#else
#define HAVE_TEAMS 0
#endif

/* A team that is never bound needs only its `members`. */
struct team {
    int members;
    hwloc_topology_t topology;
    hwloc_cpuset_t cpus;
    hwloc_cpuset_t first_share; /* of `cpus`: what the helpers leave to the calling thread */
    atomic_bool bound;

    struct team *partner; /* NULL, or the one whose cores it may borrow */
    atomic_int jobs;      /* that keep its own cores busy */

    atomic_bool engaged; /* guards the rest */
    double credit;       /* seconds that the team has lately saved over one thread */
    double rest, rest_until;
};

/* Binds the calling thread to the team's `cpus`, and each of its helpers to a share of them. */
void team_bind(struct team *team);

/* Runs a kernel over an extent that is not empty. A member always gets the same contiguous rows,
 * which so stay in its cache and on its memory node. `cost` is as in struct launch. */
void team_run(struct team *team, const struct cpu_kernel *kernel, const void *arguments,
              struct extent extent, int cost);

/* Each member takes the next task, until none is left. */
void team_run_tasks(struct team *team, task_function *task, void *context, int count);

#endif
