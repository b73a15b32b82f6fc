#include "devices/cpu/cpu.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "devices/address_space.h"
#include "devices/cpu/host_limits.h"
#include "devices/cpu/target.h"
#include "devices/cpu/team.h"
#include "devices/cpu/team_size.h"
#include "devices/failures.h"
#include "devices/fft/fft.h"
#include "devices/gemm/gemm.h"
#include "devices/kept_cores.h"
#include "devices/library.h"
#include "support/common.h"

enum { ALIGNMENT = 256, HUGE_PAGE = 2 << 20, BLOCK_BYTES = 4096 };

struct cpu_device {
    struct device base;
    enum cpu_target target;
    struct team team;

    enum cpu_part part;
    int threads, default_threads; /* as asked for, and as described */
    bool all_cores;
};

struct cpu_event {
    double seconds;
};

static struct cpu_device *cpu_of(struct device *device)
{
    return (struct cpu_device *)device;
}

static void cpu_close(struct device *device)
{
    struct cpu_device *cpu = cpu_of(device);
    if (cpu->team.partner)
        cpu->team.partner->partner = NULL;
    hwloc_bitmap_free(cpu->team.cpus);
    hwloc_bitmap_free(cpu->team.first_share);
    if (cpu->team.topology)
        hwloc_topology_destroy(cpu->team.topology);
    free(cpu);
}

/* A team that was asked to be larger than the machine is left as it is. */
static void size_team(struct cpu_device *cpu, bool beside_cards)
{
    struct team *team = &cpu->team;
    topology_cpu_part(team->topology, cpu->part, team->cpus);
    team->members = cpu->threads;
    if (beside_cards && cpu->threads <= cpu->default_threads) {
        const int left = cpu->default_threads - cores_leave_kept(team->topology, team->cpus);
        team->members = MAX(MIN(cpu->threads, left), 1);
    }
    topology_member_cpus(team->topology, team->cpus, 0, team->members, team->first_share);
    cpu->base.threads = cpu->base.most_threads = team->members;
    /* Those of the other part are taken to be busy, and to need their share. */
    hwloc_const_cpuset_t all = hwloc_topology_get_allowed_cpuset(team->topology);
    cpu->base.shared_cache_bytes = topology_cache_bytes(team->topology, team->cpus);
    if (cpu->part != CPU_WHOLE)
        cpu->base.shared_cache_bytes =
            MIN(cpu->base.shared_cache_bytes, topology_cache_bytes(team->topology, all) / 2);
}

static void cpu_pair_with(struct device *device, struct device *other)
{
    struct cpu_device *pair[2] = {cpu_of(device), cpu_of(other)};
    if (!HAVE_TEAMS || other->ops != device->ops || pair[0]->part == CPU_WHOLE ||
        pair[1]->part == CPU_WHOLE || pair[0]->part == pair[1]->part ||
        team_size_allowed(device->threads + other->threads) < device->threads + other->threads)
        return;
    device->most_threads = other->most_threads = device->threads + other->threads;
    device->shared_cache_bytes = other->shared_cache_bytes =
        device->shared_cache_bytes + other->shared_cache_bytes;
    for (int part = 0; part < 2; part++)
        pair[part]->team.partner = &pair[!part]->team;
}

static void cpu_count_work(struct device *device, int change)
{
    atomic_fetch_add(&cpu_of(device)->team.jobs, change);
}

static void cpu_run_tasks(struct device *device, task_function *task, void *context, int count)
{
    team_run_tasks(&cpu_of(device)->team, task, context, count);
}

static status cpu_adopt_thread(struct device *device, orch_error *error)
{
    (void)error;
    size_team(cpu_of(device), !cpu_of(device)->all_cores);
    team_bind(&cpu_of(device)->team);
    return STATUS_OK;
}

static size_t free_bytes(void)
{
    return (size_t)fmin((double)host_limits_read("").memory_free_bytes, address_space_left());
}

static status lack_memory(const struct device *device, size_t bytes, orch_error *error)
{
    const status result = device_lacks_memory(device, bytes, free_bytes(), error);
    return address_space_left() < (double)bytes ? FAIL(error, result,
                                                       "%s under the process's limit, and more may "
                                                       "follow. Raise `ulimit -v` or `ulimit -d`",
                                                       error->message)
                                                : result;
}

/* Linux grants more than it has and kills the process later, so large requests are checked. */
static status cpu_allocate(struct device *device, size_t bytes, void **memory, orch_error *error)
{
    const bool large = bytes >= (size_t)2 * HUGE_PAGE;
    *memory = NULL;
    if ((double)bytes > (large ? (double)free_bytes() : address_space_left()) ||
        posix_memalign(memory, large ? HUGE_PAGE : ALIGNMENT, MAX(bytes, 1)) != 0)
        return lack_memory(device, bytes, error);
    if (large)
        madvise(*memory, bytes, MADV_HUGEPAGE);
    return STATUS_OK;
}

static void cpu_release(struct device *device, void *memory)
{
    (void)device;
    free(memory);
}

/* A stream has no state, but callers take NULL to mean that there is none. */
static status cpu_create_stream(struct device *device, struct stream **stream, orch_error *error)
{
    (void)device;
    *stream = malloc(1);
    return *stream ? STATUS_OK : OUT_OF_MEMORY(error);
}

static void cpu_destroy_stream(struct device *device, struct stream *stream)
{
    (void)device;
    free(stream);
}

struct fill {
    char *to;
    const char *from; /* NULL for zeros */
    size_t bytes;
};

static void fill_blocks(const void *arguments, const struct launch_window *window)
{
    const struct fill *fill = arguments;
    const size_t begin = (size_t)window->begin.y * BLOCK_BYTES;
    const size_t end = MIN((size_t)window->end.y * BLOCK_BYTES, fill->bytes);
    if (fill->from)
        memcpy(fill->to + begin, fill->from + begin, end - begin);
    else
        memset(fill->to + begin, 0, end - begin);
}

/* Large copies go through the team: one core cannot fill the memory bus. */
static void fill_memory(struct device *device, struct fill fill)
{
    static const struct cpu_kernel kernel = {"fill", fill_blocks};
    const int blocks = (int)((fill.bytes + BLOCK_BYTES - 1) / BLOCK_BYTES);
    if (blocks > 0)
        team_run(&cpu_of(device)->team, &kernel, &fill, (struct extent){1, blocks, 1},
                 BLOCK_BYTES / 32);
}

static status cpu_copy(struct device *device, struct stream *stream, enum copy_direction direction,
                       void *to, const void *from, size_t bytes, orch_error *error)
{
    (void)stream, (void)direction, (void)error;
    fill_memory(device, (struct fill){to, from, bytes});
    return STATUS_OK;
}

static status cpu_clear(struct device *device, struct stream *stream, void *memory, size_t bytes,
                        orch_error *error)
{
    (void)stream, (void)error;
    fill_memory(device, (struct fill){memory, NULL, bytes});
    return STATUS_OK;
}

static status cpu_find_kernel(struct device *device, const struct module *module, orch_tier tier,
                              const char *name, const struct kernel **kernel, orch_error *error)
{
    const struct cpu_kernel *entry = module->tiers[tier].cpu[cpu_of(device)->target];
    for (; entry && entry->name; entry++)
        if (strcmp(entry->name, name) == 0) {
            *kernel = (const struct kernel *)entry;
            return STATUS_OK;
        }
    return device_lacks_kernel(device, module, tier, name, error);
}

static status cpu_launch(struct device *device, struct stream *stream, const struct launch *launch,
                         orch_error *error)
{
    (void)stream, (void)error;
    const struct extent extent = launch->extent;
    if (extent.x > 0 && extent.y > 0 && extent.z > 0)
        team_run(&cpu_of(device)->team, (const struct cpu_kernel *)launch->kernel,
                 launch->arguments, extent, launch->cost);
    return STATUS_OK;
}

static status cpu_create_event(struct device *device, struct event **event, orch_error *error)
{
    (void)device;
    struct cpu_event *own = calloc(1, sizeof *own);
    *event = (struct event *)own;
    return *event ? STATUS_OK : OUT_OF_MEMORY(error);
}

static void cpu_destroy_event(struct device *device, struct event *event)
{
    (void)device;
    free(event);
}

static status cpu_record(struct device *device, struct stream *stream, struct event *event,
                         orch_error *error)
{
    (void)device, (void)stream, (void)error;
    ((struct cpu_event *)event)->seconds = wall_seconds();
    return STATUS_OK;
}

static status cpu_order_after(struct device *device, struct stream *stream, struct event *event,
                              orch_error *error)
{
    (void)device, (void)stream, (void)event, (void)error;
    return STATUS_OK;
}

static status cpu_wait_event(struct device *device, struct event *event, orch_error *error)
{
    (void)device, (void)event, (void)error;
    return STATUS_OK;
}

static status cpu_wait_stream(struct device *device, struct stream *stream, orch_error *error)
{
    (void)device, (void)stream, (void)error;
    return STATUS_OK;
}

static status cpu_event_has_passed(struct device *device, struct event *event, bool *passed,
                                   orch_error *error)
{
    (void)device, (void)event, (void)error;
    *passed = true;
    return STATUS_OK;
}

static status cpu_elapsed(struct device *device, struct event *start, struct event *end,
                          double *seconds, orch_error *error)
{
    (void)device, (void)error;
    *seconds = ((struct cpu_event *)end)->seconds - ((struct cpu_event *)start)->seconds;
    return STATUS_OK;
}

static bool cpu_has_library(struct device *device, enum device_library library)
{
    (void)device;
    return library == DEVICE_FFT || !library_is_missing(OPENBLAS_FILE);
}

static const struct device_ops cpu_ops = {
    .close = cpu_close,
    .adopt_thread = cpu_adopt_thread,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .allocate_pinned = cpu_allocate,
    .release_pinned = cpu_release,
    .create_stream = cpu_create_stream,
    .destroy_stream = cpu_destroy_stream,
    .copy = cpu_copy,
    .clear = cpu_clear,
    .find_kernel = cpu_find_kernel,
    .launch = cpu_launch,
    .run_tasks = cpu_run_tasks,
    .pair_with = cpu_pair_with,
    .count_work = cpu_count_work,
    .create_event = cpu_create_event,
    .destroy_event = cpu_destroy_event,
    .record = cpu_record,
    .order_after = cpu_order_after,
    .wait_event = cpu_wait_event,
    .wait_stream = cpu_wait_stream,
    .event_has_passed = cpu_event_has_passed,
    .elapsed = cpu_elapsed,
    .has_library = cpu_has_library,
    .fft = &cpu_fft_ops,
    .gemm = &cpu_gemm_ops,
};

static const char *model_name(hwloc_topology_t topology)
{
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *name =
        hwloc_obj_get_info_by_name(package ? package : hwloc_get_root_obj(topology), "CPUModel");
    return name ? name : "CPU";
}

static const char *cpu_part_id(enum cpu_part part)
{
    static const char *const ids[] = {
        [CPU_FIRST_HALF] = "cpu:0", [CPU_SECOND_HALF] = "cpu:1", [CPU_WHOLE] = "cpu"};
    return ids[part];
}

static status inspect_host(struct cpu_device *cpu, enum cpu_part part,
                           struct device_description *description, orch_error *error)
{
    TRY(cpu_choose_target(&cpu->target, error));
    TRY(topology_load(NULL, TOPOLOGY_CORES, &cpu->team.topology, error));
    cpu->team.cpus = hwloc_bitmap_alloc();
    cpu->team.first_share = hwloc_bitmap_alloc();
    if (!cpu->team.cpus || !cpu->team.first_share)
        return OUT_OF_MEMORY(error);

    const int cores = topology_cpu_part(cpu->team.topology, part, cpu->team.cpus);
    const int parts = part == CPU_WHOLE ? 1 : 2;
    const struct host_limits limits = host_limits_read("");
    const double room = address_space_left();
    *description = (struct device_description){
        .capabilities = cpu_backend.typical,
        .memory_bytes = (size_t)fmin((double)limits.memory_bytes, room) / (size_t)parts,
        .memory_free_bytes = (size_t)fmin((double)limits.memory_free_bytes, room) / (size_t)parts,
        .threads = HAVE_TEAMS ? (int)fmax(fmin(cores, round(limits.cores / parts)), 1) : 1,
        .target = cpu->target,
        .site.numa_node = -1,
    };
    description->capabilities.cache_bytes =
        topology_cache_bytes(cpu->team.topology, cpu->team.cpus);
    snprintf(description->id, sizeof description->id, "%s", cpu_part_id(part));
    snprintf(description->name, sizeof description->name, "%s", model_name(cpu->team.topology));
    return STATUS_OK;
}

static status create(enum cpu_part part, struct device_description *description,
                     struct cpu_device **cpu, orch_error *error)
{
    *cpu = calloc(1, sizeof **cpu);
    if (!*cpu)
        return OUT_OF_MEMORY(error);
    const status result = inspect_host(*cpu, part, description, error);
    if (result != STATUS_OK)
        cpu_close(&(*cpu)->base);
    return result;
}

status cpu_describe(enum cpu_part part, struct device_description *description, orch_error *error)
{
    struct cpu_device *cpu = NULL;
    TRY(create(part, description, &cpu, error));
    cpu_close(&cpu->base);
    return STATUS_OK;
}

static enum cpu_part part_of(int number)
{
    return number == NO_NUMBER ? CPU_WHOLE : (enum cpu_part)number;
}

static status describe_part(int number, struct device_description *description, orch_error *error)
{
    return cpu_describe(part_of(number), description, error);
}

static status cpu_list(enum discovery_depth depth, double deadline, struct inventory *inventory,
                       orch_error *error)
{
    (void)depth, (void)deadline;
    TRY(cpu_describe(CPU_WHOLE, &inventory->devices[inventory->count], error));
    inventory->count++;
    return STATUS_OK;
}

static status cpu_open(int number, const struct device_options *options, struct device **device,
                       orch_error *error)
{
    if (options->threads < 0 || options->threads > MOST_TEAM_MEMBERS)
        return FAIL(error, STATUS_BAD_INPUT, "a CPU lane takes from 1 to %d threads, not %d",
                    MOST_TEAM_MEMBERS, options->threads);
    struct device_description description;
    struct cpu_device *cpu = NULL;
    TRY(create(part_of(number), &description, &cpu, error));

    if (options->scalar)
        cpu->target = CPU_SCALAR;
    cpu->part = part_of(number);
    cpu->default_threads = description.threads;
    cpu->threads =
        team_size_allowed(HAVE_TEAMS && options->threads ? options->threads : description.threads);
    cpu->all_cores = options->all_cores;
    size_team(cpu, false);
    cpu->base.ops = &cpu_ops;
    cpu->base.capabilities = description.capabilities;
    cpu->base.memory_free_bytes = description.memory_free_bytes;
    cpu->base.deadline = options->deadline;
    memcpy(cpu->base.id, description.id, sizeof cpu->base.id);
    memcpy(cpu->base.name, description.name, sizeof cpu->base.name);
    *device = &cpu->base;
    return STATUS_OK;
}

const struct backend cpu_backend = {
    .name = "cpu",
    .typical = {.is_host = true, .launch_seconds = 1e-6},
    .list = cpu_list,
    .parts = 2,
    .describe = describe_part,
    .open = cpu_open,
};
