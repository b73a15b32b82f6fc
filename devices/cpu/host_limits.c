#include "devices/cpu/host_limits.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NaN stands for "not there" or "max", and fmin passes over it. */
struct bounds {
    double cores, memory, free_memory;
};

static FILE *open_in(const char *folder, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* The number that follows `key` at the start of a line; with a NULL key, a line's second word. */
static double read_number(const char *folder, const char *name, const char *key)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return NAN;
    double number = NAN;
    char line[256];
    while (isnan(number) && fgets(line, sizeof line, file)) {
        if (key && strncmp(line, key, strlen(key)) != 0)
            continue;
        const char *start = line + (key ? strlen(key) : strcspn(line, " "));
        char *end = NULL;
        const double value = strtod(start, &end);
        if (end != start && value >= 0)
            number = value;
    }
    fclose(file);
    return number;
}

/* A group's usage includes cached files, which the kernel gives up on demand. */
static void apply_memory(const char *folder, const char *limit_name, const char *usage_name,
                         const char *const cache_keys[2], struct bounds *bounds)
{
    const double limit = read_number(folder, limit_name, "");
    if (isnan(limit))
        return;
    double used = read_number(folder, usage_name, "");
    for (int index = 0; index < 2; index++)
        used -= fmax(read_number(folder, "memory.stat", cache_keys[index]), 0);
    bounds->memory = fmin(bounds->memory, limit);
    bounds->free_memory = fmin(bounds->free_memory, fmax(limit - fmax(used, 0), 0));
}

static void apply_group(const char *folder, struct bounds *bounds)
{
    static const char *const cache_2[] = {"inactive_file ", "active_file "};
    apply_memory(folder, "memory.max", "memory.current", cache_2, bounds);
    bounds->cores = fmin(bounds->cores,
                         read_number(folder, "cpu.max", "") / read_number(folder, "cpu.max", NULL));

    static const char *const cache_1[] = {"total_inactive_file ", "total_active_file "};
    apply_memory(folder, "memory.limit_in_bytes", "memory.usage_in_bytes", cache_1, bounds);
    bounds->cores = fmin(bounds->cores, read_number(folder, "cpu.cfs_quota_us", "") /
                                            read_number(folder, "cpu.cfs_period_us", ""));
}

/* A line is "number:controllers:path". In a container the path's first parts may not be mounted,
 * and the walk upwards then finds the container's group at the top. */
static void apply_hierarchy(const char *root, char *line, struct bounds *bounds)
{
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":");
    char *path = strsep(&rest, "\n");
    if (!path || (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
        return;
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, path);
        apply_group(folder, bounds);
    }
}

struct host_limits host_limits_read(const char *root)
{
    struct bounds bounds = {
        .cores = INFINITY,
        .memory = 1024 * read_number(root, "proc/meminfo", "MemTotal:"),
        .free_memory = 1024 * read_number(root, "proc/meminfo", "MemAvailable:"),
    };
    if (isnan(bounds.memory))
        bounds.memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);

    FILE *groups = open_in(root, "proc/self/cgroup");
    if (groups) {
        char line[1024];
        while (fgets(line, sizeof line, groups))
            apply_hierarchy(root, line, &bounds);
        fclose(groups);
    }
    return (struct host_limits){bounds.cores, (size_t)bounds.memory,
                                (size_t)fmin(bounds.free_memory, bounds.memory)};
}
