#include "devices/cpu/team.h"

#include <sched.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "support/common.h"
#include "support/float_mode.h"

static void run_alone(const struct cpu_kernel *kernel, const void *arguments, struct extent extent)
{
    kernel->run(arguments, &(struct launch_window){.end = extent});
}

/* In a helper: whether it runs on a core of the team's partner. */
static _Thread_local bool is_borrowed;

static bool partner_is_idle(const struct team *team)
{
    return team->partner && atomic_load(&team->partner->jobs) == 0;
}

#ifdef _OPENMP

enum {
    SMALL_LAUNCH = 32768, /* values: some microseconds, about what it costs to gather a team */
    WORTH_BORROWING = 16 * SMALL_LAUNCH, /* since a borrowed helper may have to be woken */
    PIECE_ITEMS = 64,                    /* whole vectors and whole cache lines, in every tier */
    ROWS_TO_BALANCE = 8,                 /* with fewer for each member, rows are cut into pieces */
};

/* Where other processes compete for the cores, members spin at the barrier for a whole time slice
 * while one waits for its turn. A team that has lost more time than it saved rests: briefly
 * after one mishap, and longer each time until it pays again.
 *
 * OpenMP's own settings do not serve. Measured on two cores, with cavities of 256^2 (LBM) and 192^2
 * (FVM): its default is as fast alone, beside a busy process and with two lanes, but two runs at
 * once take over 2 and 4 times as long. OMP_WAIT_POLICY=passive mends that, but slows a run that is
 * alone by about a fifth, and is read before a library could set it. */
static const double most_credit = 0.05, most_debt = 0.002, shortest_rest = 0.005,
                    longest_rest = 0.25;

static void run_share(const struct cpu_kernel *kernel, const void *arguments, struct extent extent,
                      int member, int members)
{
    const int64_t rows = (int64_t)extent.y * extent.z;
    const int64_t width = rows >= (int64_t)ROWS_TO_BALANCE * members ? extent.x : PIECE_ITEMS;
    const int64_t in_row = (extent.x + width - 1) / width, in_plane = in_row * extent.y;
    const int64_t last = in_row * rows * (member + 1) / members;

    /* The largest box that starts at each piece: part of a row, some rows, or some planes. */
    for (int64_t piece = in_row * rows * member / members; piece < last;) {
        const int64_t left = last - piece, x = piece % in_row;
        const int y = (int)(piece % in_plane / in_row), z = (int)(piece / in_plane);
        struct launch_window window = {{(int)(x * width), y, z}, {extent.x, y + 1, z + 1}};
        if (x > 0 || left < in_row) {
            const int64_t pieces = MIN(left, in_row - x);
            window.end.x = (int)MIN(extent.x, (x + pieces) * width);
            piece += pieces;
        } else if (y > 0 || left < in_plane) {
            window.end.y = (int)MIN(extent.y, y + left / in_row);
            piece += (window.end.y - y) * in_row;
        } else {
            window.end = (struct extent){extent.x, extent.y, z + (int)(left / in_plane)};
            piece += (window.end.z - z) * in_plane;
        }
        kernel->run(arguments, &window);
    }
}

/* On a helper's core the two would take turns, and the scheduler is slow to part them. */
static void step_off_helpers_cores(const struct team *team)
{
    const int cpu = sched_getcpu();
    if (!atomic_load(&team->bound) || cpu < 0 ||
        hwloc_bitmap_isset(team->first_share, (unsigned)cpu))
        return;
    hwloc_cpuset_t binding = hwloc_bitmap_alloc();
    if (binding && hwloc_get_cpubind(team->topology, binding, HWLOC_CPUBIND_THREAD) == 0 &&
        hwloc_bitmap_intersects(binding, team->first_share)) {
        hwloc_set_cpubind(team->topology, team->first_share, HWLOC_CPUBIND_THREAD);
        hwloc_set_cpubind(team->topology, binding, HWLOC_CPUBIND_THREAD);
    }
    hwloc_bitmap_free(binding);
}

static void bind_member(const struct team *team, int member)
{
    hwloc_cpuset_t share = hwloc_bitmap_alloc();
    if (share) {
        topology_member_cpus(team->topology, team->cpus, member, team->members, share);
        hwloc_set_cpubind(team->topology, share, HWLOC_CPUBIND_THREAD);
    }
    hwloc_bitmap_free(share);
}

/* OpenMP ends the helpers that a smaller team leaves over, so a borrowed one may be new. */
static void take_place(const struct team *team, int member)
{
    if (member >= team->members && !is_borrowed)
        bind_member(team->partner, member - team->members);
    is_borrowed = member >= team->members;
}

static void run_together(struct team *team, const struct cpu_kernel *kernel, const void *arguments,
                         struct extent extent, int members)
{
    if (wall_seconds() < team->rest_until) {
        run_alone(kernel, arguments, extent);
        return;
    }

    step_off_helpers_cores(team);
    const double start = wall_seconds();
    double worked = 0;
#pragma omp parallel num_threads(members) reduction(+ : worked)
    {
        take_place(team, omp_get_thread_num());
        const femode_t mode = float_mode_reset(); /* the helpers may be the host program's */
        const double own_start = wall_seconds();
        run_share(kernel, arguments, extent, omp_get_thread_num(), omp_get_num_threads());
        worked += wall_seconds() - own_start;
        float_mode_restore(mode);
    }

    const double end = wall_seconds();
    team->credit = MIN(team->credit + worked - (end - start), most_credit);
    if (team->credit > most_debt)
        team->rest = 0;
    if (team->credit < -most_debt) {
        team->credit = 0;
        team->rest = MIN(MAX(2 * team->rest, shortest_rest), longest_rest);
        team->rest_until = end + team->rest;
    }
}

void team_run(struct team *team, const struct cpu_kernel *kernel, const void *arguments,
              struct extent extent, int cost)
{
    const double values = (double)extent.x * extent.y * extent.z * cost;
    const bool borrows = values >= WORTH_BORROWING && partner_is_idle(team);
    const int members = team->members + (borrows ? team->partner->members : 0);
    if (members == 1 || values < SMALL_LAUNCH || atomic_exchange(&team->engaged, true)) {
        run_alone(kernel, arguments, extent);
        return;
    }
    run_together(team, kernel, arguments, extent, members);
    atomic_store(&team->engaged, false);
}

static void bind_helpers(const struct team *team)
{
#pragma omp parallel num_threads(team->members)
    if (omp_get_thread_num() > 0)
        bind_member(team, omp_get_thread_num());
}

#else

void team_run(struct team *team, const struct cpu_kernel *kernel, const void *arguments,
              struct extent extent, int cost)
{
    (void)team, (void)cost;
    run_alone(kernel, arguments, extent);
}

#endif

struct tasks {
    const struct team *team;
    task_function *task;
    void *context;
    int count;
    atomic_int *next;
};

/* A borrowed member leaves as soon as its core is needed. */
static void take_tasks(const void *arguments, const struct launch_window *window)
{
    (void)window;
    const struct tasks *tasks = arguments;
    for (int index; (!is_borrowed || partner_is_idle(tasks->team)) &&
                    (index = atomic_fetch_add(tasks->next, 1)) < tasks->count;)
        tasks->task(tasks->context, index);
}

void team_run_tasks(struct team *team, task_function *task, void *context, int count)
{
    static const struct cpu_kernel kernel = {"tasks", take_tasks};
    atomic_int next = 0;
    const struct tasks tasks = {team, task, context, count, &next};
    const int members = team->members + (team->partner ? team->partner->members : 0);
    if (count > 0)
        team_run(team, &kernel, &tasks, (struct extent){1, members, 1}, count > 1 ? INT32_MAX : 0);
}

/* The caller keeps all of `cpus`, because the threads and processes that it starts inherit its
 * binding. It is bound last: under OMP_PROC_BIND or OMP_PLACES, a thread's first parallel region
 * moves it to the first place. Binding is only an aid to speed, so a refusal is no failure. */
void team_bind(struct team *team)
{
#ifdef _OPENMP
    bind_helpers(team);
#endif
    hwloc_set_cpubind(team->topology, team->cpus, HWLOC_CPUBIND_THREAD);
    atomic_store(&team->bound, true);
}
